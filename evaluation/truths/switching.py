"""Rescores a protocol's submissions, and switches it to another truth version once every one is done."""

from django.db import transaction

from benchmark.models import Protocol, Protocols, TruthVersion
from evaluation.jobs.queue import enqueue
from evaluation.models import Job, Jobs, Status, StoredResult, Submissions, Work
from evaluation.results.scoring import carried, without_values
from evaluation.results.standings import settle_all
from evaluation.results.storing import store
from evaluation.submissions.answers import lost_file
from evaluation.truths.versions import answers_all
from facebench.metrics.version import SCORING_VERSION


def rescorings(protocol: Protocol) -> Jobs:
    return Job.objects.filter(submission__protocol=protocol).exclude(kind=Work.UPLOAD)


def rescorable(protocol: Protocol) -> Submissions:
    return protocol.submissions.filter(status=Status.SCORED).exclude(values_file="")


def adopt(protocol: Protocol, version: TruthVersion) -> None:
    """Starts the switch to this saved version: new, earlier or the present one. Hold the protocol's lock."""
    protocol.next_truth = None if version == protocol.truth else version
    protocol.revision += 1
    protocol.save(update_fields=["next_truth", "revision"])
    # A worker that holds one of these finds it gone, and saves nothing.
    rescorings(protocol).delete()
    _queue_lacking(protocol)


def retry(protocol: Protocol) -> None:
    """Queues the rescorings that failed, and any that older results need. Hold the protocol's lock."""
    rescorings(protocol).failed().delete()
    _queue_lacking(protocol)


def lost_answers(protocol: Protocol) -> list[Job]:
    failed = rescorings(protocol).failed().select_related("submission__team").order_by("id")
    return [job for job in failed if lost_file(job.own_submission)]


def go_on_without(protocol: Protocol, lost: list[Job]) -> None:
    """Takes these submissions' answers as gone for good. Hold the protocol's lock."""
    protocol.submissions.filter(id__in=[job.own_submission.id for job in lost]).update(values_file="")
    Job.objects.filter(id__in=[job.id for job in lost]).delete()
    switch_if_ready(protocol)


def rescore_outdated(protocols: Protocols, *, failed_too: bool = False) -> None:
    """Queues every result that older scoring code gave. The boards keep answering meanwhile."""
    for protocol_id in protocols.values_list("id", flat=True):
        with transaction.atomic():
            (retry if failed_too else _queue_lacking)(Protocol.objects.lock(protocol_id))


def _queue_lacking(protocol: Protocol) -> None:
    submissions = rescorable(protocol).filter(job=None).order_by("created_at").values_list("id", flat=True)
    outdated = StoredResult.objects.filter(format__lt=SCORING_VERSION, gap="")
    if version := protocol.next_truth:
        done = StoredResult.objects.filter(truth=version).exclude(id__in=outdated.filter(truth=version))
        enqueue(protocol, submissions.exclude(id__in=done.values("submission")), Work.CORRECTION)
    shown = outdated.filter(truth__in=[protocol.truth_id, protocol.contest_truth_id])
    enqueue(protocol, submissions.filter(id__in=shown.values("submission")), Work.UPGRADE)
    switch_if_ready(protocol)


def switch_if_ready(protocol: Protocol) -> None:
    """Switches to the next truth once all is rescored. While a rescoring has failed, the old board stays."""
    version = protocol.next_truth
    if not version or rescorings(protocol).filter(kind=Work.CORRECTION).exists():
        return
    done = StoredResult.objects.filter(truth=version).values("submission")
    if rescorable(protocol).exclude(id__in=done).exists():
        return
    gone = StoredResult.objects.filter(truth=protocol.truth_id, submission__values_file="")
    left = gone.exclude(submission__in=done)
    for result in list(left.select_related("submission__truth").defer("series", "sampling_error")):
        if version.sealed != protocol.sealed:
            # A result on one split says nothing of all the trials.
            continue
        if answers_all(result.submission.truth, version):
            store(carried(result, version))
        else:
            store(
                next(new for new in without_values(result.submission, version) if new.split == result.split)
            )
    if protocol.sealed and not version.sealed:
        protocol.contest_truth = protocol.truth
    protocol.truth, protocol.next_truth = version, None
    protocol.save(update_fields=["truth", "next_truth", "contest_truth"])
    settle_all(protocol)
