"""Files of one predicted rating for each image."""

import numpy as np
import polars as pl

from facebench.datasets.truth import Trials, Truth
from facebench.predictions.alignment import align
from facebench.predictions.choice import FEATURES, Truths, choose_column, equals_labels, headed
from facebench.predictions.format import Answers, Options, PredictionFormat, Predictions
from facebench.predictions.plausibility import check_correlation, check_labels, copy_notes
from facebench.predictions.scores import read_numbers, require_spread, tie_notes
from facebench.tables.cells import to_numbers
from facebench.tables.problems import Problem, Rejected, counted, quoted
from facebench.tables.table import Table

# A copy of the labels may be rounded to one decimal.
ROUNDING = 0.051
# On a scale that reaches this far, predictions that all lie in 0 to 1 were normalised.
WIDE_SCALE = 5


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


def read(table: Table, trials: Trials, options: Options, truth: Truth | None) -> Predictions:
    rows = align(table, trials, options, whole_folds=not trials.sealed)
    numeric = [column for column in rows.spare if column.is_numeric]
    others = {
        c: rows.arrange(to_numbers(c.cells)) for c in numeric if truth and 1 < len(rows.spare) < FEATURES
    }
    shown = (
        None if truth is None else [column for column, theirs in others.items() if _is_copy(theirs, truth)]
    )
    truths = Truths([column for column in rows.spare if column.is_truth], shown)
    fitting = [column for column in rows.spare if column.could_be_scores]
    column = rows.given or choose_column(
        rows.spare, asked=headed(rows.spare, "score"), fitting=fitting, truths=truths
    )
    values = rows.arrange(read_numbers(table, column))
    notes = rows.notes([column]) + tie_notes(values)
    if trials.sealed and trials.brief.scale:
        low, high = trials.brief.scale
        _check_scale(values, low, high, is_wide=max(-low, high) >= WIDE_SCALE)
        # Unbounded values would let a few decimals of RMSE spell out the labels.
        if outside := int(np.count_nonzero((values < low) | (values > high))):
            notes += (f"Clipped {counted(outside, 'prediction')} to the scale of {low:g} to {high:g}.",)
            values = values.clip(low, high)
    if trials.sealed and not options.may_be_constant:
        require_spread(values)
    labels = {str(other): others[other] for other in truths.beside(column) if other in others}
    return Predictions(values, notes, rows.keys.by_position, labels, rows.read_as(column))


def _is_copy(theirs: Answers, truth: Truth) -> bool:
    """Whether a column holds the labels, rounded or, where they are too varied for chance, in any order."""
    labels = truth.table["label"].to_numpy()
    if equals_labels(theirs, labels, min(ROUNDING, float(labels.std()) / 5)):
        return True
    return len(np.unique(labels)) >= 20 and np.allclose(np.sort(theirs), np.sort(labels), rtol=0, atol=1e-5)


def _check_scale(values: Answers, low: float, high: float, *, is_wide: bool) -> None:
    margin = (high - low) / 20
    is_outside = np.mean((values < low - margin) | (values > high + margin)) > 0.5
    if is_outside or (is_wide and values.min() >= 0 and values.max() <= 1):
        raise Rejected(
            Problem(
                f"The predictions are on another scale: they run from {values.min():.3g} to "
                f"{values.max():.3g}, and the labels from {low:.3g} to {high:.3g}. Convert them to the "
                "labels' scale."
            )
        )


def vet(predictions: Predictions, truth: Truth) -> tuple[str, ...]:
    labels, values = truth.table["label"].to_numpy(), predictions.values
    check_labels(predictions, labels, tolerance=ROUNDING)
    low, high = truth.brief.scale or (labels.min(), labels.max())
    _check_scale(values[~np.isnan(values)], low, high, is_wide=bool(np.mean(np.abs(labels) > 1) > 0.9))
    check_correlation(predictions, truth, values, labels)
    beyond = np.nan_to_num(np.maximum(low - values, values - high))
    if far := int(np.count_nonzero(beyond > (high - low) / 2)):
        worst = int(beyond.argmax())
        return (
            f"Far outside the scale of {low:.3g} to {high:.3g}: {counted(far, 'prediction')}, such as "
            f"{values[worst]:.3g} for {quoted(truth.table['id'][worst])}. One is enough to move PC.",
        )
    return copy_notes(values, labels)


RATINGS = PredictionFormat(
    heading="score",
    has_polarity=False,
    describe=describe,
    sample=sample,
    read=read,
    vet=vet,
    vetted=("the predictions are on the labels' scale",),
)
