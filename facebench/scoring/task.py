"""What a task declares. Code outside a task's module reads these traits, and never the task's name."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from facebench.datasets.truth import Truth
from facebench.predictions.format import Answers, PredictionFormat
from facebench.scoring.across_groups import PREFIX, keys_across, metric_across, scorer_across
from facebench.scoring.assessment import Assessment, assess
from facebench.scoring.comparison import compare
from facebench.scoring.metric import Metric
from facebench.scoring.result import Comparison, Result
from facebench.scoring.scorer import Scorer
from facebench.tables.table import Table


@dataclass(frozen=True)
class TableImport:
    """How an organiser's table becomes a protocol of this task."""

    description: str
    # The column `label` as the truth holds it, given the scale if there is one.
    read_labels: Callable[[Table, tuple[float, float] | None], pl.Series]


def on_both_sides(rankable: Callable[[Truth], list[str]]) -> Callable[[Truth], list[str]]:
    """Where each side of a split has its own images, only the metrics that both can rank by."""

    def of_sides(truth: Truth) -> list[str]:
        if not (truth.brief.embeddings_only and truth.table["split"].n_unique() == 2):
            return rankable(truth)
        sides = sorted(map(truth.side, ("public", "private")), key=lambda side: side.table.height)
        smaller, larger = map(rankable, sides)
        return [key for key in smaller if key in larger]

    return of_sides


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    metrics: tuple[Metric, ...]
    scorer: type[Scorer]
    file_format: PredictionFormat
    # The keys of the metrics that this truth can rank by, the default first.
    rankable: Callable[[Truth], list[str]]
    table_import: TableImport | None = None
    # What some of a truth's rows (the first argument) lack to be scored on their own, if anything.
    lack: Callable[[pl.DataFrame, pl.DataFrame], str | None] = lambda rows, whole: None
    # A label is a number within a range.
    has_scale: bool = False
    # A label is one of the brief's classes.
    has_classes: bool = False
    # A label says whether two images show one subject. Their order does not matter, and training rows
    # are trials too, on which a threshold is fitted.
    matches_pairs: bool = False
    # A row of the truth is an image, and every two rows are a trial. The answers then hold for one truth
    # alone: a split or a correction needs them made again from the embeddings.
    pairs_all_rows: bool = False
    # A file may leave out whole folds, whose answers are then NaN.
    allows_missing_folds: bool = False

    def metric(self, key: str) -> Metric:
        if key.startswith(PREFIX):
            return metric_across(key)
        return next(metric for metric in self.metrics if metric.key == key)

    def primaries(self, truth: Truth) -> list[str]:
        """What a protocol can rank by: `rankable`, and mean minus deviation over each slicing's groups."""
        keys = self.rankable(truth)
        return keys + keys_across(truth) if "accuracy" in keys else keys

    def ranking_by(self, primary: str) -> "Task":
        """The task whose results hold this metric, which may be one across groups."""
        if not primary.startswith(PREFIX):
            return self
        metrics = (*self.metrics, metric_across(primary))
        return replace(self, metrics=metrics, scorer=scorer_across(self.scorer, primary))

    def assess(self, answers: Answers, truth: Truth, *, intervals: bool = True) -> Assessment:
        answered, (answers,) = self._answered(truth, answers)
        result, sampling_error = assess(self.scorer, self.metrics, answers, answered, intervals=intervals)
        return Assessment(replace(result, complete=answered is truth), sampling_error)

    def score(self, answers: Answers, truth: Truth, *, intervals: bool = True) -> Result:
        return self.assess(answers, truth, intervals=intervals).result

    def compare(self, a: Answers, b: Answers, truth: Truth) -> Comparison:
        answered, (a, b) = self._answered(truth, a, b)
        return compare(self.scorer, self.metrics, a, b, answered)

    def _answered(self, truth: Truth, *files: Answers) -> tuple[Truth, tuple[Answers, ...]]:
        """The truth and the answers, without the folds that any of the files leaves out."""
        if self.pairs_all_rows:
            return truth, files
        if any(len(answers) != truth.table.height for answers in files):
            raise ValueError("There must be one answer for each trial.")
        if not any(answers.dtype.kind == "f" and np.isnan(answers.min(initial=0)) for answers in files):
            return truth, files
        if not self.allows_missing_folds:
            raise ValueError("NaN is not an answer.")
        rows = np.asarray(~np.isnan(files).any(axis=0))
        return truth.where(rows), tuple(answers[rows] for answers in files)
