"""Running the parts of an analysis side by side.

Work is divided in the same way on any number of cores, and each part does its arithmetic on one thread, so a result
never depends on the machine's size. Threads suit this because torch and numpy compute without Python's lock, and they
need no copy of the trials, start anywhere, and cannot outlive their process.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

import torch
from threadpoolctl import threadpool_limits

from analysis.cores import usable_cores
from analysis.settings import Progress, part_of, quietly

Each = TypeVar("Each")
Result = TypeVar("Result")
SECONDS_BETWEEN_REPORTS = 0.1

# The cores that the current part may use for parts of its own.
_own_cores: ContextVar[int | None] = ContextVar("own_cores", default=None)


class _Stopped(Exception):
    pass


@contextmanager
def own_arithmetic() -> Iterator[None]:
    """One thread for each operation, in single precision. The caller's settings are put back afterwards."""
    threads, precision = torch.get_num_threads(), torch.get_default_dtype()
    try:
        with threadpool_limits(1):
            torch.set_num_threads(1)
            torch.set_default_dtype(torch.float32)
            yield
    finally:
        torch.set_num_threads(threads)
        torch.set_default_dtype(precision)


def each_side_by_side(function: Callable[[Each], Result], values: Sequence[Each]) -> list[Result]:
    """For parts that are too short to need progress."""

    def part(value: Each, progress: Progress) -> Result:
        return function(value)

    return side_by_side([partial(part, value) for value in values], quietly)


def side_by_side(parts: Sequence[Callable[[Progress], Result]], progress: Progress) -> list[Result]:
    """Each part's result. `progress` is called only on the caller's thread, and if it raises, every part stops."""
    cores = _own_cores.get() or usable_cores()
    if cores == 1 or len(parts) < 2:
        return [part(part_of(progress, done / len(parts), (done + 1) / len(parts))) for done, part in enumerate(parts)]
    shares, stages, stop = [0.0] * len(parts), [""] * len(parts), threading.Event()

    def run(index: int) -> Result:
        def report(share: float, stage: str) -> None:
            if stop.is_set():
                raise _Stopped
            shares[index], stages[index] = share, stage

        _own_cores.set(max(cores // len(parts), 1))
        result = parts[index](report)
        shares[index], stages[index] = 1, ""
        return result

    with ThreadPoolExecutor(cores) as pool:
        try:
            futures = [pool.submit(run, index) for index in range(len(parts))]
            running = set(futures)
            while running:
                finished, running = wait(running, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                if stage := next(filter(None, stages), None):
                    progress(sum(shares) / len(parts), stage)
            return [future.result() for future in futures]
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
