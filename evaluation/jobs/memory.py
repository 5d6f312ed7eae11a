"""A worker keeps truths and their indexes between jobs. Before it loads their successors, it lets go."""

import ctypes
import gc
import sys

from benchmark.models import Protocol
from evaluation.models import Job, Work

# The version that this worker last rescored for.
_correcting: int | None = None


def make_room(job: Job) -> None:
    """So that a correction never holds two versions of a large truth, each with its indexes."""
    global _correcting
    if job.queue != "large":
        return
    if job.kind == Work.IMPORT:
        _forget()
    elif job.kind == Work.CORRECTION:
        protocols = Protocol.objects.filter(submissions=job.submission_id)
        coming = protocols.values_list("next_truth", flat=True).first()
        if coming != _correcting:
            _correcting = coming
            _forget()


def _forget() -> None:
    """Empties each `lru_cache` that can hold a truth. The other caches hold theirs by weak references."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("benchmark.models", "evaluation.", "facebench.scoring.correction")):
            for member in vars(module).values():
                if getattr(type(member), "cache_clear", None):
                    member.cache_clear()
    gc.collect()
    # glibc keeps freed memory, which polars's own allocator could not use.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
