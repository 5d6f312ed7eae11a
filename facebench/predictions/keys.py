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
from facebench.predictions.read_as import MatchedBy
from facebench.tables.cells import to_integers
from facebench.tables.problems import Problem, Question, Rejected, Unclear, counted, listed, quoted
from facebench.tables.table import Table

# Only so many columns are tried as names, since each costs a look-up.
MOST_KEY_COLUMNS = 12
IN_ORDER = Question("in_order", ("true",))


class Mismatch(Rejected):
    """The file's rows are not this protocol's trials."""


@dataclass(frozen=True, eq=False)
class Keys:
    # Each row's trial. None where the rows stand in the order of the trials.
    trials: Places | None
    columns: Sequence[Column] = ()
    matched_by: MatchedBy = "id"
    # Trials with no row of their own, and the trial with the same images whose answer they take.
    copies: dict[int, int] = field(default_factory=dict)

    @property
    def by_position(self) -> bool:
        return self.matched_by in ("row_number", "order")


_indexes: WeakKeyDictionary[Trials, tuple[Names, Images]] = WeakKeyDictionary()


def find_keys(table: Table, columns: Sequence[Column], trials: Trials, *, in_order: bool) -> Keys:
    """`columns` are those that may name trials. With `in_order`, numbers that count the rows are no ids."""
    if trials not in _indexes:
        _indexes[trials] = Names(trials.table["id"], trials.brief.aliases), Images(trials)
    ids, images = _indexes[trials]
    if table.frame.width == 1:
        return Keys(None, matched_by="order")
    usable = [column for column in columns if column.name not in ("fold", "role")]
    texts = [column for column in usable if column.is_text][:MOST_KEY_COLUMNS]
    numbers = [
        column for column in usable if column.is_numeric and not column.is_answer and not column.is_truth
    ]
    # In a matrix, whole numbers further right are scores, unless they are the ids.
    front = [*columns[:1]] if len(columns) > 4 else [*columns]
    if len(columns) > 4 and ids.are_numerals:
        front += [c for c in numbers[:MOST_KEY_COLUMNS] if c.is_whole and ids.share(c.sample) == 1]
    numbered = [c for c in numbers if c.name not in images.columns and (c.is_named_id or c in front)]

    sides = _image_columns(columns, texts, numbers[:MOST_KEY_COLUMNS], images)
    named = [c for c in texts if c.name not in images.columns and not (len(sides) == 2 and c in sides)]
    named += [c for c in numbered if _holds_ids(c) or (c.is_named_id and not c.counts_rows)]
    keys = _by_id(table, [c for c in named if ids.are_numerals or not c.counts_rows], ids)
    if keys and sides and (sides[0].name in images.columns or not all(c.is_numeric for c in sides)):
        return _confirmed_by_images(table, keys, sides, images)
    if keys:
        return keys
    if sides:
        found, copies = images.find(_frame(sides), fold_numbers(columns))
        return Keys(found, sides, "image", copies)
    # No name is known. A file falls back on its order only if it has none that is unknown, either.
    if strange := [column for column in texts if column.is_varied and not column.is_truth]:
        return Keys(ids.find(strange[0].cells), strange[:2])
    serials = [c for c in numbered if c.is_named_id or (c.is_whole and (c.is_distinct or c.counts_rows))]
    return _by_number(table, serials, usable, ids, in_order=in_order)


def _holds_ids(column: Column) -> bool:
    return column.name == "id" or (column.is_padded and column.is_distinct)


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
        if len(candidates) < len(images.columns):
            # A model's number beside a probe's name, as in four-column score files.
            candidates += [column for column in numbers if column.is_whole and column.name != "id"]
    elif numbers and images.names.are_numerals:
        candidates = [
            column
            for column in numbers
            if column.is_whole and (len(images.columns) == 2 or column.is_named_id)
        ]
    if len(candidates) < len(images.columns):
        return ()
    shares = {
        sides: images.share(pl.DataFrame([column.sample for column in sides]))
        for sides in combinations(candidates, len(images.columns))
    }
    best = max(shares, key=shares.__getitem__, default=())
    return best if best and (shares[best] > 0.5 or not any(side.is_numeric for side in best)) else ()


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


def _by_number(
    table: Table, serials: Sequence[Column], columns: Sequence[Column], ids: Names, *, in_order: bool
) -> Keys:
    """`serials` hold whole numbers that may be ids, row numbers or, where nothing else can be, answers."""
    counting = [column for column in serials if column.counts_rows]
    known = [c for c in serials if ids.are_numerals and ids.share(c.sample) > 0.5]
    plain = [column for column in known if column not in counting]
    # Beside nothing but row numbers, whole numbers that look like ids are the answers, such as ages.
    if plain and (len(serials) < len(columns) or not counting):
        unique = [column for column in plain if column.cells.is_unique().all()]
        if keys := _by_id(table, unique or plain[:1], ids):
            return keys
    strange = [column for column in serials if column not in (*counting, *known)]
    rest = [c for c in columns if c not in serials and not (c.is_truth or c.is_flags)]
    if strange and (rest or len(strange) > 1 or strange[0].is_named_id):
        return Keys(ids.find(strange[0].cells), strange[:1])
    if not counting:
        return Keys(None, matched_by="order")
    # pandas' own index gives way to a column that someone has headed.
    counting = [c for c in counting if c in known and c.words and not c.is_index] or counting
    orders = [numbers - numbers.min() for numbers in (to_integers(column.cells) for column in counting)]
    if any(not order.equals(orders[0]) for order in orders):
        raise Mismatch(Problem(f"The columns {listed(counting)} number the rows differently. Keep only one."))
    return _ids_or_rows(counting, orders[0].to_numpy().astype(np.int32), ids, in_order=in_order)


def _ids_or_rows(counting: Sequence[Column], rows: Places, ids: Names, *, in_order: bool) -> Keys:
    """Numbers that count the rows are settled as ids only if both readings agree."""
    column, straight = counting[-1], np.arange(len(ids.known))
    is_whole_list = len(rows) == len(straight) and rows.max() == straight[-1]
    by_number = Keys(rows, counting, "row_number") if is_whole_list else Keys(None, counting, "order")
    found = ids.find(column.cells) if ids.are_numerals else np.full(len(rows), ABSENT, np.int32)
    if found.min() == ABSENT or rows.max() < len(rows) - 1:
        if not _holds_ids(column) or in_order:
            return by_number
        cause = f"The column {quoted(column)} counts the rows, and does not hold the ids of trials.csv."
    elif not is_whole_list or np.array_equal(found, rows) or np.array_equal(found, straight):
        return Keys(found, counting)
    else:
        cause = f"The column {quoted(column)} may hold ids or row numbers, which name different trials here."
        if not np.array_equal(rows, straight):
            raise Mismatch(Problem(f"{cause} Head it `id` if it holds ids. If not, give each row its id."))
        if in_order:
            return by_number
    remedy = "Give the ids under the heading `id`, or confirm that the rows follow the order of trials.csv."
    raise Unclear(Problem(f"{cause} {remedy}"), question=IN_ORDER)
