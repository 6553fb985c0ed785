"""The threads of the survey and of exports."""

import sys
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from queue import SimpleQueue
from threading import Thread
from typing import Any


class ExportThread(ThreadPoolExecutor):
    """Exports keep the processor busy, so they share one thread, which hands the GIL over quickly."""

    def __init__(self) -> None:
        super().__init__(1)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        def task() -> Any:
            # An answer takes the GIL about ten times, and would wait the usual 5 ms each time. Switching this often
            # all the time would add 5% to an answer's CPU.
            usual = sys.getswitchinterval()
            sys.setswitchinterval(0.001)
            try:
                return function(*args, **kwargs)
            finally:
                sys.setswitchinterval(usual)

        return super().submit(task)


class Threads(Executor):
    """The survey's threads. Making a ThreadPoolExecutor's future for every answer would add about 4% to its CPU."""

    def __init__(self, count: int) -> None:
        self._tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        for _ in range(count):
            Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while True:
            self._tasks.get()()

    def start(self, task: Callable[[], None]) -> None:
        """Run a task whose result nobody waits for. It must handle its own errors."""
        self._tasks.put(task)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        # A running future cannot be cancelled, so setting its result cannot fail.
        future.set_running_or_notify_cancel()

        def task() -> None:
            try:
                future.set_result(function(*args, **kwargs))
            except Exception as error:
                future.set_exception(error)

        self.start(task)
        return future
