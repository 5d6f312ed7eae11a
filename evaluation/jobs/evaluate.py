"""The one function that Celery's workers and the built-in worker both call."""

import logging
import time
from dataclasses import asdict
from functools import partial

from django.db import transaction

from benchmark.errors.outages import DATABASE_DOWN, StorageMissing, is_denied, is_outage
from benchmark.models import Protocol
from evaluation.embeddings.tiles import forget_vectors, handed_to_tiles
from evaluation.jobs.faults import storage_fault
from evaluation.jobs.kinds import run
from evaluation.jobs.queue import (
    ATTEMPTS,
    claim,
    end_turn,
    enqueue,
    finish,
    held,
    is_spent,
    reconnect,
    release,
    release_when_able,
)
from evaluation.jobs.watch import watched
from evaluation.models import Job, Status, StoredResult, Submission, Work
from evaluation.results.entries import record
from evaluation.results.scoring import lacking, rescored, save_results, scored
from evaluation.results.standings import settle
from evaluation.submissions.answers import lost_file
from evaluation.submissions.storage import settle_file, settle_shared_file
from evaluation.submissions.uploads import read_upload
from evaluation.truths.switching import switch_if_ready
from facebench.embeddings.vectors import Uncovered
from facebench.tables.problems import Problem, Rejected, Unclear

logger = logging.getLogger(__name__)
FAILED = Problem(f"The server could not score this file in {ATTEMPTS} attempts. It spent none of your quota.")
LOST = "Its stored answers are missing: {}"
GIVEN_UP = (
    f"In {ATTEMPTS} attempts it passed the worker's cap on time or memory, or met an error. "
    "The server's log says which."
)
OUTCOME = [
    "status",
    "problems",
    "left_out",
    "question",
    "read_as",
    "notes",
    "failures",
    "complete",
    "values_file",
    "stored_bytes",
    "truth",
    "seconds",
]


def work(queue: str) -> bool:
    """Does the next job. False when there is none, or the database is out of reach."""
    try:
        job = claim(queue)
    except DATABASE_DOWN as error:
        reconnect(error)
        return False
    if not job:
        forget_vectors()
        return False
    try:
        run(job)
        end_turn(job)
    except SystemExit:
        release(job, excused=True)
        raise
    except Exception as error:
        if excused := is_outage(error):
            cause = (
                f"{type(error).__name__}: {error}" if type(error) is StorageMissing else type(error).__name__
            )
            logger.warning("%s waits for a service (%s).", job, cause)
        else:
            logger.exception("%s met an error.", job)
        release_when_able(job, excused=excused)
    return True


def evaluate(job: Job) -> None:
    related = "truth", "protocol__truth", "protocol__next_truth"
    submission = Submission.objects.select_related(*related).get(id=str(job.submission_id))
    try:
        (_score if job.kind == Work.UPLOAD else _rescore)(job, submission)
    except Exception as error:
        # One lost or barred file fails its job; a disk that is not mounted must not fail them all.
        if isinstance(error, FileNotFoundError) or is_denied(error):
            versions = [submission.truth, submission.protocol.truth, submission.protocol.latest_truth]
            if fault := storage_fault(submission.protocol, versions, writing=is_denied(error)):
                raise StorageMissing(fault) from None
        raise


def _score(job: Job, submission: Submission) -> None:
    started, results = time.monotonic(), []
    try:
        if is_spent(job):
            submission.status, submission.problems = Status.FAILED, [asdict(FAILED)]
        else:
            with watched(job):
                if not submission.values_file:
                    read_upload(submission)
                if not submission.check_only:
                    if handed_to_tiles(job, submission, [submission.protocol.truth]):
                        return
                    results = scored(submission, submission.protocol.truth)
                    submission.complete = all(result.details["complete"] for result in results)
            submission.status = Status.SCORED
    except Rejected as rejected:
        submission.status, submission.problems = Status.REJECTED, list(map(asdict, rejected.problems))
        submission.question = asdict(rejected.question) if isinstance(rejected, Unclear) else None
        submission.left_out = isinstance(rejected, Uncovered)
    submission.seconds = time.monotonic() - started
    _finish(job, submission, results)


def _rescore(job: Job, submission: Submission) -> None:
    """From the stored answers. Whatever happens here, the submission stays scored."""
    if is_spent(job):
        lost = lost_file(submission)
        held(job).update(failure=LOST.format(lost) if lost else GIVEN_UP)
        logger.error("Submission %s could not be rescored. It keeps its results.", submission.id)
        return
    started = time.monotonic()
    with watched(job):
        versions = lacking(submission).get(Work(job.kind), [])
        if handed_to_tiles(job, submission, versions):
            return
        results = [result for version in versions for result in rescored(submission, version)]
    submission.seconds = time.monotonic() - started
    _finish(job, submission, results)


@transaction.atomic
def _finish(job: Job, submission: Submission, results: list[StoredResult]) -> None:
    """Conditional on the attempt, so a job that ran twice is saved once."""
    protocol = submission.protocol = Protocol.objects.lock(submission.protocol_id)
    if not finish(job):
        return
    save_results(submission, results)
    # The truth may have been corrected while this job ran.
    further = min(lacking(submission), default=None)
    if further:
        enqueue(protocol, [submission.id], further)
    if job.kind == Work.UPLOAD:
        submission.save(update_fields=OUTCOME[1:] if further == Work.UPLOAD else OUTCOME)
    else:
        submission.save(update_fields=["seconds"])
    if submission.upload:
        transaction.on_commit(partial(settle_shared_file, submission), robust=True)
    else:
        settle_file([submission])
    if results and job.kind != Work.CORRECTION:
        submission.refresh_from_db(fields=["name", "status", "private", "withdrawn", "final"])
        if job.kind == Work.UPLOAD:
            record(protocol, submission)
        settle(protocol, submission.team_id, {submission.name})
    switch_if_ready(protocol)
    transaction.on_commit(
        partial(
            logger.info, "Submission %s %s in %.3f s", submission.id, submission.status, submission.seconds
        )
    )
