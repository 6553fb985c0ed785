"""Spares an answer in the trials its read.

There, a person's arm and seed are fixed and their steps are consecutive, so one sight of a run tells what it will be
at any later step. That is only a guess until the write, which tests the link, the step and the seed, has succeeded.
"""

from dataclasses import replace

from studies.protocol.question_kinds import whole_number
from studies.services.participation.runs import Run

MOST_RUNS = 10_000

_seen: dict[str, Run] = {}


def remember(run: Run) -> None:
    # A preview's design can change under it.
    if run.page == "trials" and not run.is_preview:
        if len(_seen) >= MOST_RUNS:
            _seen.clear()
        _seen[run.token] = run
    else:
        _seen.pop(run.token, None)


def expected_run(token: str, step: str | None) -> Run | None:
    seen = _seen.get(token)
    if seen is None or (number := whole_number(step, seen.step, seen.step + seen.answers_left - 1)) is None:
        return None
    missed = number - seen.step
    return replace(seen, step=number, answers_left=seen.answers_left - missed) if missed else seen
