"""How much one user may store, and for how long a rejected or checked file stays."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from http import HTTPStatus

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Q, Sum
from django.utils import timezone

from benchmark.accounts.models import User
from benchmark.errors.refusals import Refused
from benchmark.models import Protocol, TruthVersion
from evaluation.models import Status, Submission, Submissions
from facebench.embeddings.limits import BYTES_PER_IMAGE
from facebench.predictions.limits import limits_for
from facebench.tables.limits import MB, megabytes

LEAST_CAP = 2000 * MB
# The default cap holds so many of the largest uploads that the user's datasets take.
LARGEST_UPLOADS = 5
REJECTED_FILES = 3
REJECTED_TIME = timedelta(days=1)
# A file that its user is being asked about stays this long, however many more they send.
ANSWER_TIME = timedelta(hours=1)
GONE = "This file is no longer kept. Upload it again."


def _largest_upload(version: TruthVersion) -> int:
    scores = limits_for(version.trials, version.brief).upload_bytes if version.takes_scores else 0
    return max(scores, BYTES_PER_IMAGE * (version.images or 0))


def storage_cap(user: User) -> int:
    if settings.USER_MEGABYTES:
        return settings.USER_MEGABYTES * MB
    entered = Protocol.objects.filter(dataset__in=user.entries.values("dataset"))
    versions = TruthVersion.objects.filter(id__in=entered.values("truth")).only(
        "trials", "images", "sealed", "brief_fields"
    )
    largest = max(map(_largest_upload, versions), default=0)
    return max(LEAST_CAP, LARGEST_UPLOADS * largest)


def _used(user: User) -> int:
    return int(user.submissions.aggregate(used=Sum("stored_bytes", default=0))["used"])


def require_room(user: User, size: int) -> None:
    """Call it holding the user's lock."""
    used = _used(user)
    if not settings.USER_MEGABYTES and used + size <= LEAST_CAP:
        return
    if used + size > (cap := storage_cap(user)):
        # A checked file is kept only to save its user an upload, and must never cost them one.
        drop_files(user.submissions.filter(check_only=True, kept_until__isnull=False, question__isnull=True))
        used = _used(user)
    if used + size > cap:
        raise Refused(
            f"Your files take {megabytes(used)} on this server, and this one would pass your limit of "
            f"{megabytes(cap)}. Send it compressed, or ask the server's operator to raise the limit.",
            status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        )


def settle_file(submissions: list[Submission]) -> None:
    """Once an upload's submissions have all ended, its file stays only as long as one of them needs it."""
    first, statuses = submissions[0], {each.status for each in submissions}
    if any(each.waiting for each in submissions):
        return
    # So that a question is answered, and a checked file submitted, without a second upload.
    if first.check_only or (Status.REJECTED in statuses and Status.SCORED not in statuses):
        keep_briefly(first)


@transaction.atomic
def settle_shared_file(submission: Submission) -> None:
    """After the commit, as two workers may end the last two of an upload's submissions at once."""
    settle_file(list(submission.siblings()))


def keep_briefly(unscored: Submission) -> None:
    """Starts the time of a file that was just rejected or checked, and ends that of its user's older ones."""
    now = timezone.now()
    Submission.objects.filter(id=unscored.id).update(kept_until=now + REJECTED_TIME)
    kept = Submission.objects.filter(user=unscored.user_id, kept_until__isnull=False)
    newest = list(kept.order_by("-created_at").values_list("id", flat=True)[:REJECTED_FILES])
    older = kept.exclude(id__in=newest)
    older.filter(kept_until__gt=now + ANSWER_TIME).update(kept_until=now + ANSWER_TIME)
    drop_files(older.filter(question__isnull=True) | kept.filter(kept_until__lt=now))


@contextmanager
def kept_file(earlier: Submission) -> Iterator["UploadedFile[bytes]"]:
    """Its file, as if it had just been uploaded again."""
    if not (earlier.file and default_storage.exists(earlier.file)):
        raise Refused(GONE, status=HTTPStatus.GONE)
    with default_storage.open(earlier.file) as stored:
        yield UploadedFile(stored, earlier.file_name, size=stored.size)


def drop_expired_files() -> None:
    drop_files(Submission.objects.filter(kept_until__lt=timezone.now()))


def drop_files(submissions: Submissions) -> None:
    """For those with no result. Their rows stay, and say what was wrong."""
    for key, *names in submissions.values_list("id", "file", "values_file"):
        Submission.objects.filter(Q(id=key) | Q(upload=key)).update(
            file="", values_file="", stored_bytes=0, kept_until=None
        )
        for name in filter(None, names):
            transaction.on_commit(partial(default_storage.delete, name), robust=True)
