from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    """Work this small gains nothing from threads, and on one thread a result does not depend on the core count."""
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield
