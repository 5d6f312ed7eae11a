"""Which trial each row of a file is about: by id, by images, by row number, or by its place."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from facebench.datasets.truth import Trials
from facebench.predictions.columns import Column
from facebench.predictions.images import Images
from facebench.predictions.lookup import ABSENT, Places
from facebench.predictions.names import EXTENSION, Names
from facebench.tables.cells import to_integers
from facebench.tables.problems import Problem, Rejected, counted, listed, quoted
from facebench.tables.table import Table

# Only so many columns are tried as names, since each costs a look-up.
MOST_KEY_COLUMNS = 12


class Mismatch(Rejected):
    """The file's rows are not this protocol's trials."""


@dataclass(frozen=True, eq=False)
class Keys:
    # Each row's trial. None where the rows stand in the order of the trials.
    trials: Places | None
    columns: Sequence[Column] = ()
    by_position: bool = False
    # Trials with no row of their own, and the trial with the same images whose answer they take.
    copies: dict[int, int] = field(default_factory=dict)


_indexes: WeakKeyDictionary[Trials, tuple[Names, Images]] = WeakKeyDictionary()


def find_keys(table: Table, columns: Sequence[Column], trials: Trials) -> Keys:
    """`columns` are those that may name trials."""
    if trials not in _indexes:
        _indexes[trials] = Names(trials.table["id"], trials.brief.aliases), Images(trials)
    ids, images = _indexes[trials]
    if table.frame.width == 1:
        return Keys(None, by_position=True)
    usable = [column for column in columns if column.name not in ("fold", "role")]
    texts = [column for column in usable if column.is_text][:MOST_KEY_COLUMNS]
    numbers = [
        column for column in usable if column.is_numeric and not column.is_answer and not column.is_truth
    ]
    named = [column for column in numbers if column.is_named_id]

    keys = _by_id(table, [column for column in texts + named if column.name not in images.columns], ids)
    sides = _image_columns(columns, texts, [] if keys else numbers[:MOST_KEY_COLUMNS], images)
    if keys and sides:
        return _confirmed_by_images(table, keys, sides, images)
    if sides:
        found, copies = images.find(_frame(sides), fold_numbers(columns))
        return Keys(found, sides, copies=copies)
    if keys:
        return keys
    # In a matrix, whole numbers further right are scores.
    front = columns[:1] if len(columns) > 4 else columns
    serials = [c for c in numbers if c.is_named_id or (c in front and c.is_whole and c.is_varied)]
    return _by_number(table, texts, serials, ids)


def fold_numbers(columns: Sequence[Column]) -> pl.Series | None:
    """The file's own `fold` column, which may read `3` or `fold3`."""
    for column in columns:
        if column.name == "fold":
            is_text = column.cells.dtype == pl.String and not column.is_numeric
            return to_integers(column.cells.str.extract(r"(\d+)") if is_text else column.cells)
    return None


def _frame(columns: Sequence[Column]) -> pl.DataFrame:
    return pl.DataFrame([column.cells for column in columns])


def _by_id(table: Table, candidates: Sequence[Column], ids: Names) -> Keys | None:
    candidates = [column for column in candidates if ids.are_numerals or not _counts_rows(column)]
    for column in candidates:
        if column.name == "id" and ids.share(column.sample):
            return Keys(ids.find(column.cells), [column])
    shares = {column: ids.share(column.sample) for column in candidates if column.name != "id"}
    best = max(shares, key=shares.__getitem__, default=None)
    if best is None or not shares[best]:
        return None
    found = ids.find(best.cells)
    rivals = [column for column, share in shares.items() if share > 0.5 and column is not best]
    for rival in rivals:
        if len(rows := np.flatnonzero(ids.find(rival.cells) != found)):
            message = f"The columns {quoted(best)} and {quoted(rival)} name different trials. Keep only one."
            raise Mismatch(table.problem(int(rows[0]), message))
    return Keys(found, [best, *rivals])


def _image_columns(
    columns: Sequence[Column], texts: Sequence[Column], numbers: Sequence[Column], images: Images
) -> Sequence[Column]:
    issued = [column for name in images.columns for column in columns if column.name == name]
    if len(issued) == len(images.columns):
        return issued
    candidates = [column for column in texts if column.name != "id" and images.names.share(column.sample)]
    if candidates:
        # Where only one side is known, the other is worth a message of its own.
        candidates += [
            column
            for column in texts
            if column not in candidates and column.sample.cast(pl.String).str.contains(EXTENSION).all()
        ]
    elif numbers and images.names.are_numerals:
        candidates = [
            column
            for column in numbers
            if column.is_whole and (len(images.columns) == 2 or column.is_named_id)
        ]
    shares = {
        sides: images.share(pl.DataFrame([column.sample for column in sides]))
        for sides in combinations(candidates, len(images.columns))
    }
    best = max(shares, key=shares.__getitem__, default=())
    return best if best and (shares[best] > 0.5 or not best[0].is_numeric) else ()


def _confirmed_by_images(table: Table, keys: Keys, sides: Sequence[Column], images: Images) -> Keys:
    """Lists that differ only in their images, as QLFW's do, have the same ids."""
    assert keys.trials is not None
    rows = np.flatnonzero(images.disagree(_frame(sides), keys.trials.clip(0)) & (keys.trials != ABSENT))
    if len(rows):
        row = int(rows[0])
        raise Mismatch(
            table.problem(
                row,
                f"Trial {quoted(keys.columns[0].cells[row])} has "
                f"{listed(images.table.row(keys.trials[row]))} in trials.csv, not "
                f"{listed(_frame(sides).row(row))}. The images differ in {counted(len(rows), 'row')}. Use "
                "this protocol's own trials.csv.",
            )
        )
    return replace(keys, columns=[*keys.columns, *sides])


def _by_number(table: Table, texts: Sequence[Column], serials: Sequence[Column], ids: Names) -> Keys:
    """No name is known. A file falls back on its order only if it has none that is unknown, either."""
    strange = [column for column in texts if column.is_varied and not column.is_truth]
    strange += [column for column in serials if not ids.are_numerals and not _counts_rows(column)]
    if strange:
        return Keys(ids.find(strange[0].cells), strange[:2] if strange[0] in texts else strange[:1])
    if not serials:
        return Keys(None, by_position=True)
    if ids.are_numerals:
        known = [column for column in serials if ids.share(column.sample) == 1]
        return _by_id(table, known, ids) or Keys(ids.find(serials[-1].cells), serials[-1:])

    orders = [numbers - numbers.min() for numbers in (to_integers(column.cells) for column in serials)]
    if any(not order.equals(orders[0]) for order in orders):
        raise Mismatch(Problem(f"The columns {listed(serials)} number the rows differently. Keep only one."))
    if len(orders[0]) != len(ids.known) or orders[0].max() != len(ids.known) - 1:
        return Keys(None, serials, by_position=True)
    return Keys(orders[0].to_numpy().astype(np.int32), serials, by_position=True)


def _counts_rows(column: Column) -> bool:
    """Whether it holds each row number once, from 0 or 1; or counts up, starting again with each fold."""
    if not column.is_whole or (numbers := to_integers(column.cells)).has_nulls():
        return False
    values = numbers.to_numpy()
    first = values.min()
    if first not in (0, 1):
        return False
    if values.max() == first + len(values) - 1:
        return bool(np.bincount(values).max() == 1)
    return bool(values[0] == first and np.all((np.diff(values) == 1) | (values[1:] == first)))
