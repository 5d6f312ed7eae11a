"""Files of one score for each pair."""

import numpy as np
import polars as pl

from facebench.datasets.truth import Trials, Truth
from facebench.predictions.alignment import align
from facebench.predictions.columns import choose_column, labels_beside
from facebench.predictions.format import Options, PredictionFormat, Predictions
from facebench.predictions.plausibility import check_direction, check_labels, thinned
from facebench.predictions.scores import (
    FAIL_REMEDY,
    as_similarities,
    polarity_notes,
    read_numbers,
    stated_polarity,
)
from facebench.tables.cells import to_booleans
from facebench.tables.table import Table


def describe(trials: Trials) -> str:
    keys = "`id` as in trials.csv" + (" (or the pair's two image names)" if "image_a" in trials.table else "")
    return (
        f"A table with one row for each of the {trials.table.height:,} pairs, in any order: {keys}, and "
        f"`similarity` if higher means more alike or `distance` if lower does. {FAIL_REMEDY}"
    )


def sample(trials: Trials) -> pl.DataFrame:
    return trials.table.select("id", similarity=np.random.default_rng(0).random(trials.table.height).round(4))


def read(table: Table, trials: Trials, options: Options) -> Predictions:
    rows = align(table, trials, options, remedy=FAIL_REMEDY)
    numeric = [column for column in rows.spare if column.is_numeric]
    truths = [column for column in rows.spare if column.is_truth or (not column.words and column.is_flags)]
    column = rows.given or choose_column(rows.spare, numeric, truths)
    polarity = stated_polarity([column], trials, options)
    values = as_similarities(rows.arrange(read_numbers(rows.table, column, may_fail=True)), polarity)
    labels = {
        str(other): rows.arrange(to_booleans(other.cells).cast(pl.Float32))
        for other in labels_beside(column, truths)
    }
    notes = rows.notes([column]) + polarity_notes(polarity, options)
    return Predictions(values, notes, rows.keys.by_position, labels, polarity)


def vet(predictions: Predictions, truth: Truth) -> None:
    genuine = truth.table["label"].to_numpy()
    check_labels(predictions, genuine)
    check_direction(predictions, predictions.values[genuine], thinned(predictions.values)[~thinned(genuine)])


SIMILARITIES = PredictionFormat(
    heading="similarity", has_polarity=True, describe=describe, sample=sample, read=read, vet=vet
)
