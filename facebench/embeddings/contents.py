"""What a file of embeddings holds: one matrix, and perhaps the names of its rows."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from facebench.tables.arrays import Array
from facebench.tables.cells import to_numbers
from facebench.tables.problems import Problem, Rejected, listed, quoted
from facebench.tables.table import Table, plain_name

VECTOR_KEY = re.compile(r"emb|feat|vec|descr|repr|encod", re.IGNORECASE)
NAME_KEY = re.compile(r"(^|_)(image|img|file|filename|name|path|id|key|template)s?($|_)")
# Under these headings even whole numbers are names, whatever they are.
STATED = ("image", "images")
# Boxes, landmarks and poses have no more numbers than this.
NARROW = 15
RAGGED = "Give every image the same number of values, and a row of zeros where no face was found."


@dataclass(frozen=True, eq=False)
class Embeddings:
    # One vector a row, in the file's own type. It may be mapped from the file.
    matrix: Array
    # The columns of text or of whole numbers that may name the rows, by heading.
    labels: Mapping[str, pl.Series] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def from_arrays(arrays: Mapping[str, Array]) -> Embeddings:
    """A matrix and names under any keys, or one vector under each image's name."""
    arrays = {
        part or key: _squeezed(array[part] if part else array)
        for key, array in arrays.items()
        for part in array.dtype.names or [""]
    }
    numeric = {key: array for key, array in arrays.items() if array.dtype.kind in "biuf"}
    matrices = {key: array for key, array in numeric.items() if array.ndim == 2}
    if not matrices and len(numeric) == len(arrays) > 2:
        return _stacked(numeric)
    if not matrices:
        shapes = listed([f"{key} {array.shape}".strip() for key, array in arrays.items()]) or "nothing"
        raise Rejected(
            Problem(f"Expected a matrix of numbers with one row for each image, but found {shapes}.")
        )
    key = _chosen({key: matrix.shape[1] for key, matrix in matrices.items()})
    labels = {
        name: _series(array)
        for name, array in arrays.items()
        if array.ndim == 1 and array.dtype.kind in "iuSUO"
    }
    ignored = [name for name in matrices if name != key]
    return Embeddings(matrices[key], labels, (f"Ignored {listed(ignored)}.",) if ignored else ())


def _squeezed(array: Array) -> Array:
    """Without the axes of length 1 that batches of one and MATLAB leave."""
    return np.atleast_1d(array.squeeze())


def _series(array: Array) -> pl.Series:
    if array.dtype.kind in "iu":
        return pl.Series(array.astype(array.dtype.newbyteorder("=")))
    names = np.char.decode(array, errors="replace") if array.dtype.kind == "S" else array
    return pl.Series(names.tolist(), dtype=pl.String).str.strip_chars()


def _stacked(vectors: Mapping[str, Array]) -> Embeddings:
    usual = Counter(vector.shape for vector in vectors.values()).most_common(1)[0][0]
    for name, vector in vectors.items():
        if vector.shape != usual or vector.ndim > 1:
            raise Rejected(
                Problem(f"{quoted(name)} has the shape {vector.shape}, not ({usual[-1]},). {RAGGED}")
            )
    return Embeddings(np.stack(list(vectors.values())), {"image": pl.Series(list(vectors))})


def _chosen(widths: Mapping[str, int]) -> str:
    """The only matrix that can be the embeddings."""
    keys = [key for key, width in widths.items() if width > NARROW] or list(widths)
    keys = [key for key in keys if VECTOR_KEY.search(key)] or keys
    if len(keys) > 1:
        raise Rejected(Problem(f"Any of {listed(keys)} could be the embeddings. Keep only one of them."))
    return keys[0]


def from_frame(frame: pl.DataFrame) -> Embeddings | None:
    """The embeddings of a frame that holds them as one column of lists."""
    lists = {
        column.name: column if isinstance(column.dtype, pl.Array) else _even(column)
        for column in frame
        if isinstance(column.dtype, pl.List | pl.Array) and column.dtype.inner.is_numeric() and len(column)
    }
    if not lists:
        return None
    vectors = lists[_chosen({name: column.arr.len().to_numpy()[0] for name, column in lists.items()})]
    if vectors.has_nulls():
        raise Rejected(Problem(f"Row {vectors.is_null().arg_true()[0] + 1:,} has no vector. {RAGGED}"))
    texts = pl.String, pl.Categorical, pl.Enum, pl.Binary
    labels = {
        column.name: column if column.dtype.is_integer() else column.cast(pl.String)
        for column in frame
        if column.dtype.is_integer() or isinstance(column.dtype, texts)
    }
    return Embeddings(vectors.to_numpy(), labels)


def _even(lists: pl.Series) -> pl.Series:
    lengths = lists.list.len().fill_null(0)
    usual = int(lengths.mode().to_numpy().max())
    if len(odd := (lengths != usual).arg_true()) or not usual:
        row = odd[0] if len(odd) else 0
        raise Rejected(Problem(f"Row {row + 1:,} has {lengths[row]:,} values, not {usual:,}. {RAGGED}"))
    return lists.list.to_array(usual)


def from_table(table: Table) -> Embeddings:
    """With a column for each dimension."""
    columns, places = table.frame.get_columns(), _dimensions(table)
    if not places:
        cause = "The table has no numbers."
        raise Rejected(Problem(f"{cause} Give each image a row with its name and its vector."))
    matrix = np.empty((table.frame.height, len(places)))
    for at, place in enumerate(places):
        matrix[:, at] = _numbers(table, columns[place])
    besides = sorted(set(range(len(columns))).difference(places))
    others = {table.headings[place] or columns[place].name: columns[place] for place in besides}
    labels = {name: column for name, column in others.items() if not column.dtype.is_float()}
    left = [name for name, column in others.items() if _is_numeric(column)]
    notes = (f"The columns {listed(left)} are no part of the vectors.",) if left else ()
    return Embeddings(matrix, labels, table.notes + notes)


def _dimensions(table: Table) -> list[int]:
    """The columns whose headings differ only in a number; without such headings, the columns of numbers."""
    columns = table.frame.get_columns()
    stems = [re.sub(r"_?\d+", "", plain_name(heading)) if heading else None for heading in table.headings]
    numeric = [place for place, column in enumerate(columns) if _is_numeric(column)]
    counts = Counter(stem for place in numeric if (stem := stems[place]) is not None)
    if shared := {stem: count for stem, count in counts.items() if count > 1}:
        chosen = _chosen(shared)
        places = [place for place, stem in enumerate(stems) if stem == chosen]
        # pandas numbers the names' column too, where a frame has no headings.
        is_name = columns[places[0]].dtype == pl.String and places[0] not in numeric
        return places[1:] if is_name and columns[places[0]].null_count() == 0 else places
    kept = _without_whole_ends(numeric, columns) if numeric else []
    return list(range(kept[0], kept[-1] + 1)) if kept else []


def _is_numeric(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or 2 * to_numbers(column.head(20)).null_count() < min(len(column), 20)


def _without_whole_ends(places: list[int], columns: list[pl.Series]) -> list[int]:
    """Whole numbers before or after columns of fractions are ids or labels, unless they are all the same."""

    def is_id(place: int) -> bool:
        numbers = to_numbers(columns[place])
        return bool((numbers == numbers.floor()).all()) and numbers.n_unique() > 1

    first = next((at for at, place in enumerate(places) if not is_id(place)), None)
    if first is None:
        return places[1:] if places[0] == 0 and columns[0].is_unique().all() else places
    last = next(at for at in range(len(places), 0, -1) if not is_id(places[at - 1]))
    return places[first:last]


def _numbers(table: Table, column: pl.Series) -> Array:
    numbers = to_numbers(column)
    if numbers.has_nulls():
        row = numbers.is_null().arg_true()[0]
        if column[row] == "...":
            message = "The vector was printed with `...` for most of its numbers. Save `vector.tolist()`."
        elif column[row] is None:
            message = f"The row has fewer numbers than others. {RAGGED}"
        else:
            message = f"{quoted(column[row])} is not a number. {RAGGED}"
        raise Rejected(table.problem(row, message))
    return numbers.to_numpy()
