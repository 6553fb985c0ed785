"""Cache each participant's state during the trials, so that saving an answer needs no SELECT.

A cached run may be out of date. That is safe, because every write tests the link, the step and the seed.
"""

from studies.protocol.run import Run
from studies.protocol.step import Page

MOST_RUNS = 10_000

_runs: dict[str, Run] = {}


def remember(run: Run, page: Page) -> None:
    # A cached run holds its design. Only the trials of people who count are sure not to change meanwhile.
    if not run.is_preview and page.is_task:
        if len(_runs) >= MOST_RUNS:
            _runs.clear()
        _runs[run.token] = run
    else:
        _runs.pop(run.token, None)


def cached_run(token: str) -> Run | None:
    return _runs.get(token)
