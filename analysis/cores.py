import polars as pl


def usable_cores() -> int:
    """Polars already allows for the process's affinity, its container's quota and POLARS_MAX_THREADS."""
    return pl.thread_pool_size()
