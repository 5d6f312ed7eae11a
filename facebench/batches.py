"""Work on a long column, a batch of rows at a time."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import polars as pl

# So many rows are handled at a time, which keeps their copies small enough for the cache.
BATCH = 1 << 17


def in_batches(size: int, work: Callable[[slice], None]) -> None:
    """On every core."""
    if size <= BATCH:
        if size:
            work(slice(0, size))
        return
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        list(pool.map(work, (slice(start, min(start + BATCH, size)) for start in range(0, size, BATCH))))
