"""Arrays, tensors, lists, dicts and data frames as a table. Neither torch nor pandas is imported."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from facebench.tables.arrays import Array, array_columns, table_of_columns
from facebench.tables.cells import flattened
from facebench.tables.grid import is_heading
from facebench.tables.limits import Limits
from facebench.tables.problems import Problem, Rejected, quoted
from facebench.tables.table import Table

Columns = list[tuple[str, pl.Series]]


def table_of(data: object, limits: Limits) -> Table:
    """The table that the same data would give as a file."""
    columns = _columns(data, limits)
    lengths = sorted({len(column) for _, column in columns})
    if len(lengths) > 1:
        cause = f"The columns hold from {lengths[0]:,} to {lengths[-1]:,} values."
        raise Rejected(Problem(f"{cause} Give them one value each for every trial."))
    if not any(lengths):
        raise Rejected(Problem("There are no answers. Give one for each trial."))
    limits.check_shape(lengths[0], len(columns))
    return table_of_columns(columns)


def to_array(data: Any) -> Array:
    """Masked cells and None become NaN, or empty among text, and are then rejected like a file's."""
    if hasattr(data, "detach"):
        tensor = data.detach().cpu()
        # numpy has no bfloat16.
        data = (tensor.float() if "bfloat" in str(tensor.dtype) else tensor).numpy()
    elif hasattr(data, "filled"):
        data = data.astype(np.float64).filled(np.nan)
    elif isinstance(data, list | tuple) and data and not isinstance(data[0], str | int | float):
        data = [to_array(item) for item in data]
    try:
        array = np.asarray(data)
    except ValueError:
        cause = "The list's items differ in length. Join batches first, with np.concatenate or torch.cat."
        raise Rejected(Problem(cause)) from None
    if not array.dtype.hasobject:
        return array
    if array.ndim == 1 and len(array) and hasattr(array[0], "shape"):
        return to_array(array.tolist())
    return np.array(["" if cell is None else str(cell) for cell in array.flat], str).reshape(array.shape)


def _columns(data: Any, limits: Limits) -> Columns:
    if isinstance(data, pl.Series):
        data = data.to_frame()
    if isinstance(data, pl.DataFrame):
        return [flat for column in data for flat in flattened(column.name, column, limits)]
    if hasattr(data, "iloc"):
        return _from_pandas(data, limits)
    if isinstance(data, Mapping):
        return _from_mapping(data, limits)
    if not (isinstance(data, list | tuple | range) or hasattr(data, "__array__") or hasattr(data, "detach")):
        kinds = "an array, a tensor, a list, a dict by id, a data frame or a file's path"
        raise Rejected(Problem(f"A {quoted(type(data).__name__)} holds no answers. Give {kinds}."))
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        return [each for key in data[0] for each in _headed(key, [row.get(key) for row in data], limits)]
    return _headed("", data, limits)


def _headed(heading: object, cells: object, limits: Limits) -> Columns:
    """One column, or one for each of a matrix's."""
    return array_columns({"" if heading is None else str(heading): to_array(cells)}, limits)


def _from_mapping(data: Mapping[Any, Any], limits: Limits) -> Columns:
    """Columns by their headings; or each trial's answer by its id, or by its two images."""
    if any(
        isinstance(key, str) and is_heading(key) for key, _ in zip(data, range(limits.columns), strict=False)
    ):
        return [each for heading, cells in data.items() for each in _headed(heading, cells, limits)]
    if not data:
        return []
    keys = _headed("id", list(data), limits)
    if len(keys) == 2:
        keys = [("image_a", keys[0][1]), ("image_b", keys[1][1])]
    return keys + _columns(list(data.values()), limits)


def _from_pandas(data: Any, limits: Limits) -> Columns:
    """The index comes first, as `to_csv` writes it, unless it only counts the rows."""
    index = data.index
    counts = index.name is None and index.nlevels == 1 and np.array_equal(index, np.arange(len(index)))
    named = [] if counts else [(name, index.get_level_values(at)) for at, name in enumerate(index.names)]
    named += data.items() if data.ndim == 2 else [(data.name, data)]
    return [each for heading, cells in named for each in _headed(heading, cells.to_numpy(), limits)]
