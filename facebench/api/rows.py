"""A table as plain Python values."""

from collections.abc import Sequence
from typing import Any, overload

import polars as pl

Row = dict[str, Any]


class Rows(Sequence[Row]):
    """`rows[0]` is a row as a dict, and `rows["id"]` a column as a list.

    Unlike a data frame's, none of its methods uses polars' threads, so it is safe in a forked data loader.
    """

    def __init__(self, table: pl.DataFrame) -> None:
        self._columns = {column.name: column for column in table}
        self._length = table.height

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, key: int) -> Row: ...
    @overload
    def __getitem__(self, key: slice) -> list[Row]: ...
    @overload
    def __getitem__(self, key: str) -> list[Any]: ...
    def __getitem__(self, key: int | slice | str) -> Row | list[Row] | list[Any]:
        if isinstance(key, str):
            return self._columns[key].to_list()
        if isinstance(key, slice):
            return [self[row] for row in range(self._length)[key]]
        row = range(self._length)[key]
        return {name: column.item(row) for name, column in self._columns.items()}

    def __repr__(self) -> str:
        return f"<{self._length:,} rows of {', '.join(self._columns)}>"
