"""Drawing the report in a second process while this one trains.

Matplotlib holds Python's lock, so a thread would gain nothing. And `multiprocessing` will not do: it runs the user's
script a second time, and may not be used inside a Celery worker.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Self

from analysis.api.outputs import report_files
from analysis.cores import usable_cores
from analysis.data.trials import Trials
from analysis.pipeline import Analysis
from analysis.records.context import StudyContext
from analysis.settings import Settings

# The child looks for modules where this process does, as a notebook may have added to the path.
START = "import sys; sys.path[:] = sys.argv[1:]; from analysis.api.drawing import serve; serve()"
MOST_TRIALS_TO_COPY = 300_000


class Draughtsman:
    """The second process ends with this context, or as soon as its pipe closes because this process has died."""

    def __init__(self, trials: Trials, settings: Settings, context: StudyContext) -> None:
        self._subject = trials, settings, context
        self._process: subprocess.Popen[bytes] | None = None
        self._sender = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._process:
            self._process.kill()
            self._sender.shutdown()
            self._process.communicate()

    def begin(self) -> None:
        """Start on all that needs no model, if there is a core to spare and room for a copy of the trials."""
        if usable_cores() == 1 or len(self._subject[0]) > MOST_TRIALS_TO_COPY:
            return
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen([sys.executable, "-c", START, *sys.path], **pipes)
        self._send(self._subject)

    def finish(self, analysis: Analysis) -> dict[str, bytes | None]:
        """The report's files. If the second process never began or has failed, they are drawn here, errors and all."""
        if self._process and self._process.stdout:
            self._send(replace(analysis, trials=None, weights=None, predictions=None))  # type: ignore[arg-type]
            try:
                return pickle.load(self._process.stdout)
            except (EOFError, pickle.UnpicklingError):
                pass
        return report_files(analysis, self._subject[2])

    def _send(self, message: object) -> None:
        """On a thread, since the pipe fills while the second process is starting."""
        assert self._process and self._process.stdin
        self._sender.submit(pickle.dump, message, self._process.stdin)
        self._sender.submit(self._process.stdin.flush)


def serve() -> None:
    """The second process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    trials, settings, context = pickle.load(sys.stdin.buffer)
    found: Future[Analysis] = Future()

    def listen() -> None:
        try:
            found.set_result(pickle.load(sys.stdin.buffer))
            sys.stdin.buffer.read()
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    from analysis.report.build import draft_report  # noqa: PLC0415

    draft = draft_report(trials, settings, context)
    pickle.dump(report_files(replace(found.result(), trials=trials), context, draft), replies)
    replies.flush()
