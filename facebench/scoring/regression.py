"""Predicted ratings against true ones."""

from functools import cached_property

import numpy as np
import polars as pl

from facebench.datasets.table import values as cells
from facebench.datasets.truth import Truth
from facebench.metrics.estimate import Floats, Undefined, mean
from facebench.metrics.regression import Ranks, kendall, mae, pearson, rmse, spearman
from facebench.predictions.ratings import RATINGS
from facebench.scoring.layout import Group, layout_of, rows_by_fold
from facebench.scoring.metric import Metric
from facebench.scoring.result import Series
from facebench.scoring.scorer import Estimates, GroupStatistics, Scorer, Statistic, over_folds, statistics_of
from facebench.scoring.series import binned, edges, table, trial_table, worst_rows
from facebench.scoring.task import TableImport, Task

_OVER_FOLDS = "; with folds, the plain mean of the folds' values."
METRICS = (
    Metric("pc", "PC", f"PC is Pearson's correlation of predicted and true ratings{_OVER_FOLDS}", low=-1),
    Metric(
        "mae",
        "MAE",
        f"MAE is the mean absolute error{_OVER_FOLDS}",
        higher_is_better=False,
        high=None,
        digits=3,
    ),
    Metric(
        "rmse",
        "RMSE",
        f"RMSE is the root mean squared error{_OVER_FOLDS}",
        higher_is_better=False,
        high=None,
        digits=3,
    ),
    Metric("spearman", "Spearman", f"Spearman's correlation gives ties their mean rank{_OVER_FOLDS}", low=-1),
    Metric("kendall", "Kendall", f"Kendall's correlation is tau-b{_OVER_FOLDS}", low=-1),
)
CORRELATIONS = ("pc", "spearman", "kendall")
RATING_BINS = 20
RESIDUAL_BINS = 40


def _constant(numbers: Floats) -> bool:
    return bool(numbers.min() == numbers.max())


def _estimates(true: Floats, predicted: Floats) -> Estimates:
    errors = {"mae": mae(true, predicted), "rmse": rmse(true, predicted)}
    for side, numbers in (("true ratings", true), ("predictions", predicted)):
        if _constant(numbers):
            undefined = Undefined(f"The {side} are constant, so they have no correlation.")
            return errors | dict.fromkeys(CORRELATIONS, undefined)
    ranks = Ranks.of(true), Ranks.of(predicted)
    return errors | {"pc": pearson(true, predicted), "spearman": spearman(*ranks), "kendall": kendall(*ranks)}


class _Scorer(Scorer):
    @cached_property
    def true(self) -> Floats:
        return self.truth.table["label"].to_numpy()

    @cached_property
    def folds(self) -> dict[Group, Estimates]:
        return {group: self._estimates(group) for group in self.layout.folds.values()}

    def _estimates(self, group: Group) -> Estimates:
        return _estimates(self.true[group.rows], self.values[group.rows])

    def measure(self, group: Group) -> GroupStatistics:
        return GroupStatistics(statistics_of(group, self.folds.get(group) or self._estimates(group)))

    def measure_slice(self, group: Group) -> GroupStatistics:
        signed = {"mean_error": mean(self.values[group.rows] - self.true[group.rows])}
        return GroupStatistics(self.measure(group).statistics | statistics_of(group, signed))

    def overall(self) -> GroupStatistics:
        if not self.folds:
            return super().overall()
        return GroupStatistics({metric.key: self._over_folds(metric.key) for metric in METRICS})

    def _over_folds(self, key: str) -> Statistic | Undefined:
        estimates = []
        for number, group in self.layout.folds.items():
            estimate = self.folds[group][key]
            if isinstance(estimate, Undefined):
                return Undefined(f"Fold {number}: {estimate.reason}")
            estimates.append(estimate)
        return over_folds(self.layout, estimates)

    def series(self) -> dict[str, Series]:
        true, predicted = self.true, self.values
        across, up = edges(true, RATING_BINS), edges(predicted, RATING_BINS)
        cells = np.bincount(binned(true, across) * RATING_BINS + binned(predicted, up))
        column, row = np.divmod(np.flatnonzero(cells), RATING_BINS)
        residuals = predicted - true
        bounds = edges(residuals, RESIDUAL_BINS)
        worst = worst_rows(self.layout.whole, np.abs(residuals))
        return {
            "ratings": table(
                true_low=across[column],
                true_high=across[column + 1],
                predicted_low=up[row],
                predicted_high=up[row + 1],
                trials=cells[cells > 0],
            ),
            "residuals": table(
                low=bounds[:-1],
                high=bounds[1:],
                trials=np.bincount(binned(residuals, bounds), minlength=len(bounds) - 1),
            ),
            "worst": trial_table(self.truth, worst, true=true[worst], predicted=predicted[worst]),
        }


def _rankable(truth: Truth) -> list[str]:
    layout, true = layout_of(truth), truth.table["label"].to_numpy()
    if not layout.whole:
        return []
    varies = not any(_constant(true[group.rows]) for group in layout.folds.values() or [layout.whole])
    return [metric.key for metric in METRICS if varies or metric.key not in CORRELATIONS]


def _lack(rows: pl.DataFrame, whole: pl.DataFrame) -> str | None:
    # Folds of one rating each, such as one subject's age, have no correlation to lose.
    if any(_constant(part["label"].to_numpy()) for part in rows_by_fold(whole).values()):
        return None
    for where, part in rows_by_fold(rows).items():
        if _constant(part["label"].to_numpy()):
            return f"only one rating{where}, and a correlation needs two different ones"
    return None


REGRESSION = Task(
    name="regression",
    metrics=METRICS,
    scorer=_Scorer,
    file_format=RATINGS,
    rankable=_rankable,
    table_import=TableImport("Predict one number for each trial.", cells.ratings),
    lack=_lack,
    has_scale=True,
    allows_missing_folds=True,
)
