"""Files of scores for each probe against the gallery: by subject or by image, as a matrix or as long rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from facebench.datasets.truth import Brief, Trials, Truth
from facebench.predictions.alignment import align, ignored_notes, repeated_rows, spare_columns, unknown_rows
from facebench.predictions.classes import class_places
from facebench.predictions.columns import Column, choose_column, columns_of, given_column
from facebench.predictions.format import Answers, Options, PredictionFormat, Predictions
from facebench.predictions.keys import Mismatch, find_keys
from facebench.predictions.lookup import Places
from facebench.predictions.names import Names
from facebench.predictions.plausibility import check_direction
from facebench.predictions.scores import (
    FAIL_REMEDY,
    are_in_order,
    as_similarities,
    columns_by_heading,
    polarity_notes,
    read_numbers,
    stated_polarity,
)
from facebench.tables.problems import Problem, Rejected, counted, listed
from facebench.tables.table import Table

GALLERY_WORDS = {"subject", "gallery", "identity", "person", "candidate", "reference", "clas"}


@dataclass(frozen=True, eq=False)
class Entries:
    """What probes are scored against: the gallery's subjects, or its images."""

    names: Names
    subjects: Places

    def best(self, similarities: Answers) -> Answers:
        """For each subject, the best over its entries."""
        order = np.argsort(self.subjects, kind="stable")
        starts = np.unique(self.subjects[order], return_index=True)[1]
        return np.maximum.reduceat(similarities[:, order], starts, axis=1)


def _kinds_of_entries(brief: Brief) -> list[Entries]:
    subjects = Names(pl.Series(brief.classes))
    kinds = [Entries(subjects, np.arange(len(brief.classes), dtype=np.int32))]
    if brief.gallery:
        images, owners = map(pl.Series, zip(*brief.gallery, strict=True))
        kinds.append(Entries(Names(images, brief.aliases), subjects.find(owners)))
    return kinds


def describe(trials: Trials) -> str:
    return (
        f"A table with one row for each of the {trials.table.height:,} probes, in any order: `id` as in "
        "trials.csv, and a column of scores headed by each gallery subject "
        f"({listed(trials.brief.classes)}) or by each gallery image. Long rows of `id`, `subject` and "
        f"`similarity` or `distance` work too. {FAIL_REMEDY}"
    )


def sample(trials: Trials) -> pl.DataFrame:
    scores = np.random.default_rng(0).random((len(trials.brief.classes), trials.table.height)).round(4)
    matrix = trials.table.select("id", *map(pl.Series, trials.brief.classes, scores))
    # Only long rows have a column whose name can state the polarity.
    return (
        matrix.unpivot(index="id", variable_name="subject", value_name="similarity")
        if trials.sealed
        else matrix
    )


def read(table: Table, trials: Trials, options: Options) -> Predictions:
    kinds = _kinds_of_entries(trials.brief)
    if table.frame.height > trials.table.height:
        columns = columns_of(table)
        if found := _entry_column(columns, kinds):
            return _read_long(table, columns, *found, trials, options)
    return _read_matrix(table, kinds, trials, options)


def _read_matrix(table: Table, kinds: Sequence[Entries], trials: Trials, options: Options) -> Predictions:
    rows = align(table, trials, options, remedy=FAIL_REMEDY)
    numeric = [column for column in rows.spare if column.is_numeric and not column.is_truth]
    # Images come first, since a subject's name can stand within theirs.
    headed = {entries: columns_by_heading(rows.spare, entries.names) for entries in reversed(kinds)}
    entries = max(headed, key=lambda kind: (all(headed[kind]), sum(map(bool, headed[kind]))))
    columns = [column for column in headed[entries] if column]
    is_by_order = not all(headed[entries])
    if is_by_order:
        fitting = [kind for kind in kinds if len(kind.subjects) == len(numeric)]
        if not fitting or not are_in_order(numeric):
            entries = entries if columns else kinds[0]
            missing = [
                name for name, column in zip(entries.names.known, headed[entries], strict=True) if not column
            ]
            remedy = "Head a column with each gallery subject, or with each gallery image."
            raise Rejected(Problem(f"No column for {listed(missing)}. {remedy}"))
        entries, columns = fitting[0], numeric
    # An image's name says nothing of polarity, even with `angle` in its path.
    polarity = stated_polarity(columns if is_by_order or entries is kinds[0] else [], trials, options)
    scores = np.stack([read_numbers(rows.table, column, may_fail=True) for column in columns]).T
    notes = rows.notes(columns) + polarity_notes(polarity, options)
    if is_by_order:
        notes += ("The columns name no subject or image, so they were taken to follow the gallery's order.",)
    values = rows.arrange(entries.best(as_similarities(scores, polarity)))
    return Predictions(values, notes, rows.keys.by_position or is_by_order, polarity=polarity)


def _entry_column(columns: Sequence[Column], kinds: Sequence[Entries]) -> tuple[Column, Entries] | None:
    """The column of long rows that says what each score is against."""
    named = [column for column in columns if column.words & GALLERY_WORDS and not column.is_truth]
    unnamed = [
        column
        for column in columns[1:4]
        if not column.is_truth and (column.is_whole or not column.is_numeric)
    ]
    # A probe's own subject may stand beside the gallery's, so the later column wins a tie.
    options = [(column, entries) for column in reversed(named or unnamed) for entries in reversed(kinds)]
    shares = {(column, entries): entries.names.share(column.sample) for column, entries in options}
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best and shares[best] else None


def _read_long(
    table: Table,
    columns: Sequence[Column],
    against: Column,
    entries: Entries,
    trials: Trials,
    options: Options,
) -> Predictions:
    given = given_column(columns, options.column)
    others = [column for column in columns if column not in (against, given)]
    keys = find_keys(table, others, trials)
    if keys.trials is None or keys.by_position:
        raise Mismatch(
            Problem("Long rows need a column `id` that names each row's probe as trials.csv does.")
        )
    places, width = entries.names.find(against.cells), len(entries.subjects)
    problems = [
        *unknown_rows(table, keys.columns, keys.trials, "id or image"),
        *unknown_rows(table, [against], places, "gallery subject or image"),
    ]
    if problems:
        raise Mismatch(*problems)
    cells = keys.trials.astype(np.int64) * width + places
    counts = np.bincount(cells, minlength=trials.table.height * width)
    if counts.max() > 1:
        raise Mismatch(*repeated_rows(table, [*keys.columns, against], cells))
    if len(missing := np.flatnonzero(counts == 0)):
        ids, names = trials.table["id"], entries.names.known
        first = listed(
            [f"{ids[cell // width]} {names[cell % width]}" for cell in missing[:5].tolist()],
            total=len(missing),
        )
        raise Mismatch(Problem(f"No row for {counted(len(missing), 'comparison')}: {first}. {FAIL_REMEDY}"))

    spare = spare_columns(others, keys, trials)
    numeric = [column for column in spare if column.is_numeric]
    column = given or choose_column(spare, numeric, [column for column in numeric if column.is_truth])
    polarity = stated_polarity([column], trials, options)
    scores = np.empty(len(cells))
    scores[cells] = read_numbers(table, column, may_fail=True)
    notes = table.notes + ignored_notes(spare, [column]) + polarity_notes(polarity, options)
    return Predictions(
        entries.best(as_similarities(scores.reshape(-1, width), polarity)), notes, polarity=polarity
    )


def vet(predictions: Predictions, truth: Truth) -> None:
    is_true = class_places(truth)[:, None] == np.arange(len(truth.brief.classes))
    check_direction(predictions, predictions.values[is_true], predictions.values[~is_true])


GALLERY_SCORES = PredictionFormat(
    heading=None, has_polarity=True, describe=describe, sample=sample, read=read, vet=vet
)
