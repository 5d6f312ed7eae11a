"""Files of one predicted distribution of ratings for each image."""

import numpy as np
import polars as pl

from facebench.datasets.truth import Trials, Truth
from facebench.predictions.alignment import align
from facebench.predictions.blocks import choose_block, find_blocks
from facebench.predictions.choice import equals_labels
from facebench.predictions.format import Options, PredictionFormat, Predictions
from facebench.predictions.names import Names
from facebench.predictions.plausibility import check_correlation
from facebench.predictions.scores import read_numbers
from facebench.tables.cells import to_numbers
from facebench.tables.problems import Problem, Rejected, counted, listed
from facebench.tables.table import Table

# Each share may be rounded to two decimals.
ROUNDING = 0.00501


def describe(trials: Trials) -> str:
    return (
        f"A table with one row for each of the {trials.table.height:,} trials, in any order: `id` as in "
        f"trials.csv, and a column for each rating ({listed(trials.brief.classes)}) with its predicted "
        "share. A row's shares sum to 1."
    )


def sample(trials: Trials) -> pl.DataFrame:
    shares = np.random.default_rng(0).dirichlet(np.ones(len(trials.brief.classes)), trials.table.height)
    return trials.table.select("id", *map(pl.Series, trials.brief.classes, shares.round(6).T))


def read(table: Table, trials: Trials, options: Options, truth: Truth | None) -> Predictions:
    rows = align(table, trials, options)
    bins = trials.brief.classes
    blocks = find_blocks(rows.spare, Names(pl.Series(bins)))
    if not blocks:
        found = listed([column for column in rows.spare if column.is_numeric]) or "none"
        message = (
            f"The file needs a column of numbers for each rating, headed {listed(bins)}. It has {found}."
        )
        raise Rejected(Problem(message))
    shown = [
        block
        for block in blocks
        if truth
        and len(blocks) > 1
        and equals_labels(
            rows.arrange(np.column_stack([to_numbers(column.cells) for column in block.columns])),
            truth.table["label"].to_numpy(),
            ROUNDING,
        )
    ]
    columns = choose_block(blocks, rows.given, shown=shown).columns
    shares = np.column_stack([read_numbers(rows.table, column) for column in columns])
    sums = shares.sum(axis=1)
    wrong = np.flatnonzero((shares < 0).any(axis=1) | (np.abs(sums - 1) > min(ROUNDING * len(bins), 0.1)))
    if len(wrong):
        raise Rejected(
            rows.table.problem(
                int(wrong[0]),
                f"Shares must be at least 0 and sum to 1; these sum to {sums[wrong[0]]:.4g}, the least being "
                f"{shares[wrong[0]].min():.4g}. The shares are wrong in {counted(len(wrong), 'row')}. "
                "Convert logits, counts or percentages to shares.",
            )
        )
    notes = rows.notes(columns)
    if np.abs(sums - 1).max() > 1e-4:
        notes += ("Divided each row by its sum, which rounding had moved off 1.",)
    return Predictions(
        rows.arrange(shares / sums[:, None]), notes, rows.keys.by_position, read_as=rows.read_as(None)
    )


def vet(predictions: Predictions, truth: Truth) -> tuple[str, ...]:
    ratings = np.arange(len(truth.brief.classes))
    check_correlation(
        predictions, truth, predictions.values @ ratings, truth.table["label"].to_numpy() @ ratings
    )
    return ()


DISTRIBUTIONS = PredictionFormat(
    heading=None, has_polarity=False, describe=describe, sample=sample, read=read, vet=vet
)
