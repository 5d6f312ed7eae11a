"""Answers that are a file, or that must become one to be uploaded."""

import csv
import io
import os
from pathlib import Path

from facebench.api.forks import require_own_threads
from facebench.tables.problems import Problem, Rejected


def as_file(answers: object) -> object:
    """A Path where `answers` names a file; otherwise `answers` itself."""
    if not isinstance(answers, str | os.PathLike):
        return answers
    path = Path(answers).expanduser()
    if not path.is_file():
        raise Rejected(Problem("There is no such file.", file=str(path)))
    return path


def as_csv(answers: object) -> bytes:
    """Data in memory as a CSV file, with a header wherever the data has headings."""
    from facebench.tables.limits import ROOMY
    from facebench.tables.memory import table_of

    require_own_threads()
    table, header = table_of(answers, ROOMY), io.StringIO()
    if any(table.headings):
        csv.writer(header, lineterminator="\n").writerow(table.headings)
    # A reader would skip an empty line, where it should name the row.
    rows = table.frame.write_csv(include_header=False, null_value="NaN" if table.frame.width == 1 else "")
    return (header.getvalue() + rows).encode()
