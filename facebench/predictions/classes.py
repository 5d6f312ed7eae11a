"""Files of one predicted class for each trial, or of a probability for each class."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from facebench.datasets.truth import Trials, Truth
from facebench.predictions.alignment import Alignment, align, unknown_rows
from facebench.predictions.blocks import Block, find_blocks
from facebench.predictions.choice import Truths, choose_column, equals_labels, headed
from facebench.predictions.columns import Column
from facebench.predictions.format import Answers, Options, PredictionFormat, Predictions
from facebench.predictions.lookup import ABSENT
from facebench.predictions.names import Names
from facebench.predictions.plausibility import UNKNOWN, Rows, check_labels, check_order
from facebench.predictions.scores import read_numbers
from facebench.tables.problems import Problem, Rejected, listed
from facebench.tables.table import Table

# Headings of columns in which the lowest value would be the best.
LOSSES = re.compile(r"dist|angle|loss|cost|error|nll|neg|rank")


def describe(trials: Trials) -> str:
    return (
        f"A table with one row for each of the {trials.table.height:,} trials, in any order: "
        f"`id` as in trials.csv, and `class`, one of {listed(trials.brief.classes)}."
    )


def sample(trials: Trials) -> pl.DataFrame:
    classes = np.random.default_rng(0).choice(trials.brief.classes, trials.table.height)
    return trials.table.select("id", pl.Series("class", classes))


def read(table: Table, trials: Trials, options: Options, truth: Truth | None) -> Predictions:
    rows = align(table, trials, options)
    classes = Names(pl.Series(trials.brief.classes))
    # Each block stands among the columns as its first.
    blocks = {
        block.columns[0]: block
        for block in find_blocks(rows.spare, classes)
        if not (
            block.by_order and any(column.is_whole and not column.is_constant for column in block.columns)
        )
    }
    members = {column: block for block in blocks.values() for column in block.columns}
    single = [column for column in rows.spare if column not in members]
    places = {column: classes.find(column.cells) for column in single if classes.share(column.sample)}
    said = {column: rows.arrange(np.where(each == ABSENT, np.nan, each)) for column, each in places.items()}
    shown = (
        None
        if truth is None
        else [
            column
            for column in said
            if ABSENT not in places[column] and equals_labels(said[column], class_places(truth))
        ]
    )
    truths = Truths([column for column in single if column.is_truth], shown)
    # A score beside the class is its confidence, but a whole number or a verdict may be a class's code.
    codes = [c for c in single if c.could_be_scores and (c.is_whole or c.is_flags)]
    predicted = [each for column, each in places.items() if column not in truths]
    rival_blocks = [
        first
        for first, block in blocks.items()
        if not (predicted and any(np.array_equal(_most_probable(rows, block), each) for each in predicted))
    ]
    column = rows.given or choose_column(
        [*single, *rival_blocks],
        asked=headed(single, "class"),
        fitting=[*places, *codes, *rival_blocks],
        truths=truths,
        blocks=rival_blocks,
    )
    labels = {str(other): said[other] for other in truths.beside(column) if other in said}
    if block := members.get(column):
        return replace(_read_block(rows, block, trials, options), labels=labels)
    values = rows.arrange(_read_column(rows, column, classes)).astype(np.int64)
    return Predictions(values, rows.notes([column]), rows.keys.by_position, labels, rows.read_as(column))


def _read_column(rows: Alignment, column: Column, classes: Names) -> Answers:
    places = classes.find(column.cells)
    for problem in unknown_rows(rows.table, [column], places, "class"):
        known = f"The classes are {listed(classes.known.to_list())}."
        if column.is_numeric and not column.is_whole:
            known += " Probabilities need a column for each class, headed by its name."
        raise Rejected(replace(problem, message=f"{problem.message} {known}"))
    return places


def _most_probable(rows: Alignment, block: Block) -> Answers:
    places: Answers = np.column_stack([read_numbers(rows.table, each) for each in block.columns]).argmax(
        axis=1
    )
    return places


def _read_block(rows: Alignment, block: Block, trials: Trials, options: Options) -> Predictions:
    if options.polarity == "distance" or LOSSES.search(block.affix):
        cause = "A column for each class must hold probabilities, of which the highest counts, not distances."
        raise Rejected(Problem(f"{cause} Give each row's class under the heading `class`."))
    notes = (*rows.notes(block.columns), "Took the most probable class of each row.")
    if block.by_order:
        notes += (f"The columns name no class, so they were taken to be {listed(trials.brief.classes)}.",)
    by_position = rows.keys.by_position or (block.by_order and not trials.brief.ordered)
    values = rows.arrange(_most_probable(rows, block)).astype(np.int64)
    return Predictions(values, notes, by_position, read_as=rows.read_as(None))


def class_places(truth: Truth) -> Answers:
    """ABSENT for a label that is none of the classes."""
    labels = truth.table["label"].cast(pl.Enum(truth.brief.classes), strict=False)
    return labels.to_physical().cast(pl.Int64).fill_null(ABSENT).to_numpy()


def vet(predictions: Predictions, truth: Truth) -> tuple[str, ...]:
    labels, answers, size = class_places(truth), predictions.values, len(truth.brief.classes)
    check_labels(predictions, labels)
    right = np.mean(answers == labels)
    # Classes counted from 0 pass for classes counted from 1 as long as the lowest is never predicted.
    is_numbered = truth.brief.classes == tuple(str(number) for number in range(1, size + 1))
    is_lower = answers.max() < size - 1 and np.mean(answers + 1 == labels) > max(0.4, 2 * right)
    if is_numbered and is_lower and len(labels) >= 100 and np.ptp(answers):
        raise Rejected(
            Problem("The classes seem to be counted from 0, but here they start at 1. Add 1 to each.")
        )

    def gain_of(rows: Rows) -> tuple[float, float]:
        """Cohen's kappa."""
        ours, theirs = labels[rows], answers[rows]
        chance = np.bincount(theirs, minlength=size) @ np.bincount(ours, minlength=size) / len(ours) ** 2
        if chance == 1 or np.ptp(ours) == 0:
            return UNKNOWN
        return (np.mean(theirs == ours) - chance) / (1 - chance), np.sqrt(chance / (1 - chance) / len(ours))

    check_order(predictions, truth, gain_of)
    return ()


CLASSES = PredictionFormat(
    heading="class",
    has_polarity=False,
    describe=describe,
    sample=sample,
    read=read,
    vet=vet,
    vetted=("the classes are numbered as the labels are",),
)
