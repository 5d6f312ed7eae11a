"""Jobs are rows. A worker claims one with a conditional update and holds a lease on it."""

import logging
import time
from collections.abc import Iterable
from datetime import timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from benchmark.errors.outages import DATABASE_DOWN
from benchmark.models import Protocol
from evaluation.jobs.wakeup import wake_workers
from evaluation.models import Job, Status, Submission, Work

logger = logging.getLogger(__name__)
# With a sweep every 5 s, a dead worker's job starts again within 20 s.
# Times are the database's, as machines differ.
LEASE = timedelta(seconds=15)
RETRY_AFTER = timedelta(seconds=2)
# Protocols that take more answers than this have their own workers, and so hold up no small one.
LARGE = 500_000


def enqueue(protocol: Protocol, submissions: Iterable[UUID], kind: Work = Work.UPLOAD) -> None:
    """A submission has one job at a time. When that ends, it queues whatever the submission still lacks."""
    truth = protocol.truth
    queue = "large" if truth.trials * max(len(truth.brief.classes), 1) > LARGE else "small"
    jobs = [Job(submission_id=key, queue=queue, kind=kind) for key in submissions]
    if jobs:
        Job.objects.bulk_create(jobs, ignore_conflicts=True)
        transaction.on_commit(lambda: wake_workers(queue))


def waiting(queue: str) -> QuerySet[Job]:
    """Jobs that nobody holds: new uploads in their order, then rescoring."""
    free = Q(lease_until=None) | Q(lease_until__lt=Now())
    return Job.objects.live().filter(free, queue=queue).order_by("kind", "id")


def claim(queue: str) -> Job | None:
    while job := waiting(queue).first():
        with transaction.atomic():
            if (
                waiting(queue)
                .filter(id=job.id, attempt=job.attempt)
                .update(attempt=job.attempt + 1, lease_until=Now() + LEASE)
            ):
                Submission.objects.filter(id=job.submission_id, status=Status.QUEUED).update(
                    status=Status.RUNNING
                )
                job.attempt += 1
                return job
    return None


def held(job: Job) -> QuerySet[Job]:
    """Empty once another worker has taken the job over."""
    return Job.objects.filter(id=job.id, attempt=job.attempt)


def renew(job: Job) -> None:
    held(job).update(lease_until=Now() + LEASE)


def excuse(job: Job) -> None:
    """Takes this attempt off the count, also after another worker has taken the job over."""
    Job.objects.filter(id=job.id).update(excused=F("excused") + 1)


@transaction.atomic
def release(job: Job, *, excused: bool = False) -> None:
    held(job).update(lease_until=Now() + RETRY_AFTER)
    if excused:
        excuse(job)


def release_when_able(job: Job, *, excused: bool) -> None:
    """Waits for the database. Left to its lease, the attempt would count against the file."""
    while True:
        try:
            return release(job, excused=excused)
        except DATABASE_DOWN as error:
            reconnect(error)
            time.sleep(RETRY_AFTER.total_seconds())


def reconnect(error: Exception) -> None:
    logger.warning("The database is full or out of reach (%s). Jobs wait for it.", type(error).__name__)
    connection.close()
