"""Files of one predicted rating for each image."""

import numpy as np
import polars as pl

from facebench.datasets.truth import Trials, Truth
from facebench.predictions.alignment import align
from facebench.predictions.columns import choose_column, labels_beside
from facebench.predictions.format import Options, PredictionFormat, Predictions
from facebench.predictions.plausibility import check_correlation, check_labels
from facebench.predictions.scores import read_numbers
from facebench.tables.cells import to_numbers
from facebench.tables.problems import Problem, Rejected, counted
from facebench.tables.table import Table

# A copy of the labels may be rounded to one decimal.
ROUNDING = 0.051


def describe(trials: Trials) -> str:
    scale = ", from {:g} to {:g}".format(*trials.brief.scale) if trials.brief.scale else ""
    return (
        f"A table with one row for each of the {trials.table.height:,} trials, in any order: "
        f"`id` as in trials.csv, and `score`, the predicted value{scale}."
    )


def sample(trials: Trials) -> pl.DataFrame:
    low, high = trials.brief.scale or (0, 1)
    scores = np.random.default_rng(0).uniform(low, high, trials.table.height)
    return trials.table.select("id", score=scores.round(4))


def read(table: Table, trials: Trials, options: Options) -> Predictions:
    rows = align(table, trials, options, whole_folds=not trials.sealed)
    numeric = [column for column in rows.spare if column.is_numeric]
    truths = [column for column in numeric if column.is_truth]
    column = rows.given or choose_column(rows.spare, numeric, truths)
    values = rows.arrange(read_numbers(rows.table, column))
    notes = rows.notes([column])
    if trials.sealed and trials.brief.scale:
        # Unbounded values would let a few decimals of RMSE spell out the labels.
        low, high = trials.brief.scale
        if outside := int(np.count_nonzero((values < low) | (values > high))):
            notes += (f"Clipped {counted(outside, 'prediction')} to the scale of {low:g} to {high:g}.",)
            values = values.clip(low, high)
    labels = {str(c): rows.arrange(to_numbers(c.cells)) for c in labels_beside(column, truths)}
    return Predictions(values, notes, rows.keys.by_position, labels)


def vet(predictions: Predictions, truth: Truth) -> None:
    labels = truth.table["label"].to_numpy()
    check_labels(predictions, labels, tolerance=ROUNDING)
    values = predictions.values[~np.isnan(predictions.values)]
    low, high = truth.brief.scale or (labels.min(), labels.max())
    margin = (high - low) / 20
    is_outside = np.mean((values < low - margin) | (values > high + margin)) > 0.5
    is_unit = values.min() >= 0 and values.max() <= 1 and np.mean(np.abs(labels) > 1) > 0.9
    if is_outside or is_unit:
        raise Rejected(
            Problem(
                f"The predictions are on another scale: they run from {values.min():.3g} to "
                f"{values.max():.3g}, and the labels from {low:.3g} to {high:.3g}. Convert them to the "
                "labels' scale."
            )
        )
    check_correlation(predictions, predictions.values, labels)


RATINGS = PredictionFormat(
    heading="score", has_polarity=False, describe=describe, sample=sample, read=read, vet=vet
)
