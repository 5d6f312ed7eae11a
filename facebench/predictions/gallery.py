"""Files of scores for each probe against the gallery: by subject or by image, as a matrix or as long rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from facebench.datasets.truth import Brief, Trials, Truth
from facebench.predictions.alignment import align, ignored_notes, repeated_rows, spare_columns, unknown_rows
from facebench.predictions.blocks import choose_block, find_blocks, unheaded
from facebench.predictions.choice import Truths, choose_column, headed
from facebench.predictions.classes import class_places
from facebench.predictions.columns import Column, columns_of, given_column
from facebench.predictions.format import Answers, Options, PredictionFormat, Predictions
from facebench.predictions.keys import Mismatch, find_keys
from facebench.predictions.lookup import Places
from facebench.predictions.names import Names
from facebench.predictions.plausibility import BACKWARDS, check_direction
from facebench.predictions.polarity import HEADINGS, as_similarities, stated_polarity
from facebench.predictions.read_as import ReadAs
from facebench.predictions.scores import FAIL_REMEDY, read_numbers, read_scores, require_spread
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


def read(table: Table, trials: Trials, options: Options, truth: Truth | None) -> Predictions:
    kinds = _kinds_of_entries(trials.brief)
    columns = columns_of(table) if table.frame.height > trials.table.height else []
    if found := _entry_column(columns, kinds):
        predictions = _read_long(table, columns, *found, trials, options)
    else:
        predictions = _read_matrix(table, kinds, trials, options)
    if trials.sealed and not options.may_be_constant:
        require_spread(predictions.values)
    return predictions


def _read_matrix(table: Table, kinds: Sequence[Entries], trials: Trials, options: Options) -> Predictions:
    rows = align(table, trials, options, remedy=FAIL_REMEDY)
    blocks = {entries: found for entries in kinds if (found := find_blocks(rows.spare, entries.names))}
    if not blocks:
        lacking = [(unheaded(rows.spare, entries.names), len(entries.subjects)) for entries in kinds]
        missing, _ = min(lacking, key=lambda each: len(each[0]) - each[1])
        remedy = "Head a column with each gallery subject, or with each gallery image."
        raise Rejected(Problem(f"No column for {listed(missing)}. {remedy}"))
    # Images come first, since a subject's name can stand within theirs.
    named = [entries for entries, found in blocks.items() if not found[0].by_order]
    entries = named[-1] if named else next(iter(blocks))
    block = choose_block(blocks[entries], rows.given)
    polarity = stated_polarity(block.affix.strip("_ ").removesuffix("-"), trials, options)
    scores = np.stack([read_numbers(table, column, may_fail=True) for column in block.columns]).T
    notes = rows.notes(block.columns)
    if block.by_order:
        notes += ("The columns name no subject or image, so they were taken to follow the gallery's order.",)
    values = rows.arrange(entries.best(as_similarities(scores, polarity)))
    by_position = rows.keys.by_position or block.by_order
    return Predictions(values, notes, by_position, read_as=rows.read_as(None, polarity))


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
    given = given_column(table, columns, options.column)
    others = [column for column in columns if column not in (against, given)]
    keys = find_keys(table, others, trials, in_order=False)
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
    fitting = [column for column in spare if column.could_be_scores]
    truths = Truths([column for column in spare if column.is_truth], None)
    column = given or choose_column(spare, asked=headed(spare, *HEADINGS), fitting=fitting, truths=truths)
    polarity = stated_polarity(column.heading, trials, options)
    scores = np.empty(len(cells))
    scores[cells] = read_scores(table, column, polarity)
    return Predictions(
        entries.best(as_similarities(scores.reshape(-1, width), polarity)),
        table.notes + ignored_notes(spare, [column]),
        read_as=ReadAs(column.key, keys.matched_by, polarity),
    )


def vet(predictions: Predictions, truth: Truth) -> tuple[str, ...]:
    check_direction(predictions, truth, class_places(truth)[:, None] == np.arange(len(truth.brief.classes)))
    return ()


GALLERY_SCORES = PredictionFormat(
    heading=None,
    has_polarity=True,
    describe=describe,
    sample=sample,
    read=read,
    vet=vet,
    vetted=(BACKWARDS,),
)
