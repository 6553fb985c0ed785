"""Showing the progress of long work in a terminal, a notebook or a log."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from html import escape
from typing import Any

from analysis.settings import Progress, quietly


def showing(progress: bool | Progress) -> AbstractContextManager[Progress]:
    if callable(progress):
        return nullcontext(progress)
    if not progress:
        return nullcontext(quietly)
    from rich.console import Console  # noqa: PLC0415

    console = Console(stderr=True)
    if console.is_jupyter:
        return _in_notebook()
    return _in_terminal(console) if console.is_terminal else nullcontext(_in_log())


@contextmanager
def _in_terminal(console: Any) -> Iterator[Progress]:
    from rich import progress  # noqa: PLC0415

    columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn(), "{task.description}")
    with progress.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, stage: bar.update(task, completed=share, description=stage)


@contextmanager
def _in_notebook() -> Iterator[Progress]:
    """Plain HTML, since rich's own bar needs a notebook extension."""
    from IPython.display import HTML, display  # noqa: PLC0415

    handle, latest = display(HTML(""), display_id=True), ""

    def report(share: float, stage: str) -> None:
        nonlocal latest
        if (bar := f'<progress value="{share:.2f}"></progress> {escape(stage)}') != latest:
            handle.update(HTML(latest := bar))

    try:
        yield report
    finally:
        handle.update(HTML(""))


def _in_log() -> Progress:
    """A log cannot redraw a bar, so it gets a line for each stage."""
    said = set()

    def report(share: float, stage: str) -> None:
        if stage not in said:
            said.add(stage)
            print(f"{share:4.0%} {stage}", file=sys.stderr)

    return report
