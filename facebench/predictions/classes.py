"""Files of one predicted class for each trial, or of a probability for each class."""

from dataclasses import replace

import numpy as np
import polars as pl

from facebench.datasets.truth import Trials, Truth
from facebench.predictions.alignment import Alignment, align, unknown_rows
from facebench.predictions.columns import Column, choose_column, labels_beside
from facebench.predictions.format import Answers, Options, PredictionFormat, Predictions
from facebench.predictions.lookup import ABSENT
from facebench.predictions.names import Names
from facebench.predictions.plausibility import check_labels, check_order
from facebench.predictions.scores import are_in_order, columns_by_heading, read_numbers
from facebench.tables.problems import Problem, Rejected, listed
from facebench.tables.table import Table


def describe(trials: Trials) -> str:
    return (
        f"A table with one row for each of the {trials.table.height:,} trials, in any order: "
        f"`id` as in trials.csv, and `class`, one of {listed(trials.brief.classes)}."
    )


def sample(trials: Trials) -> pl.DataFrame:
    classes = np.random.default_rng(0).choice(trials.brief.classes, trials.table.height)
    return trials.table.select("id", pl.Series("class", classes))


def read(table: Table, trials: Trials, options: Options) -> Predictions:
    rows = align(table, trials, options)
    classes = Names(pl.Series(trials.brief.classes))
    truths = [column for column in rows.spare if column.is_truth]
    fitting = [column for column in rows.spare if classes.share(column.sample) > 0.5]
    chances = _probability_columns(rows, classes)
    if chances and not rows.given and all(column in truths + chances for column in fitting):
        places = np.column_stack([read_numbers(rows.table, column) for column in chances]).argmax(axis=1)
        column, notes = chances[0], (*rows.notes(chances), "Took the most probable class of each row.")
    else:
        # A score beside the class is its confidence.
        whole = [column for column in rows.spare if column.is_whole or not column.is_numeric]
        column = rows.given or choose_column(whole or rows.spare, fitting, truths)
        places, notes = classes.find(column.cells), rows.notes([column])
        for problem in unknown_rows(rows.table, [column], places, "class"):
            known = f"{problem.message} The classes are {listed(trials.brief.classes)}."
            raise Rejected(replace(problem, message=known))
    labels = {}
    for other in labels_beside(column, [column for column in truths if column in fitting]):
        theirs = classes.find(other.cells)
        labels[str(other)] = rows.arrange(np.where(theirs == ABSENT, np.nan, theirs))
    return Predictions(rows.arrange(places).astype(np.int64), notes, rows.keys.by_position, labels)


def _probability_columns(rows: Alignment, classes: Names) -> list[Column]:
    numeric = [column for column in rows.spare if column.is_numeric and not column.is_truth]
    if len(numeric) < max(2, len(classes.known)):
        return []
    headed = [column for column in columns_by_heading(numeric, classes) if column]
    if len(headed) == len(classes.known):
        return headed
    is_matrix = len(numeric) == len(classes.known) and not all(column.is_whole for column in numeric)
    return numeric if is_matrix and are_in_order(numeric) else []


def class_places(truth: Truth) -> Answers:
    return truth.table["label"].cast(pl.Enum(truth.brief.classes)).to_physical().cast(pl.Int64).to_numpy()


def vet(predictions: Predictions, truth: Truth) -> None:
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
    chance = np.bincount(answers, minlength=size) @ np.bincount(labels, minlength=size) / len(labels) ** 2
    if chance < 1:
        check_order(
            predictions, (right - chance) / (1 - chance), np.sqrt(chance / (1 - chance) / len(labels))
        )


CLASSES = PredictionFormat(
    heading="class", has_polarity=False, describe=describe, sample=sample, read=read, vet=vet
)
