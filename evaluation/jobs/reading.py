"""One cap on the memory that reading a user's file may take, whatever its format."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from django.conf import settings
from django.db import Error
from django.db.models import F

from evaluation.jobs.reading_slot import NOTHING, Reading, announce, own_memory
from evaluation.jobs.wakeup import wake_workers
from evaluation.jobs.watch import running
from evaluation.models import Job
from facebench.tables.limits import Limits, megabytes
from facebench.tables.problems import Problem, Rejected


@contextmanager
def capped_reading(limits: Limits) -> Iterator[None]:
    """Inside `watched`, with the truth loaded. Raises Rejected where the step takes too much memory.

    The supervisor ends such a worker, and it is the job's next attempt that raises.
    """
    job = running.get()
    # Well under the cap on the whole job, which would blame the server.
    allowed = min(limits.memory_bytes, (settings.JOB_MEGABYTES << 20) // 2)
    rejected = Rejected(
        Problem(
            f"Reading this file takes more than {megabytes(allowed)} of memory, which is the limit here. "
            "Keep only the rows and columns asked for, and save them as CSV or .npy."
        )
    )
    if job.overran:
        raise rejected
    announce(Reading(job.id, job.attempt, own_memory(psutil.Process()) + allowed))
    try:
        yield
    except MemoryError:
        raise rejected from None
    finally:
        announce(NOTHING)


def hand_back_overrun(queue: str, job_id: int, attempt: int) -> None:
    """For the worker that takes the place of one that passed the cap. Failing here only repeats the read."""
    with suppress(Error):
        Job.objects.filter(id=job_id, attempt=attempt).update(
            overran=True, lease_until=None, excused=F("excused") + 1
        )
        wake_workers(queue)
