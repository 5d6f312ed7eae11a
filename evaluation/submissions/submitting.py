"""Takes an upload. The form and the API both come through here."""

import hashlib
from http import HTTPStatus

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from benchmark.accounts.models import Team, User
from benchmark.accounts.teams import require_entry
from benchmark.errors.outages import is_disk_full
from benchmark.errors.refusals import Refused, require_size
from benchmark.models import Protocol
from evaluation.jobs.queue import enqueue
from evaluation.models import Setting, Submission
from evaluation.submissions.rules import require_rate, reserve_slot, why_shut
from evaluation.submissions.storage import require_room
from facebench.predictions.limits import limits_for

# What a submitter says about how the file is to be read.
READING = ("polarity", "column", "in_order")


def upload_limit(protocol: Protocol) -> int:
    return limits_for(protocol.truth.trials, protocol.truth.brief).upload_bytes


def submit(submission: Submission, file: "UploadedFile[bytes]", user: User) -> Submission:
    """Saves the unsaved `submission` and queues it. On return both file and row are durable."""
    require_size(file.size or 0, upload_limit(submission.protocol))
    digest = hashlib.sha256()
    for chunk in file.chunks(1 << 20):
        digest.update(chunk)
    submission.user, submission.stored_bytes = user, file.size or 0
    submission.file_digest = digest.hexdigest()
    submission.file_name = file.name or "upload"
    # Storing can be slow, so it comes before the locks.
    submission.file = default_storage.save(f"uploads/{submission.id}", file)
    try:
        saved = _accept(submission, user)
    except Exception as error:
        # After any other error the commit may have gone through, and the row would need its file.
        if isinstance(error, Refused) or is_disk_full(error):
            default_storage.delete(submission.file)
        raise
    if saved is not submission:
        default_storage.delete(submission.file)
    return saved


@transaction.atomic
def _accept(submission: Submission, user: User) -> Submission:
    user.lock()
    if earlier := _sent_before(submission, user):
        return earlier
    entrant = require_entry(submission.protocol.dataset, user)
    team = Team.objects.select_for_update(no_key=True).get(id=entrant.team_id)
    protocol = Protocol.objects.lock(submission.protocol_id)
    now = submission.created_at
    if not submission.check_only:
        if reason := why_shut(protocol, team, now):
            raise Refused(reason)
        if protocol.sealed:
            submission.extra_slot = reserve_slot(protocol, team, now)
    require_rate(user, now)
    require_room(user, submission.stored_bytes)
    submission.team, submission.truth = team, protocol.truth
    submission.setting = (
        (submission.setting or Setting.UNRESTRICTED_LABELLED) if protocol.training_settings else ""
    )
    submission.save(force_insert=True)
    enqueue(protocol, [submission.id])
    return submission


def _sent_before(submission: Submission, user: User) -> Submission | None:
    if not submission.idempotency_key:
        return None
    earlier = (
        user.submissions.exclude(idempotency_key="")
        .filter(idempotency_key=submission.idempotency_key)
        .first()
    )
    same = ("protocol_id", "file_digest", "check_only", *READING)
    if earlier and any(getattr(earlier, name) != getattr(submission, name) for name in same):
        message = "This Idempotency-Key was used for another upload. Use a new key for each."
        raise Refused(message, status=HTTPStatus.CONFLICT)
    return earlier
