"""How much one user may store, and for how long a rejected file stays."""

from datetime import timedelta
from functools import partial
from http import HTTPStatus

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from benchmark.accounts.models import User
from benchmark.errors.refusals import Refused
from benchmark.models import Protocol, TruthVersion
from evaluation.models import Submission, Submissions
from facebench.predictions.limits import limits_for
from facebench.tables.limits import MB, megabytes

LEAST_CAP = 2000 * MB
# The default cap holds so many of the largest uploads that the user's datasets take.
LARGEST_UPLOADS = 5
REJECTED_FILES = 3
REJECTED_TIME = timedelta(days=1)
# A file that its user is being asked about stays this long, however many more they send.
ANSWER_TIME = timedelta(hours=1)


def storage_cap(user: User) -> int:
    if settings.USER_MEGABYTES:
        return settings.USER_MEGABYTES * MB
    entered = Protocol.objects.filter(dataset__in=user.entries.values("dataset"))
    versions = TruthVersion.objects.filter(id__in=entered.values("truth")).only("trials", "brief_fields")
    largest = max((limits_for(each.trials, each.brief).upload_bytes for each in versions), default=0)
    return max(LEAST_CAP, LARGEST_UPLOADS * largest)


def require_room(user: User, size: int) -> None:
    """Call it holding the user's lock."""
    used = user.submissions.aggregate(used=Sum("stored_bytes", default=0))["used"]
    if not settings.USER_MEGABYTES and used + size <= LEAST_CAP:
        return
    if used + size > (cap := storage_cap(user)):
        raise Refused(
            f"Your files take {megabytes(used)} on this server, and this one would pass your limit of "
            f"{megabytes(cap)}. Send it compressed, or ask the server's operator to raise the limit.",
            status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        )


def keep_briefly(rejected: Submission) -> None:
    """Starts the time of a file that was just rejected, and ends that of its user's older ones."""
    now = timezone.now()
    Submission.objects.filter(id=rejected.id).update(kept_until=now + REJECTED_TIME)
    kept = Submission.objects.filter(user=rejected.user_id, kept_until__isnull=False)
    newest = list(kept.order_by("-created_at").values_list("id", flat=True)[:REJECTED_FILES])
    older = kept.exclude(id__in=newest)
    older.filter(kept_until__gt=now + ANSWER_TIME).update(kept_until=now + ANSWER_TIME)
    drop_files(older.filter(question__isnull=True) | kept.filter(kept_until__lt=now))


def drop_expired_files() -> None:
    drop_files(Submission.objects.filter(kept_until__lt=timezone.now()))


def drop_files(submissions: Submissions) -> None:
    """For those with no result. Their rows stay, and say what was wrong."""
    for key, *names in submissions.values_list("id", "file", "values_file"):
        Submission.objects.filter(id=key).update(file="", values_file="", stored_bytes=0, kept_until=None)
        for name in filter(None, names):
            transaction.on_commit(partial(default_storage.delete, name), robust=True)
