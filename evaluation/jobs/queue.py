"""Jobs are rows. A worker claims one with a conditional update and holds a lease on it."""

import logging
import time
from collections.abc import Iterable
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from benchmark.errors.outages import DATABASE_DOWN
from benchmark.models import Protocol, TruthVersion
from evaluation.jobs.wakeup import wake_workers
from evaluation.models import Job, Status, Submission, Work

logger = logging.getLogger(__name__)
# With a sweep every 5 s, a dead worker's job starts again within 20 s.
# Times are the database's, as machines differ.
LEASE = timedelta(seconds=15)
RETRY_AFTER = timedelta(seconds=2)
# Protocols that take more answers than this have their own workers, and so hold up no small one.
LARGE = 500_000
# So have embeddings of more images than this.
MANY_IMAGES = 20_000
ATTEMPTS = 3
# Rescoring and mail give way to all work that a person waits for.
PRIORITIES = {Work.MAIL: 1, Work.CORRECTION: 1, Work.UPGRADE: 2, Work.AUDIT: 2}


def queue_for(version: TruthVersion) -> str:
    return "large" if version.trials * max(len(version.brief.classes), 1) > LARGE else "small"


def enqueue(protocol: Protocol, submissions: Iterable[UUID], kind: Work = Work.UPLOAD) -> None:
    """A submission has one job at a time. When that ends, it queues whatever the submission still lacks."""
    queue, keys = queue_for(protocol.truth), list(submissions)
    queues = {}
    if (protocol.truth.images or 0) > MANY_IMAGES:
        embedded = Submission.objects.filter(id__in=keys).exclude(metric="")
        queues = dict.fromkeys(embedded.values_list("id", flat=True), "large")
    # Rescoring is nobody's, and takes no turns.
    teams = [] if kind in PRIORITIES else Submission.objects.filter(id__in=keys).values_list("id", "team")
    owners = {key: f"team {team}" for key, team in teams}
    _insert(
        [
            Job(submission_id=key, queue=queues.get(key, queue), kind=kind, owner=owners.get(key, ""))
            for key in keys
        ]
    )


def add_job(kind: Work, key: str, arguments: dict[str, Any], *, queue: str, owner: str) -> None:
    """Queues work that is not a submission's, unless a job with this key waits or runs."""
    _insert([Job(kind=kind, key=key, arguments=arguments, queue=queue, owner=owner)])


def _insert(jobs: list[Job]) -> None:
    for job in jobs:
        job.priority = PRIORITIES.get(Work(job.kind), 0)
    if jobs:
        Job.objects.bulk_create(jobs, ignore_conflicts=True)
    for queue in {job.queue for job in jobs}:
        transaction.on_commit(partial(wake_workers, queue))


def waiting(queue: str) -> QuerySet[Job]:
    """Jobs that nobody holds, in the order in which they will run."""
    free = Q(lease_until=None) | Q(lease_until__lt=Now())
    return (
        Job.objects.live().filter(free, queue=queue, tiles_left=0).order_by("priority", "waits_since", "id")
    )


def ahead_of(key: str) -> int:
    """How many jobs run or wait before the one with this key."""
    job = Job.objects.filter(key=key).first()
    if not job:
        return 0
    earlier = Q(priority__lte=job.priority, waits_since__lt=job.waits_since) | Q(lease_until__gt=Now())
    others = Job.objects.live().exclude(id=job.id).exclude(kind=Work.MAIL)
    return others.filter(earlier, queue=job.queue).count()


def claim(queue: str) -> Job | None:
    while job := waiting(queue).first():
        with transaction.atomic():
            if (
                waiting(queue)
                .filter(id=job.id, attempt=job.attempt)
                .update(attempt=job.attempt + 1, lease_until=Now() + LEASE)
            ):
                if job.submission_id:
                    queued = Submission.objects.filter(id=job.submission_id, status=Status.QUEUED)
                    queued.update(status=Status.RUNNING)
                job.attempt += 1
                return job
    return None


def held(job: Job) -> QuerySet[Job]:
    """Empty once another worker has taken the job over."""
    return Job.objects.filter(id=job.id, attempt=job.attempt)


def is_spent(job: Job) -> bool:
    """True on the run after the last attempt, which only records that the work was given up."""
    return job.attempt - job.excused > ATTEMPTS


def finish(job: Job) -> bool:
    """Call it in the transaction that saves the outcome. False means: save nothing, the job is another's."""
    if held(job).delete()[0]:
        return True
    # The lease ran out under a living worker, so the database was away.
    excuse(job)
    return False


def end_turn(job: Job) -> None:
    """Puts the other jobs of this one's owner behind all that wait now: a round robin between owners."""
    others = Job.objects.filter(owner=job.owner, queue=job.queue)
    if job.owner and others.exists():
        with transaction.atomic():
            # Waiting for a row that another worker has locked could deadlock.
            free = list(others.select_for_update(skip_locked=True).values_list("id", flat=True))
            Job.objects.filter(id__in=free).update(waits_since=Now())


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
