"""Scoring sees distances negated, as similarities. Readers get them back as their file gave them."""

from dataclasses import replace
from typing import Any

from facebench.scoring.result import MetricValues, Result, Series

MEAN_SIMILARITY, MEAN_DISTANCE = "mean_genuine", "mean_genuine_distance"
# For each series that holds scores: a column to add, and the column that it is the negative of.
_COLUMNS = {
    "worst": {"distance": "score"},
    "thresholds": {"distance": "threshold"},
    "far_thresholds": {"distance": "threshold"},
    "scores": {"distance_low": "high", "distance_high": "low"},
}


def with_distances(result: Result) -> Result:
    """For a file of distances: beside every score, threshold and mean score, the same as a distance."""
    return replace(
        result,
        metrics=_with_mean(result.metrics),
        folds=tuple(replace(fold, metrics=_with_mean(fold.metrics)) for fold in result.folds),
        slices=tuple(replace(part, metrics=_with_mean(part.metrics)) for part in result.slices),
        series={name: _with_columns(name, series) for name, series in result.series.items()},
    )


def as_given(series: Series, column: str) -> list[Any]:
    """A column of scores or thresholds, in the file's own units."""
    return series.get("distance", series.get(column, []))


def _negated(score: float | None) -> float | None:
    return None if score is None else 0.0 - score


def _with_mean(values: MetricValues) -> MetricValues:
    if not (mean := values.get(MEAN_SIMILARITY)):
        return values
    ci = mean.ci and (0.0 - mean.ci[1], 0.0 - mean.ci[0])
    return {**values, MEAN_DISTANCE: replace(mean, value=_negated(mean.value), ci=ci)}


def _with_columns(name: str, series: Series) -> Series:
    added = {new: old for new, old in _COLUMNS.get(name, {}).items() if old in series}
    return {**series, **{new: list(map(_negated, series[old])) for new, old in added.items()}}
