"""A comparison is computed once, by a worker, and kept. `disclosure` decides who may ask and see."""

from collections.abc import Collection, Mapping
from dataclasses import astuple
from datetime import timedelta
from http import HTTPStatus
from itertools import groupby
from typing import Any

from django.db import transaction
from django.utils import timezone

from benchmark.accounts.models import Viewer
from benchmark.errors.refusals import Refused
from benchmark.models import TruthVersion
from evaluation.jobs.queue import add_job, finish, is_spent, queue_for
from evaluation.jobs.watch import watched
from evaluation.models import Job, StoredComparison, StoredSliceDifferences, Submission, Work
from evaluation.submissions.answers import answers
from facebench.metrics.version import SCORING_VERSION
from facebench.scoring.result import Comparison, Difference, SliceDifference

# Anyone may ask for any pair, so both what is kept and what waits are bounded.
KEPT = 500
WAITING = 20
RETRY_AFTER = timedelta(minutes=10)


def key_of(a: Submission, b: Submission, version: TruthVersion, split: str) -> str:
    return f"compare {a.id} {b.id} {version.id} {split} {SCORING_VERSION}"


def is_done(key: str) -> bool:
    given_up_long_ago = {"metrics__isnull": True, "created_at__lt": timezone.now() - RETRY_AFTER}
    return StoredComparison.objects.filter(key=key).exclude(**given_up_long_ago).exists()


def ask_for(a: Submission, b: Submission, version: TruthVersion, split: str, viewer: Viewer) -> None:
    """Queues it, unless it is queued. All who are not signed in share one turn."""
    key, owner = key_of(a, b, version, split), f"user {viewer.pk}" if viewer.is_authenticated else "visitors"
    if Job.objects.filter(key=key).exclude(key="").exists():
        return
    if Job.objects.filter(kind=Work.COMPARISON, owner=owner).count() >= WAITING:
        raise busy()
    arguments = {"a": str(a.id), "b": str(b.id), "version": version.id, "split": split}
    add_job(Work.COMPARISON, key, arguments, queue=queue_for(version), owner=owner)


def busy() -> Refused:
    message = "The workers are busy, and have not made this comparison yet. Try again in a moment."
    return Refused(message, status=HTTPStatus.SERVICE_UNAVAILABLE, retry_after=5)


def read(key: str, wanted: Collection[tuple[str, str]] | None = None) -> Comparison:
    """With the `wanted` slices, each as its column and value, or else with all."""
    stored = StoredComparison.objects.filter(key=key).first()
    if not stored:
        raise busy()
    if stored.metrics is None:
        message = "The server could not make this comparison. Its log says why."
        raise Refused(message, status=HTTPStatus.SERVICE_UNAVAILABLE, retry_after=RETRY_AFTER.seconds)
    columns = stored.columns.order_by("id")
    if wanted is not None:
        columns = columns.filter(by__in={by for by, _ in wanted})
    slices = tuple(
        SliceDifference(column.by, value, trials, _unpacked(metrics))
        for column in columns
        for value, trials, metrics in column.slices
        if wanted is None or (column.by, value) in wanted
    )
    return Comparison(_unpacked(stored.metrics), slices)


def run(job: Job) -> None:
    """A request may queue it just as another job for it ends, so it looks first."""
    given, comparison = job.arguments, None
    version = TruthVersion.objects.filter(id=given["version"]).first()
    pair = Submission.objects.filter(id__in=[given["a"], given["b"]]).select_related("truth")
    by_id = {str(submission.id): submission for submission in pair}
    if not version or is_done(job.key):
        finish(job)
        return
    if not is_spent(job):
        with watched(job):
            (a, truth), (b, _) = (answers(by_id[given[side]], version, given["split"]) for side in "ab")
            comparison = version.task.compare(a, b, truth)
    with transaction.atomic():
        if finish(job):
            _save(job.key, version, comparison)


def _save(key: str, version: TruthVersion, comparison: Comparison | None) -> None:
    kept = StoredComparison.objects
    kept.filter(key=key).delete()
    stored = kept.create(key=key, truth=version, metrics=_packed(comparison.metrics) if comparison else None)
    StoredSliceDifferences.objects.bulk_create(
        StoredSliceDifferences(
            comparison=stored,
            by=by,
            slices=[[part.value, part.trials, _packed(part.metrics)] for part in parts],
        )
        for by, parts in groupby(comparison.slices if comparison else (), lambda part: part.by)
    )
    kept.filter(id__lte=stored.id - KEPT).delete()


def _packed(metrics: Mapping[str, Difference]) -> list[list[Any]]:
    """A list, since PostgreSQL does not keep the order of JSON keys."""
    return [[key, *astuple(difference)] for key, difference in metrics.items()]


def _unpacked(packed: list[list[Any]]) -> dict[str, Difference]:
    return {key: Difference(value, ci and tuple(ci), p, reason) for key, value, ci, p, reason in packed}
