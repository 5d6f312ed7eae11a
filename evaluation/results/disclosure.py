"""What may leave the server: the values of every page, API field, plot, export and sort order."""

import io
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from http import HTTPStatus
from typing import Any

import numpy as np
import numpy.typing as npt
from django.db.models import FloatField, QuerySet, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, NullIf

from benchmark.accounts.models import User, Viewer
from benchmark.errors.refusals import Refused
from benchmark.models import Protocol, TruthVersion
from evaluation.models import Gap, Split, Status, StoredResult, Submission
from evaluation.submissions.answers import answers
from facebench.metrics.version import SCORING_VERSION
from facebench.scoring.metric import Metric
from facebench.scoring.registry import TASKS, task_of
from facebench.scoring.result import Comparison, MetricValue, MetricValues, Result, values_from_json
from facebench.scoring.task import Task

SEALED_DECIMALS = 3
# Means of the same counts can differ in their last bit, and must still tie.
OPEN_DECIMALS = 12
SMALLEST_SLICE = 50
WITHHELD = "This file gives no value on the public split."


class Detail(IntEnum):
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


@dataclass(frozen=True)
class Disclosure:
    """One split of a protocol, in as much detail as may be shown now."""

    protocol: Protocol
    truth: TruthVersion
    split: str
    detail: Detail

    @property
    def task(self) -> Task:
        return task_of(self.truth.brief)

    @property
    def primary(self) -> Metric:
        return self.task.metric(self.truth.primary)

    @property
    def metrics(self) -> list[Metric]:
        """The primary first."""
        others = [metric for metric in self.task.metrics if metric != self.primary]
        return [self.primary, *others] if self.shows_metrics else [self.primary]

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
        return StoredResult.objects.filter(truth=self.truth.id, split=self.split)

    def board(self) -> QuerySet[StoredResult]:
        """Each row's best, in order. Equal values share a rank, and the earlier is listed first."""
        return self.stored().filter(best=True).order_by("sort_key", "submitted_at", "id")

    def board_by(self, metric: Metric, part: tuple[str, str] | None = None) -> QuerySet[StoredResult]:
        """The board in the order of one metric, of the whole or of a slice."""
        board = self.board()
        if metric == self.primary and not part:
            return board
        self._require_metrics()
        path = f"metrics__{metric.key}__value"
        if part:
            # Slices come from the truth, so they have the same places in every result.
            stored = board.filter(gap="").values_list("details", flat=True)[0]["slices"]
            path = (
                f"details__slices__{[(entry['by'], entry['value']) for entry in stored].index(part)}__{path}"
            )
        value = Cast(NullIf(KT(path), Value("null"), output_field=TextField()), FloatField())
        order = value.desc(nulls_last=True) if metric.higher_is_better else value.asc(nulls_last=True)
        return board.order_by(order, *board.query.order_by)

    def ranks(self, sort_keys: Collection[Any]) -> dict[Any, int]:
        """The rank of each of these keys of the board's rows. Reads no row below them."""
        if not sort_keys:
            return {}
        better: list[Any] = list(
            self.board().filter(sort_key__lt=max(sort_keys)).values_list("sort_key", flat=True)
        )
        return {key: bisect_left(better, key) + 1 for key in sort_keys}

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
        value = metric_values[self.primary.key].value
        return {
            self.primary.key: MetricValue(None, WITHHELD)
            if value is None
            else MetricValue(round(value, SEALED_DECIMALS))
        }

    def result(self, stored: StoredResult, *, series: bool = True) -> Result:
        metric_values = self.metric_values(stored)
        if not self.shows_metrics:
            # Counts over the public rows alone would tell which rows are public.
            return Result(self.task.name, self.truth.trials, metric_values, stored.submission.failures)
        result = replace(
            Result.from_json(stored.details | {"metrics": {}, "series": {}}), metrics=metric_values
        )
        if self.shows_everything:
            return replace(result, series=stored.series) if series else result
        large = tuple(part for part in result.slices if part.trials >= SMALLEST_SLICE)
        small = {part.by for part in result.slices if part.trials < SMALLEST_SLICE}
        between = tuple(part for part in result.differentials if part.by not in small)
        return replace(result, folds=(), slices=large, differentials=between, notes=())

    def result_of(self, submission: Submission, viewer: Viewer | None = None) -> Result | None:
        """With the notes on the file and how it was read, which quote it, for its owners alone."""
        if submission.status != Status.SCORED:
            return None
        stored = self.stored().defer("sampling_error").filter(submission=submission).first()
        if stored is None:
            return None
        stored.submission = submission
        result = self.result(stored)
        if stored.gap:
            result = replace(result, notes=(Gap(stored.gap).label,))
        if viewer and submission.is_owned_by(viewer):
            return replace(result, notes=(*submission.notes, *result.notes), read_as=submission.reading)
        return result

    def sampling_errors(self, ids: Iterable[int]) -> dict[int, npt.NDArray[Any]]:
        """Of those among these rows that today's scoring code gave."""
        self._require_metrics()
        rows = self.stored().filter(id__in=ids, format=SCORING_VERSION).values_list("id", "sampling_error")
        return {row: np.load(io.BytesIO(packed)) for row, packed in rows if packed}

    def comparison(self, a: Submission, b: Submission) -> Comparison:
        self._require_metrics()
        version = self.truth
        if not (a.values_file and b.values_file) or self.stored().filter(submission__in=[a, b]).exclude(
            gap=""
        ):
            raise Refused(
                "A comparison needs both submissions' answers to every trial.", status=HTTPStatus.GONE
            )
        (values_a, truth), (values_b, _) = answers(a, version, self.split), answers(b, version, self.split)
        comparison = self.task.compare(values_a, values_b, truth)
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
        details = {Split.PUBLIC: Detail.PRIMARY}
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
