"""The one function that Celery's workers and the built-in worker both call."""

import io
import logging
import time
from dataclasses import asdict
from functools import partial

import numpy as np
from django.core.files.storage import default_storage
from django.db import transaction

from benchmark.errors.outages import DATABASE_DOWN, StorageMissing, is_outage
from benchmark.models import Protocol, TruthVersion
from evaluation.jobs.queue import claim, enqueue, excuse, held, reconnect, release, release_when_able
from evaluation.jobs.watch import watched
from evaluation.models import Job, Split, Status, StoredResult, Submission
from evaluation.results.disclosure import sort_key
from evaluation.results.standings import settle
from evaluation.submissions.answers import answers, splits_of
from evaluation.submissions.uploads import read_upload
from evaluation.truths.versions import switch_if_ready
from facebench.scoring.registry import task_of
from facebench.tables.problems import Problem, Rejected

logger = logging.getLogger(__name__)
ATTEMPTS = 3
FAILED = Problem(f"The server could not score this file in {ATTEMPTS} attempts. It spent none of your quota.")
OUTCOME = ["status", "problems", "notes", "failures", "complete", "values_file", "truth", "seconds"]


def work(queue: str) -> bool:
    """Does the next job. False when there is none, or the database is out of reach."""
    try:
        job = claim(queue)
    except DATABASE_DOWN as error:
        reconnect(error)
        return False
    if not job:
        return False
    try:
        evaluate(job)
    except SystemExit:
        release(job, excused=True)
        raise
    except Exception as error:
        if excused := is_outage(error):
            logger.warning("Submission %s waits for a service (%s).", job.submission_id, type(error).__name__)
        else:
            logger.exception("Submission %s met an error.", job.submission_id)
        release_when_able(job, excused=excused)
    return True


def evaluate(job: Job) -> None:
    started = time.monotonic()
    submission = Submission.objects.select_related("truth", "protocol__truth", "protocol__next_truth").get(
        id=job.submission_id
    )
    results = []
    try:
        if job.attempt - job.excused > ATTEMPTS:
            submission.status, submission.problems = Status.FAILED, [asdict(FAILED)]
        else:
            with watched(job):
                results = _score(submission)
            submission.status = Status.SCORED
    except Rejected as rejected:
        submission.status, submission.problems = Status.REJECTED, list(map(asdict, rejected.problems))
    except FileNotFoundError:
        # One lost file fails its submission; a disk that is not mounted must not fail them all.
        if default_storage.exists(submission.truth.truth_file):
            raise
        raise StorageMissing from None
    submission.seconds = time.monotonic() - started
    _finish(job, submission, results)


def _score(submission: Submission) -> list[StoredResult]:
    if not submission.values_file:
        read_upload(submission)
    if submission.check_only:
        return []
    return [
        _result(submission, version, split)
        for version in _lacking(submission)
        for split in splits_of(version)
    ]


def _lacking(submission: Submission) -> list[TruthVersion]:
    scored = set(submission.results.values_list("truth", flat=True))
    return [version for version in submission.protocol.truths if version.id not in scored]


def _result(submission: Submission, version: TruthVersion, split: str) -> StoredResult:
    task = task_of(version.brief)
    values, truth = answers(submission, version, split)
    result, sampling_error_of = task.assess(values, truth)
    key = sort_key(result, version, split)
    sampling_error = io.BytesIO()
    if key is not None and split != Split.PUBLIC:
        np.save(sampling_error, sampling_error_of(version.primary))
    submission.complete = result.complete
    details = result.to_json()
    return StoredResult(
        submission=submission,
        truth=version,
        split=split,
        sort_key=key,
        submitted_at=submission.created_at,
        metrics=details.pop("metrics"),
        series=details.pop("series"),
        details=details,
        sampling_error=sampling_error.getvalue(),
    )


@transaction.atomic
def _finish(job: Job, submission: Submission, results: list[StoredResult]) -> None:
    """Conditional on the attempt, so a job that ran twice is saved once."""
    protocol = submission.protocol = Protocol.objects.lock(submission.protocol_id)
    if not held(job).delete()[0]:
        # The lease ran out under a living worker, so the database was away.
        excuse(job)
        return
    StoredResult.objects.bulk_create(results)
    fields = OUTCOME
    if submission.status == Status.SCORED and not submission.check_only and _lacking(submission):
        # The truth was corrected while this job ran.
        enqueue(protocol, [submission.id], rescoring=job.rescoring)
        fields = OUTCOME[1:]
    submission.save(update_fields=fields)
    if submission.check_only:
        transaction.on_commit(partial(default_storage.delete, submission.file), robust=True)
    if results or job.rescoring:
        submission.refresh_from_db(fields=["name"])
        settle(protocol, submission.team_id, {submission.name})
    switch_if_ready(protocol)
    transaction.on_commit(
        partial(
            logger.info, "Submission %s %s in %.3f s", submission.id, submission.status, submission.seconds
        )
    )
