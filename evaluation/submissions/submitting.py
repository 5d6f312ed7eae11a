"""Takes an upload. The form and the API both come through here."""

import hashlib
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import asdict
from datetime import UTC, datetime
from http import HTTPStatus
from operator import attrgetter
from uuid import uuid4

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from benchmark.accounts.models import Team, User
from benchmark.accounts.teams import entrant_of, require_entry
from benchmark.errors.outages import is_disk_full
from benchmark.errors.refusals import Refused, require_size
from benchmark.models import Dataset, Protocol
from evaluation.embeddings.images import embeddings_limit, opened_protocols
from evaluation.jobs.queue import enqueue
from evaluation.models import Comparing, Setting, Status, Submission
from evaluation.submissions.baselines import baseline_team, require_organiser
from evaluation.submissions.declaring import declare
from evaluation.submissions.rules import require_rate, reserve_slot, why_held_back, why_shut
from evaluation.submissions.storage import require_room
from facebench.datasets.truth import Brief
from facebench.predictions.limits import limits_for
from facebench.tables.problems import Problem, listed, quoted

# What a submitter says about how the file is to be read.
READING = ("polarity", "column", "in_order", "metric")


def upload_limit(protocol: Protocol) -> int:
    truth = protocol.truth
    # The limit must not tell the size of a gallery that is not issued.
    return limits_for(
        truth.trials, truth.brief if truth.takes_scores else Brief(truth.brief.task)
    ).upload_bytes


def offered_to_baselines(dataset: Dataset) -> list[Protocol]:
    """Those that take embeddings, whether or not they have opened."""
    return opened_protocols(dataset, datetime(3000, 1, 1, tzinfo=UTC))


def submit(submission: Submission, file: "UploadedFile[bytes]", user: User) -> Submission:
    """Saves the unsaved `submission` and queues it. On return both file and row are durable."""
    require_size(file.size or 0, upload_limit(submission.protocol))
    return _take(submission, [submission.protocol], file, user)[0]


def submit_embeddings(
    draft: Submission, dataset: Dataset, slugs: Collection[str], file: "UploadedFile[bytes]", user: User
) -> list[Submission]:
    """One file, and a submission like `draft` for each protocol. No `slugs` means all that are open."""
    if draft.baseline:
        require_organiser(dataset, user)
    opened = offered_to_baselines(dataset) if draft.baseline else opened_protocols(dataset, draft.created_at)
    if not opened:
        raise Refused("No protocol of this dataset takes embeddings now.")
    if unknown := set(slugs) - {protocol.slug for protocol in opened}:
        choices = listed([protocol.slug for protocol in opened])
        message = (
            f"{quoted(min(unknown))} is not a protocol that takes embeddings now. Choose from {choices}."
        )
        raise Refused(message, status=HTTPStatus.BAD_REQUEST)
    require_size(file.size or 0, embeddings_limit(opened))
    entrant = entrant_of(dataset, user)
    team = entrant.team if entrant else None
    running = [each for each in opened if draft.baseline or not why_shut(each, team, draft.created_at)]
    # Where all have closed, the refusal says so.
    chosen = [each for each in opened if each.slug in slugs] or running or opened
    draft.protocol, draft.upload, draft.metric = chosen[0], draft.id, draft.metric or Comparing.COSINE
    return _take(draft, chosen, file, user)


def _take(
    draft: Submission, protocols: Sequence[Protocol], file: "UploadedFile[bytes]", user: User
) -> list[Submission]:
    digest = hashlib.sha256()
    for chunk in file.chunks(1 << 20):
        digest.update(chunk)
    draft.user, draft.stored_bytes = user, file.size or 0
    draft.file_digest = digest.hexdigest()
    draft.file_name = file.name or "upload"
    # Storing can be slow, so it comes before the locks.
    draft.file = default_storage.save(f"uploads/{draft.id}", file)
    try:
        saved = _accept(draft, protocols, user)
    except Exception as error:
        # After any other error the commit may have gone through, and the row would need its file.
        if isinstance(error, Refused) or is_disk_full(error):
            default_storage.delete(draft.file)
        raise
    if saved[0] is not draft:
        default_storage.delete(draft.file)
    return saved


@transaction.atomic
def _accept(draft: Submission, protocols: Sequence[Protocol], user: User) -> list[Submission]:
    user.lock()
    if earlier := _sent_before(draft, user):
        return list(earlier.siblings()) if earlier.upload else [earlier]
    dataset = draft.protocol.dataset
    team_id = baseline_team(dataset, user).id if draft.baseline else require_entry(dataset, user).team_id
    draft.team = Team.objects.select_for_update(no_key=True).get(id=team_id)
    submissions = [draft, *(_like(draft, protocol) for protocol in protocols[1:])]
    refusals = [_admit(submission) for submission in submissions]
    if refusals[0] and all(refusals):
        raise refusals[0]
    declare(submissions, draft.declared)
    require_rate(user, draft.created_at)
    require_room(user, draft.stored_bytes)
    for submission in submissions:
        submission.save(force_insert=True)
        if submission.waiting:
            enqueue(submission.protocol, [submission.id])
    return submissions


def _like(draft: Submission, protocol: Protocol) -> Submission:
    other = copy(draft)
    other.id, other.protocol, other.idempotency_key = uuid4(), protocol, ""
    # The file counts once, on the first.
    other.stored_bytes = 0
    return other


def _admit(submission: Submission) -> Refused | None:
    """Holds it to its protocol's rules. A spent quota leaves it out, and lets an upload's others go on."""
    protocol, now = Protocol.objects.lock(submission.protocol_id), submission.created_at
    submission.truth = protocol.truth
    submission.setting = (
        (submission.setting or Setting.UNRESTRICTED_LABELLED) if protocol.training_settings else ""
    )
    if submission.check_only or submission.baseline:
        # A check's answer quotes the list.
        if submission.user and (reason := why_held_back(protocol, submission.user)):
            raise Refused(reason)
        return None
    if reason := why_shut(protocol, submission.team, now):
        raise Refused(reason)
    try:
        submission.extra_slot = protocol.sealed and reserve_slot(protocol, submission.team, now)
    except Refused as spent:
        submission.status, submission.left_out = Status.REJECTED, True
        submission.problems = [asdict(Problem(str(spent)))]
        return spent
    return None


def _sent_before(submission: Submission, user: User) -> Submission | None:
    if not submission.idempotency_key:
        return None
    earlier = (
        user.submissions.exclude(idempotency_key="")
        .filter(idempotency_key=submission.idempotency_key)
        .first()
    )
    # Which protocols are open to embeddings may change between two tries.
    place = "protocol.dataset_id" if submission.metric else "protocol_id"
    same = attrgetter(place, "file_digest", "check_only", "baseline", *READING)
    if earlier and same(earlier) != same(submission):
        message = "This Idempotency-Key was used for another upload. Use a new key for each."
        raise Refused(message, status=HTTPStatus.CONFLICT)
    return earlier
