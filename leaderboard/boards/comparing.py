"""Two submissions on the same trials."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from http import HTTPStatus
from uuid import UUID

from django.core.files.storage import default_storage
from django.http import QueryDict
from django.shortcuts import get_object_or_404

from benchmark.accounts.models import Viewer
from benchmark.errors.refusals import Refused
from benchmark.forms import cleaned
from evaluation.models import Status, Submission
from evaluation.results import comparisons
from evaluation.results.baselines import baselines_on
from evaluation.results.disclosure import Disclosure, Report, disclose
from facebench.metrics.inference import ALPHA
from facebench.scoring.display import number
from facebench.scoring.result import Comparison, MetricValue
from leaderboard.forms import PairForm

RIVALS = 50
NOT_YET = MetricValue(None, "This result is older than the metric, and has not been rescored yet.")


@dataclass(frozen=True)
class Pair:
    disclosure: Disclosure
    a: Submission
    b: Submission
    reports: tuple[Report, Report]

    @property
    def names(self) -> tuple[str, str]:
        a, b = self.a.name, self.b.name
        return (f"{a} (A)", f"{b} (B)") if a == b else (a, b)

    @cached_property
    def key(self) -> str:
        return self.disclosure.comparison_key(self.a, self.b)

    def is_compared(self, viewer: Viewer) -> bool:
        """Asks a worker for the comparison if there is none yet."""
        if not (done := comparisons.is_done(self.key)):
            comparisons.ask_for(self.a, self.b, self.disclosure.truth, self.disclosure.split, viewer)
        return done

    def comparison(self, slices: Collection[tuple[str, str]] | None = None) -> Comparison:
        return self.disclosure.comparison(self.key, slices)

    def verdict(self, comparison: Comparison) -> str:
        """One plain sentence, on the metric that ranks."""
        metric = self.disclosure.primary
        found = comparison.metrics.get(metric.key)
        a, b = self.names
        if not found or found.difference is None or found.p is None:
            return f"{a} and {b} cannot be tested on {metric.title}. {(found and found.reason) or ''}".strip()
        gap = number(metric, abs(found.difference)) + (" points" if metric.rate else "")
        p = "p < 0.001" if found.p < 0.001 else f"p = {found.p:.3f}"
        if found.p >= ALPHA:
            return f"These trials cannot tell {a} from {b}: {gap} in {metric.title} may be chance ({p})."
        better, worse = (a, b) if (found.difference > 0) == metric.higher_is_better else (b, a)
        return f"{better} is better than {worse} in {metric.title}, by {gap} ({p})."


def find_pair(viewer: Viewer, parameters: QueryDict) -> Pair:
    visible = Submission.objects.visible_to(viewer)
    a, b = (get_object_or_404(visible, id=key) for key in cleaned(PairForm(parameters)).values())
    if a.protocol_id != b.protocol_id:
        raise Refused("Only submissions to one protocol can be compared.", status=HTTPStatus.BAD_REQUEST)
    disclosure = disclose(a.protocol, parameters.get("split"))

    def report(submission: Submission) -> Report:
        found = disclosure.report_of(submission)
        if not found or not found.result.complete:
            raise Refused("Both submissions need a result on all the trials.", status=HTTPStatus.BAD_REQUEST)
        if not submission.values_file or not default_storage.exists(submission.values_file):
            raise Refused(f"The answers of {submission} are gone.", status=HTTPStatus.GONE)
        metrics = {metric.key: found.result.metrics.get(metric.key, NOT_YET) for metric in disclosure.metrics}
        return replace(found, result=replace(found.result, metrics=metrics))

    return Pair(disclosure, a, b, (report(a), report(b)))


def rivals_of(submission: Submission, disclosure: Disclosure, viewer: Viewer) -> list[tuple[UUID, str, str]]:
    """Id, name and a remark for each rival: the board's first rows and baselines, then the viewer's own."""
    if not disclosure.shows_metrics:
        return []
    found = disclosure.board().exclude(submission__values_file="")
    top = found.values_list("submission", "submission__name", "submission__team__name")
    rivals = {row[0]: row for row in top[:RIVALS]}
    baselines = baselines_on(disclosure).exclude(submission__values_file="")
    for key, name in baselines.values_list("submission", "submission__name")[:RIVALS]:
        rivals[key] = key, name, "baseline"
    if viewer.is_authenticated:
        own = submission.protocol.submissions.history_of(viewer).filter(status=Status.SCORED, complete=True)
        for key, name, sent in own.exclude(values_file="").values_list("id", "name", "created_at")[:RIVALS]:
            rivals.setdefault(key, (key, name, f"yours, {sent:%Y-%m-%d %H:%M} UTC"))
    return [row for key, row in rivals.items() if key != submission.id]
