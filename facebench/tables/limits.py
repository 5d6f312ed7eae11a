"""How large a file may be."""

from dataclasses import dataclass
from typing import Self

from facebench.tables.problems import Problem, Rejected

MB = 1_000_000


@dataclass(frozen=True)
class Limits:
    upload_bytes: int
    unpacked_bytes: int
    rows: int
    columns: int
    line_bytes: int = MB
    # JSON and workbooks are parsed whole, at many times their size in memory.
    document_bytes: int = 200 * MB
    # The files of an archive, or the sheets of a workbook.
    parts: int = 100

    @classmethod
    def for_answers(cls, answers: int, *, per_row: int = 1) -> Self:
        """Room for a file of so many numbers, of which a row may hold `per_row`."""
        size = 16 * MB + 128 * answers
        return cls(size, 2 * size, rows=10_000 + 2 * answers, columns=256 + 2 * per_row)

    @property
    def memory_bytes(self) -> int:
        """What a server lets the reading take: room for JSON and workbooks, which cost the most."""
        return 8 * self.unpacked_bytes

    def check_shape(self, rows: int, columns: int) -> None:
        # A compressed table can declare far more cells than it has bytes.
        for count, limit, what in (
            (rows, self.rows, "rows"),
            (columns, self.columns, "columns"),
            (rows * columns, self.unpacked_bytes // 8, "cells"),
        ):
            if count > limit:
                raise past_limit(f"The file has more than {limit:,} {what}")

    def check_unpacked(self, size: int) -> None:
        if size > self.unpacked_bytes:
            raise past_limit(f"The file unpacks to more than {megabytes(self.unpacked_bytes)}")

    def check_parts(self, count: int) -> None:
        if count > self.parts:
            raise Rejected(Problem(f"The file holds more than {self.parts} tables. Join them into one."))

    def check_document(self, size: int) -> None:
        if size > self.document_bytes:
            limit = megabytes(self.document_bytes)
            raise Rejected(
                Problem(f"A file of this kind is read up to {limit}. Save this as CSV or Parquet.")
            )


# For an organiser's own files, whose size nothing foretells.
ROOMY = Limits.for_answers(50_000_000)


def megabytes(size: int) -> str:
    return f"{size / MB:,.0f} MB"


def past_limit(cause: str) -> Rejected:
    return Rejected(Problem(f"{cause}, which is the limit here. Keep only the rows and columns asked for."))
