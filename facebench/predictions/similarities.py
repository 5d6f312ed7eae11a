"""Files of one score for each pair."""

import numpy as np
import polars as pl

from facebench.datasets.truth import Trials, Truth
from facebench.predictions.alignment import align
from facebench.predictions.choice import Truths, choose_column, equals_labels, headed
from facebench.predictions.format import Options, PredictionFormat, Predictions
from facebench.predictions.plausibility import BACKWARDS, check_direction, check_labels, copy_notes
from facebench.predictions.polarity import HEADINGS, as_similarities, stated_polarity
from facebench.predictions.scores import FAIL_REMEDY, read_scores, require_spread, tie_notes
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


def read(table: Table, trials: Trials, options: Options, truth: Truth | None) -> Predictions:
    rows = align(table, trials, options, remedy=FAIL_REMEDY)
    flags = {
        column: rows.arrange(to_booleans(column.cells).cast(pl.Float32))
        for column in rows.spare
        if truth and column is not rows.given and (rows.given or len(rows.spare) > 1) and column.is_flags
    }
    # A column of 0 and 1 with no heading must be the labels, so it shows a file that is out of order.
    shown = (
        None
        if truth is None
        else [
            column
            for column, theirs in flags.items()
            if not (column.words or column.is_constant)
            or equals_labels(theirs, truth.table["label"].to_numpy())
        ]
    )
    truths = Truths([c for c in rows.spare if c.is_truth and (c.is_flags or not c.is_numeric)], shown)
    fitting = [column for column in rows.spare if column.could_be_scores]
    column = rows.given or choose_column(
        rows.spare, asked=headed(rows.spare, *HEADINGS), fitting=fitting, truths=truths
    )
    polarity = stated_polarity(column.heading, trials, options)
    values = as_similarities(rows.arrange(read_scores(table, column, polarity)), polarity)
    if trials.sealed and not options.may_be_constant:
        require_spread(values)
    labels = {str(other): flags[other] for other in truths.beside(column) if other in flags}
    ties = tie_notes(values, sign=-1 if polarity == "distance" else 1, remedy=FAIL_REMEDY)
    return Predictions(
        values, rows.notes([column]) + ties, rows.keys.by_position, labels, rows.read_as(column, polarity)
    )


def vet(predictions: Predictions, truth: Truth) -> tuple[str, ...]:
    genuine = truth.table["label"].to_numpy()
    check_labels(predictions, genuine)
    check_direction(predictions, truth, genuine)
    return copy_notes(predictions.values, genuine)


SIMILARITIES = PredictionFormat(
    heading="similarity",
    has_polarity=True,
    describe=describe,
    sample=sample,
    read=read,
    vet=vet,
    vetted=(BACKWARDS,),
)
