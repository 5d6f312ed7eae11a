"""The organisers' baselines. They stand beside a board's rows, and nothing that ranks ever reads them."""

from django.db.models import F, QuerySet

from evaluation.models import LISTED, StoredResult, Submission
from evaluation.results.disclosure import Disclosure


def _latest(disclosure: Disclosure) -> list[int]:
    """The last under each name and setting, so that no value decides which of them stands."""
    sent = Submission.objects.filter(LISTED, protocol=disclosure.protocol, baseline=True)
    if not (names := {key: name for key, *name in sent.values_list("id", "name", "setting")}):
        return []
    found = disclosure.stored().filter(submission__in=names).order_by("submitted_at", "id")
    return list({tuple(names[key]): row for row, key in found.values_list("id", "submission")}.values())


def baselines_on(disclosure: Disclosure) -> QuerySet[StoredResult]:
    """Best first. One with no value for the primary metric, as a constant has no correlation, is last."""
    found = StoredResult.objects.filter(id__in=_latest(disclosure))
    return found.order_by(F("sort_key").asc(nulls_last=True), "submitted_at", "id")
