"""What may leave the server: the values of every page, API field, plot, export and sort order."""

import io
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from http import HTTPStatus
from typing import Any

import numpy as np
import numpy.typing as npt
from django.db.models import F, FloatField, QuerySet, TextField, Value
from django.db.models.fields.json import KT, KeyTransform
from django.db.models.functions import Cast, NullIf

from benchmark.accounts.models import User, Viewer
from benchmark.errors.refusals import Refused
from benchmark.models import Feedback, Protocol, TruthVersion
from evaluation.models import Gap, Split, Status, StoredResult, Submission
from evaluation.results import comparisons
from evaluation.results.models import SortValue, StoredSlice
from evaluation.results.ordering import Order, ranks_of
from evaluation.results.slices import Slices, read_slices
from evaluation.results.storing import SMALLEST_SLICE, column_id, slice_metric
from facebench.metrics.version import SCORING_VERSION
from facebench.scoring.metric import Metric
from facebench.scoring.registry import TASKS
from facebench.scoring.result import Comparison, MetricValue, MetricValues, Result, Slice, values_from_json
from facebench.scoring.task import Task

SEALED_DECIMALS = 3
# Means of the same counts can differ in their last bit, and must still tie.
OPEN_DECIMALS = 12
NO_FEEDBACK = "This phase gives no feedback. Values and ranks come with the reveal."
WITHHELD = "This file gives no value on the public split."


class Detail(IntEnum):
    # No value, and so no board.
    NOTHING = 0
    # The primary metric, rounded. Anything more is one more query on the labels.
    PRIMARY = 1
    # Every metric, intervals, comparisons and large slices.
    METRICS = 2
    # Folds, curves and single trials too, which with one's own scores spell out the labels.
    EVERYTHING = 3


def sort_key(result: Result, truth: TruthVersion, split: str) -> float | None:
    """Lower is better. Rounded as the value is shown, so that the order tells no more than the value."""
    value = result.metrics[truth.primary].value
    if value is None or not result.complete:
        return None
    value = round(value, SEALED_DECIMALS if split == Split.PUBLIC else OPEN_DECIMALS)
    return -value if TASKS[result.task].metric(truth.primary).higher_is_better else value


def _rounded(metric_value: MetricValue) -> MetricValue:
    value = metric_value.value
    return MetricValue(None, WITHHELD) if value is None else MetricValue(round(value, SEALED_DECIMALS))


@dataclass(frozen=True)
class Report:
    """A result without its slices, of which there may be thousands, and the way to read them."""

    result: Result
    slices: Slices

    def holding(self, slices: Iterable[Slice]) -> Result:
        return replace(self.result, slices=tuple(slices))

    def whole(self) -> Result:
        return self.holding(self.slices.all())


@dataclass(frozen=True)
class Disclosure:
    """One split of a protocol, in as much detail as may be shown now."""

    protocol: Protocol
    truth: TruthVersion
    split: str
    detail: Detail

    @property
    def task(self) -> Task:
        return self.truth.task

    @property
    def primary(self) -> Metric:
        return self.task.metric(self.truth.primary)

    @property
    def slice_metric(self) -> Metric:
        return slice_metric(self.task.name, self.truth.primary)

    @property
    def slice_metrics(self) -> list[Metric]:
        """Those of `metrics` that a slice has, under their titles there."""
        held = dict.fromkeys([self.slice_metric, *self.metrics[1:]])
        return [metric.on_slice for metric in held]

    @property
    def metrics(self) -> list[Metric]:
        """The primary first."""
        others = [metric for metric in self.task.metrics if metric != self.primary]
        return [self.primary, *others] if self.shows_metrics else [self.primary]

    @property
    def shows_values(self) -> bool:
        return self.detail > Detail.NOTHING

    @property
    def why_no_values(self) -> str | None:
        return None if self.shows_values else NO_FEEDBACK

    @property
    def why_empty(self) -> str:
        """In a few words, for a board with no rows."""
        if not self.protocol.phase.has_opened:
            return "Not open yet"
        return "No entries yet" if self.shows_values else "After the reveal"

    @property
    def shows_metrics(self) -> bool:
        return self.detail >= Detail.METRICS

    @property
    def shows_everything(self) -> bool:
        return self.detail == Detail.EVERYTHING

    @property
    def decimals(self) -> int | None:
        return None if self.shows_metrics else SEALED_DECIMALS

    @property
    def truth_digest(self) -> str | None:
        # With a hash in hand, guesses at a few unknown labels can be tested offline.
        return None if self.truth.sealed else self.truth.digest

    @property
    def key(self) -> str:
        """Names all that this disclosure can show, for caches."""
        protocol = self.protocol
        return f"{protocol.dataset.key}:{protocol.id}:{self.truth.id}:{self.split}:{self.detail}"

    def stored(self) -> QuerySet[StoredResult]:
        """Rows to order and filter. Their values come from `values` and `result`."""
        found = StoredResult.objects.filter(truth=self.truth.id, split=self.split)
        return found if self.shows_values else found.none()

    def board(self) -> QuerySet[StoredResult]:
        """Each row's best, in order. Equal values share a rank, and the earlier is listed first."""
        return self.stored().filter(best=True).order_by("sort_key", "submitted_at", "id")

    def board_by(self, metric: Metric, *, part: str = "", across: str = "") -> Order:
        """By a metric of the whole, or of the slice `level=2`, or by a differential across a slicing."""
        board = self.board()
        if metric == self.primary and not part:
            return Order(board)
        self._require_metrics()
        if across:
            self._require_differentials(across)
        values = self._slice_values(metric, part) if part else self._indexed(metric.key, across)
        return Order(board, values, metric.higher_is_better)

    def _indexed(self, *names: str) -> QuerySet[Any]:
        found = SortValue.objects.filter(column=column_id(self.truth.id, self.split, *names))
        return found.alias(sorted_by=F("value"))

    def _slice_values(self, metric: Metric, part: str) -> QuerySet[Any]:
        slices, indexed = self._slices_named(part), self._indexed(metric.key, "", part)
        if metric == self.slice_metric:
            return slices.alias(sorted_by=F("main_value"))
        if indexed.exists() and slices.exists():
            return indexed
        value = NullIf(KT(f"metrics__{metric.key}__value"), Value("null"), output_field=TextField())
        return slices.alias(sorted_by=Cast(value, FloatField()))

    def leader(self, *, series: bool = False) -> Report | None:
        """Slices come from the truth, so the first row's stand for those of the board."""
        found = self.board().filter(gap="").select_related("submission").defer("sampling_error")
        stored = (found if series else found.defer("series")).first()
        return self.report(stored, series=series) if stored else None

    def slice_of(self, ids: Collection[int], part: str) -> dict[int, Slice]:
        """One slice, as `level=2`, of each of these rows that has it."""
        self._require_metrics()
        return read_slices(self._slices_named(part).filter(result__in=ids), "result")

    def differentials_of(self, ids: Collection[int], across: str) -> dict[int, MetricValues]:
        """Of each of these rows that has them."""
        self._require_differentials(across)
        rows = self.stored().filter(id__in=ids).values_list("id", "details__differentials")
        return {
            row: values_from_json(part["metrics"])
            for row, parts in rows
            for part in parts or ()
            if part["by"] == across
        }

    def _require_differentials(self, across: str) -> None:
        if not self.shows_everything and not (
            (leader := self.leader()) and leader.slices.shows_whole(across)
        ):
            raise Refused("These differences cannot be shown now.")

    def _slices_named(self, part: str) -> QuerySet[StoredSlice]:
        found = StoredSlice.objects.filter(column=column_id(self.truth.id, self.split, part))
        return found if self.shows_everything else found.filter(trials__gte=SMALLEST_SLICE)

    def ranks(self, sort_keys: Collection[Any]) -> dict[Any, int]:
        """The rank of each of these keys of the board's rows."""
        return ranks_of(self.truth.id, self.split, sort_keys)

    def rank_of(self, submission: Submission) -> int | None:
        key = self.stored().filter(submission=submission).values_list("sort_key", "best").first()
        return self.board().filter(sort_key__lt=key[0]).count() + 1 if key and key[1] else None

    def metric_values(self, stored: StoredResult) -> MetricValues:
        metric_values = values_from_json(stored.metrics)
        if self.shows_metrics:
            # PostgreSQL does not keep the order of JSON keys.
            return {
                metric.key: metric_values[metric.key]
                for metric in self.task.metrics
                if metric.key in metric_values
            }
        if not self.shows_values:
            return {self.primary.key: MetricValue(None, NO_FEEDBACK)}
        return {self.primary.key: _rounded(metric_values[self.primary.key])}

    def values_of(self, metric: Metric, found: QuerySet[StoredResult], *fields: str) -> list[tuple[Any, ...]]:
        """One metric of many of `stored`: each one's value, and then these fields."""
        if metric != self.primary:
            self._require_metrics()
        shown = (lambda each: each) if self.shows_metrics else _rounded
        rows = found.values_list(KeyTransform(metric.key, "metrics"), *fields)
        return [(shown(MetricValue.from_json(each or {"value": None})), *rest) for each, *rest in rows]

    def slices(self, stored: StoredResult) -> Slices:
        return Slices(stored, "all" if self.shows_everything else "large" if self.shows_metrics else "")

    def report(self, stored: StoredResult, *, series: bool = True) -> Report:
        metric_values, slices = self.metric_values(stored), self.slices(stored)
        if not self.shows_metrics:
            # Counts over the public rows alone would tell which rows are public.
            failures = stored.submission.failures
            return Report(Result(self.task.name, self.truth.trials, metric_values, failures), slices)
        details = {name: value for name, value in stored.details.items() if name != "slicings"}
        result = Result.from_json(details | {"metrics": {}, "series": {}, "slices": ()})
        result = replace(result, metrics=metric_values)
        if self.shows_everything:
            return Report(replace(result, series=stored.series) if series else result, slices)
        between = tuple(part for part in result.differentials if slices.shows_whole(part.by))
        return Report(replace(result, folds=(), differentials=between, notes=()), slices)

    def result(self, stored: StoredResult, *, series: bool = True) -> Result:
        return self.report(stored, series=series).whole()

    def report_of(self, submission: Submission, viewer: Viewer | None = None) -> Report | None:
        """With the notes on the file and how it was read, which quote it, for its owners alone."""
        if submission.status != Status.SCORED:
            return None
        stored = submission.results.defer("sampling_error").filter(truth=self.truth, split=self.split).first()
        if stored is None:
            return None
        stored.submission = submission
        report = self.report(stored)
        result = replace(report.result, notes=(Gap(stored.gap).label,)) if stored.gap else report.result
        if viewer and submission.is_owned_by(viewer):
            result = replace(result, notes=(*submission.notes, *result.notes), read_as=submission.reading)
        return replace(report, result=result)

    def result_of(self, submission: Submission, viewer: Viewer | None = None) -> Result | None:
        report = self.report_of(submission, viewer)
        return report.whole() if report else None

    def sampling_errors(self, ids: Iterable[int]) -> dict[int, npt.NDArray[Any]]:
        """Of those among these rows that today's scoring code gave."""
        self._require_metrics()
        rows = self.stored().filter(id__in=ids, format=SCORING_VERSION).values_list("id", "sampling_error")
        return {row: np.load(io.BytesIO(packed)) for row, packed in rows if packed}

    def comparison_key(self, a: Submission, b: Submission) -> str:
        """Names the comparison, or refuses one that may not be made."""
        self._require_metrics()
        with_gap = self.stored().filter(submission__in=[a, b]).exclude(gap="")
        if not (a.values_file and b.values_file) or with_gap.exists():
            raise Refused(
                "A comparison needs both submissions' answers to every trial.", status=HTTPStatus.GONE
            )
        return comparisons.key_of(a, b, self.truth, self.split)

    def comparison(self, key: str, slices: Collection[tuple[str, str]] | None = None) -> Comparison:
        self._require_metrics()
        comparison = comparisons.read(key, slices)
        if self.shows_everything:
            return comparison
        return replace(
            comparison, slices=tuple(part for part in comparison.slices if part.trials >= SMALLEST_SLICE)
        )

    def _require_metrics(self) -> None:
        if not self.shows_metrics:
            raise Refused("On a sealed protocol this opens with the reveal, and on the private split alone.")


def disclose(protocol: Protocol, split: str | None = None, *, organiser: User | None = None) -> Disclosure:
    """The same for every viewer, by default of the split that decides the ranking now.

    Only the organiser's own pages pass `organiser`, so a public page shows them no more than others.
    """
    details: dict[str, Detail] = {} if protocol.sealed else {Split.ALL: Detail.EVERYTHING}
    if protocol.sealed_truth and organiser and protocol.dataset.is_organised_by(organiser):
        details |= {Split.PRIVATE: Detail.EVERYTHING, Split.PUBLIC: Detail.EVERYTHING}
    elif protocol.sealed_truth and protocol.revealed_at:
        details |= {Split.PRIVATE: Detail.METRICS, Split.PUBLIC: Detail.PRIMARY}
    elif protocol.sealed:
        details = {
            Split.PUBLIC: Detail.NOTHING if protocol.phase.feedback == Feedback.NONE else Detail.PRIMARY
        }
    split = split or next(iter(details))
    if split not in details:
        raise Refused(f"That split cannot be shown now. Choose {' or '.join(details)}.")
    truth = protocol.sealed_truth if split != Split.ALL else None
    return Disclosure(protocol, truth or protocol.truth, str(split), details[split])


def primary_values(
    submissions: Sequence[Submission], split: str | None = None, *, organiser: User | None = None
) -> list[tuple[Submission, Disclosure, MetricValue | None]]:
    """Each submission's primary value, in one query."""
    protocols = {submission.protocol for submission in submissions}
    disclosures = {protocol.id: disclose(protocol, split, organiser=organiser) for protocol in protocols}
    found = StoredResult.objects.filter(submission__in=submissions).defer(
        "details", "series", "sampling_error"
    )
    stored = {(row.submission_id, row.truth_id, row.split): row for row in found}
    rows = []
    for submission in submissions:
        disclosure = disclosures[submission.protocol_id]
        row = stored.get((submission.id, disclosure.truth.id, disclosure.split))
        rows.append(
            (submission, disclosure, disclosure.metric_values(row)[disclosure.primary.key] if row else None)
        )
    return rows
