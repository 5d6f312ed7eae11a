"""A file's rows in the order of the trials, once it is sure that each trial has exactly one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.batches import in_batches
from facebench.datasets.truth import Trials
from facebench.predictions.choice import FEATURES
from facebench.predictions.columns import Column, columns_of, given_column
from facebench.predictions.format import Answers, Options
from facebench.predictions.keys import Keys, Mismatch, find_keys, fold_numbers
from facebench.predictions.lookup import ABSENT, Places
from facebench.predictions.pair_lists import with_image_names
from facebench.predictions.read_as import Polarity, ReadAs
from facebench.tables.grid import without_surplus_header
from facebench.tables.problems import Problem, Rejected, counted, listed, looks_like_features, quoted
from facebench.tables.table import Table


@dataclass(frozen=True, eq=False)
class Alignment:
    table: Table
    keys: Keys
    trials: int
    # The column that the submitter names.
    given: Column | None
    # The columns that neither name trials nor repeat trials.csv.
    spare: Sequence[Column]

    def arrange(self, values: Answers | pl.Series) -> Answers:
        """From the order of the file to that of the trials. A trial with no row gets NaN."""
        if (places := self.keys.trials) is None:
            return np.asarray(values)
        arranged = np.empty((self.trials, *values.shape[1:]))
        if len(values) < self.trials:
            arranged.fill(np.nan)

        def put(batch: slice) -> None:
            arranged[places[batch].astype(np.intp)] = values[batch]

        in_batches(len(values), put)
        arranged[list(self.keys.copies)] = arranged[list(self.keys.copies.values())]
        return arranged

    def read_as(self, column: Column | None, polarity: Polarity | None = None) -> ReadAs:
        return ReadAs(column.key if column else None, self.keys.matched_by, polarity)

    def notes(self, used: Sequence[Column]) -> tuple[str, ...]:
        notes = list(self.table.notes)
        if self.keys.copies:
            repeats = counted(len(self.keys.copies), "trial")
            notes.append(f"Gave {repeats} with no row the answer of another trial with the same images.")
        return (*notes, *ignored_notes(self.spare, used))


def prepared(table: Table, trials: Trials) -> Table:
    """The table as far as the trials tell its layout. Its columns are those that a user can name."""
    if "image_a" in trials.table:
        table = with_image_names(table)
    return without_surplus_header(table, trials.table.height)


def align(
    table: Table, trials: Trials, options: Options, *, remedy: str = "", whole_folds: bool = False
) -> Alignment:
    """With `whole_folds`, the file may leave out folds. `remedy` is said of trials that have no row."""
    columns = columns_of(table)
    given = given_column(table, columns, options.column)
    keys = find_keys(
        table, [column for column in columns if column is not given], trials, in_order=options.in_order
    )
    if keys.by_position and table.unordered:
        raise Rejected(
            Problem(
                f"The rows have no ids, and nothing tells the order of the files {listed(table.unordered)}. "
                "Give each row its id, or join the files in the order of trials.csv."
            )
        )
    if keys.trials is None:
        _check_count(table, trials)
    else:
        _check_cover(table, keys, keys.trials, trials, remedy, whole_folds=whole_folds)
    _check_folds(table, keys, fold_numbers(columns), trials)
    return Alignment(table, keys, trials.table.height, given, spare_columns(columns, keys, trials))


def spare_columns(columns: Sequence[Column], keys: Keys, trials: Trials) -> list[Column]:
    issued = {*trials.table.columns, "fold"}
    rest = [column for column in columns if column not in keys.columns and column.name not in issued]
    if len(rest) < 2:
        return rest
    return [column for column in rest if not column.is_index] or rest


def ignored_notes(spare: Sequence[Column], used: Sequence[Column]) -> tuple[str, ...]:
    taken = set(used)
    ignored = [column for column in spare if column not in taken]
    return (f"Ignored {counted(len(ignored), 'column')}: {listed(ignored)}.",) if ignored else ()


def unknown_rows(table: Table, columns: Sequence[Column], places: Places, noun: str) -> Iterator[Problem]:
    """`noun` says what the columns should name."""
    rows = np.flatnonzero(places == ABSENT)
    if len(rows):
        names = listed(_names(columns, rows), total=len(rows))
        yield table.problem(
            int(rows[0]), f"Unknown {noun} in {counted(len(rows), 'row')}: {names}. Correct or remove them."
        )


def repeated_rows(
    table: Table, columns: Sequence[Column], places: npt.NDArray[np.integer]
) -> Iterator[Problem]:
    rows = np.flatnonzero(~pl.Series(places).is_first_distinct().to_numpy() & (places >= 0))
    if len(rows):
        names = listed(_names(columns, rows), total=len(rows))
        yield table.problem(
            int(rows[0]), f"Repeated in {counted(len(rows), 'row')}: {names}. Keep one row for each."
        )


def _names(columns: Sequence[Column], rows: npt.NDArray[np.intp]) -> list[str]:
    cells = [[column.cells[int(row)] for column in columns] for row in rows[:5]]
    return [" ".join("(empty)" if cell is None else str(cell) for cell in row) for row in cells]


def _check_count(table: Table, trials: Trials) -> None:
    if table.frame.height != trials.table.height:
        if table.frame.width >= FEATURES and not (trials.brief.classes or any(table.headings)):
            is_across = table.frame.width == trials.table.height
            raise Rejected(Problem(looks_like_features(table.frame.shape[not is_across])))
        raise Mismatch(
            Problem(
                f"The file has {counted(table.frame.height, 'row')} and no ids, but there are "
                f"{counted(trials.table.height, 'trial')}. Give one row for each, with its id from "
                "trials.csv."
            )
        )


def _check_cover(
    table: Table, keys: Keys, places: Places, trials: Trials, remedy: str, *, whole_folds: bool
) -> None:
    # The last place takes the unknown rows.
    seen = np.zeros(trials.table.height + 1, bool)

    def mark(batch: slice) -> None:
        seen[places[batch].astype(np.intp)] = True

    in_batches(len(places), mark)
    problems = list(unknown_rows(table, keys.columns, places, "id or image")) if seen[ABSENT] else []
    if np.count_nonzero(seen[:-1]) < (np.count_nonzero(places != ABSENT) if problems else len(places)):
        problems += repeated_rows(table, keys.columns, places)
    seen[list(keys.copies)] = True
    missing = ~seen[:-1]
    if whole_folds and "fold" in trials.table and missing.any() and not missing.all():
        folds = trials.table["fold"].to_numpy()
        missing &= np.isin(folds, folds[~missing])
    if missing.any():
        rows = np.flatnonzero(missing)
        ids = listed(trials.table["id"].gather(rows[:5]).to_list(), total=len(rows))
        problems.append(
            Problem(f"No row for {counted(len(rows), 'trial')}: {ids}. Add a row for each. {remedy}".strip())
        )
    if problems:
        raise Mismatch(*problems)


def _check_folds(table: Table, keys: Keys, theirs: pl.Series | None, trials: Trials) -> None:
    if theirs is None or "fold" not in trials.table:
        return
    folds = trials.table["fold"].cast(pl.Int64)
    ours = folds if keys.trials is None else folds.gather(keys.trials)
    # A row that stands for several trials has no one fold.
    shared = np.isin(np.arange(len(ours)) if keys.trials is None else keys.trials, list(keys.copies.values()))
    # Programs count folds from 0 where papers count from 1.
    wrong = min((((theirs + shift) != ours) & pl.Series(~shared) for shift in (0, 1, -1)), key=pl.Series.sum)
    if wrong.any():
        row = wrong.arg_true()[0]
        raise Mismatch(
            table.problem(
                row,
                f"This row has fold {quoted(theirs[row])} where trials.csv has {ours[row]}, and the folds "
                f"differ in {counted(int(wrong.sum()), 'row')}. The file is in another order or for another "
                "protocol.",
            )
        )
