"""All pairs that are too long for one attempt, as jobs that any worker takes.

The submission's own job plans the work, queues a job for each share of the tiles, and waits until
`tiles_left` is 0. It then merges what they stored, and scores as it would have done.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F, QuerySet

from benchmark.models import TruthVersion
from benchmark.storage.files import local_path, store
from evaluation.embeddings.answering import covering_vectors, store_made, unmade_splits
from evaluation.embeddings.reading import opened_file
from evaluation.jobs.queue import ATTEMPTS, excuse, finish, held, is_spent
from evaluation.jobs.wakeup import wake_workers
from evaluation.jobs.watch import watched
from evaluation.models import Job, Submission, Work
from evaluation.submissions.answers import side_of, tile_name
from facebench.embeddings.all_pairs import AllPairs, Plan
from facebench.embeddings.space import on_every_core
from facebench.embeddings.tiles import Candidates
from facebench.scoring.all_pairs.tails import groups_of
from facebench.scoring.registry import task_of
from facebench.tables.problems import Rejected

# A job is cut to a sixtieth of its cap on time, at a modest core's rate of operations.
OPERATIONS_PER_SECOND = 50e9
SHARE_OF_CAP = 1 / 60
# What filtering a pair's product costs, in operations.
FILTERING = 100
QUEUE = "large"


@dataclass(frozen=True)
class Tiling:
    """One split's tiles. The jobs numbered from `first` on take them in turn."""

    version: int
    split: str
    plan: dict[str, Any]
    first: int
    jobs: int

    @property
    def numbers(self) -> range:
        return range(self.first, self.first + self.jobs)


def _tilings(job: Job) -> list[Tiling]:
    return [Tiling(**each) for each in job.arguments.get("tilings", [])]


@lru_cache(maxsize=2)
def _all_pairs(submission: Submission, version: TruthVersion, split: str) -> AllPairs:
    return AllPairs(covering_vectors(submission, version), side_of(version.load(), split))


def forget_vectors() -> None:
    """For a worker with no job, which should hold nobody's embeddings."""
    _all_pairs.cache_clear()
    opened_file.cache_clear()


def handed_to_tiles(job: Job, submission: Submission, versions: Iterable[TruthVersion]) -> bool:
    """True where the job must now wait for tiles. Otherwise what is left to do fits one attempt."""
    if not submission.metric:
        return False
    for tiling in _tilings(job):
        _merge(job, submission, tiling)
    tilings: list[Tiling] = []
    for version in versions:
        # Scoring meets the same rejection, and records it.
        with suppress(Rejected):
            for split in unmade_splits(submission, version) if task_of(version.brief).pairs_all_rows else []:
                if (jobs := _jobs_needed(submission, version, split)) > 1:
                    plan, first = _all_pairs(submission, version, split).plan(), sum(t.jobs for t in tilings)
                    tilings.append(Tiling(version.id, str(split), asdict(plan), first, min(jobs, plan.tiles)))
    if waits := any(tiling.jobs for tiling in tilings):
        _queue(job, submission, tilings)
    return waits


def _jobs_needed(submission: Submission, version: TruthVersion, split: str) -> int:
    pairs = sum(map(len, groups_of(side_of(version.load(), split))))
    operations: int = pairs * (2 * covering_vectors(submission, version).matrix.shape[1] + FILTERING)
    seconds: float = SHARE_OF_CAP * settings.JOB_SECONDS
    return math.ceil(operations / (OPERATIONS_PER_SECOND * seconds))


@transaction.atomic
def _queue(job: Job, submission: Submission, tilings: list[Tiling]) -> None:
    count = sum(tiling.jobs for tiling in tilings)
    arguments = {"tilings": list(map(asdict, tilings)), "tiles": count}
    excuse(job)
    if not held(job).update(arguments=arguments, tiles_left=count, lease_until=None):
        return
    if job.kind == Work.UPLOAD:
        submission.save(update_fields=["values_file", "notes", "read_as"])
    Job.objects.bulk_create(
        Job(
            kind=Work.TILE,
            key=f"tile {job.id} {number}",
            arguments={"job": job.id, "number": number},
            queue=QUEUE,
            priority=job.priority,
            owner=job.owner,
        )
        for number in range(count)
    )
    transaction.on_commit(partial(wake_workers, QUEUE))


def _tiles_of(job_id: int) -> QuerySet[Job]:
    return Job.objects.filter(kind=Work.TILE, key__startswith=f"tile {job_id} ")


def run_tile(tile: Job) -> None:
    job_id, number = tile.arguments["job"], tile.arguments["number"]
    waiting = Job.objects.filter(id=job_id, tiles_left__gt=0)
    job = waiting.select_related("submission__truth", "submission__protocol").first()
    if not job or is_spent(tile):
        with transaction.atomic():
            # The submission's job then records the failure, as if the attempts had been its own.
            waiting.update(tiles_left=0, attempt=F("attempt") + ATTEMPTS)
            _tiles_of(job_id).delete()
        return
    # Celery wakes one worker for a message, and the other tiles need theirs.
    wake_workers(QUEUE)
    submission = job.own_submission
    tiling = next(each for each in _tilings(job) if number in each.numbers)
    with watched(tile):
        plan = Plan(**tiling.plan)
        pairs = _all_pairs(submission, TruthVersion.objects.get(id=tiling.version), tiling.split)
        with on_every_core(
            partial(pairs.tile, plan), range(number - tiling.first, plan.tiles, tiling.jobs)
        ) as done:
            parts = list(done)
        name = store(tile_name(submission.id, job.id, number), lambda file: np.savez(file, *parts))
    with transaction.atomic():
        # The waiting job's row is locked first, here and above.
        is_wanted = waiting.select_for_update().exists()
        if finish(tile) and is_wanted:
            waiting.update(tiles_left=F("tiles_left") - 1)
            transaction.on_commit(partial(wake_workers, job.queue))
    if not Job.objects.filter(id=job_id).exists():
        default_storage.delete(name)


def _merge(job: Job, submission: Submission, tiling: Tiling) -> None:
    version = TruthVersion.objects.get(id=tiling.version)
    names = [tile_name(submission.id, job.id, number) for number in tiling.numbers]
    if tiling.split in unmade_splits(submission, version):
        answers = _all_pairs(submission, version, tiling.split).merged(Plan(**tiling.plan), _parts(names))
        store_made(submission, version, tiling.split, answers)
    for name in names:
        default_storage.delete(name)


def _parts(names: Iterable[str]) -> Iterator[Candidates]:
    for name in names:
        with local_path(name) as path, np.load(path) as parts:
            yield from parts.values()
