"""NumPy and MATLAB arrays, and Parquet. Each declares its size, which is checked before it is loaded."""

import io
import math
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace
from typing import IO, Any, TypeVar

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.tables import matlab
from facebench.tables.cells import flattened, trimmed
from facebench.tables.limits import Limits
from facebench.tables.problems import Problem, Rejected, listed, looks_like_features, quoted
from facebench.tables.table import Table

Array = npt.NDArray[Any]
Column = TypeVar("Column", bound=Sized)


def longest(columns: Mapping[str, Column]) -> dict[str, Column]:
    """The columns of a table, apart from the short settings that are saved beside them."""
    main = max(columns, key=lambda name: len(columns[name]))
    height = len(columns[main])
    for name, column in columns.items():
        if height / 2 < len(column) < height:
            message = f"{quoted(main)} has {height:,} values but {quoted(name)} has {len(column):,}."
            raise Rejected(Problem(f"{message} Give them one value each for every row."))
    return {name: column for name, column in columns.items() if len(column) == height}


def load_npy(stream: IO[bytes], limits: Limits) -> Array:
    is_first_version = np.lib.format.read_magic(stream) == (1, 0)
    read_header = (
        np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    )
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        message = "This array holds pickled objects, which are never loaded. Save it with dtype float or str."
        raise Rejected(Problem(message))
    limits.check_unpacked(math.prod(shape) * max(1, dtype.itemsize))
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def read_mat(data: bytes, limits: Limits) -> Table:
    command = [sys.executable, "-P", matlab.__file__, str(limits.unpacked_bytes)]
    converted = subprocess.run(command, input=data, capture_output=True, check=False)
    if converted.returncode == matlab.TOO_LARGE:
        limits.check_unpacked(limits.unpacked_bytes + 1)
    if converted.returncode == matlab.OPAQUE:
        cause = "The file holds a MATLAB string array, table or other object, which only MATLAB can read."
        raise Rejected(Problem(f"{cause} Save text as `cellstr(ids)`, and a table with `writetable`."))
    converted.check_returncode()
    limits.check_unpacked(len(converted.stdout))
    with np.load(io.BytesIO(converted.stdout), allow_pickle=False) as arrays:
        return from_arrays({name.removeprefix("/"): array for name, array in arrays.items()}, limits)


def from_arrays(arrays: Mapping[str, Array], limits: Limits) -> Table:
    """Arrays of one length, side by side."""
    matrices = _matrices(arrays, limits)
    if not matrices:
        raise Rejected(Problem("The file holds no plain array. Save the values as arrays, or as CSV."))
    kept = longest(matrices)
    table = table_of_columns(array_columns(kept, limits))
    ignored = [name for name in matrices if name not in kept]
    return table.noting(f"Ignored {listed(ignored)}.") if ignored else table


def array_columns(arrays: Mapping[str, Array], limits: Limits) -> list[tuple[str, pl.Series]]:
    """Each column with its heading. A matrix gives a column for each of its own."""
    matrices = _matrices(arrays, limits)
    for matrix in matrices.values():
        if matrix.shape[1] > limits.columns and matrix.dtype.kind in "iuf":
            raise Rejected(Problem(looks_like_features(matrix.shape[1])))
    limits.check_shape(max(map(len, matrices.values())), sum(each.shape[1] for each in matrices.values()))
    return [
        ("" if re.fullmatch(r"arr_\d+", name) else name, _series(column))
        for name, matrix in matrices.items()
        for column in matrix.T
    ]


def _matrices(arrays: Mapping[str, Array], limits: Limits) -> dict[str, Array]:
    return {
        field or name: _matrix(array[field] if field else array, limits)
        for name, array in arrays.items()
        for field in array.dtype.names or [""]
    }


def _matrix(array: Array, limits: Limits) -> Array:
    matrix = np.atleast_1d(array.squeeze())
    if matrix.ndim > 2 or matrix.dtype.kind not in "biufSU":
        message = f"An array of shape {quoted(array.shape)} and type {quoted(array.dtype)} is no table."
        raise Rejected(Problem(f"{message} Save one row for each trial."))
    if matrix.ndim == 1:
        return matrix[:, None]
    return matrix.T if len(matrix) <= limits.columns < matrix.shape[1] else matrix


def _series(column: Array) -> pl.Series:
    if column.dtype.kind in "biu":
        return pl.Series(column.astype(column.dtype.newbyteorder("="), copy=False))
    if column.dtype.kind == "U":
        # numpy takes any 32 bits for a character, and polars would trust them.
        column.astype(column.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
    if column.dtype.kind == "f":
        return pl.Series(column.astype(np.float64, copy=False))
    return pl.Series(
        [cell.decode() if isinstance(cell, bytes) else str(cell) for cell in column], dtype=pl.String
    )


def read_parquet(stream: IO[bytes], limits: Limits) -> Table:
    scan = pl.scan_parquet(stream)
    limits.check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    return table_of_columns(
        [flat for column in scan.collect() for flat in flattened(column.name, column, limits)]
    )


def table_of_columns(columns: Sequence[tuple[str, pl.Series]]) -> Table:
    def plain(column: pl.Series) -> pl.Series:
        if column.dtype.is_integer() or column.dtype.is_float():
            return column
        return column.cast(pl.Int8 if column.dtype == pl.Boolean else pl.String)

    table = Table.of_columns([(heading, plain(column)) for heading, column in columns])
    return replace(table, frame=trimmed(table.frame))
