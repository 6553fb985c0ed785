"""The survey's threads. Making a ThreadPoolExecutor's future for every answer would add about 4% to its CPU."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from queue import SimpleQueue
from threading import Thread
from typing import Any


class Threads(Executor):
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
