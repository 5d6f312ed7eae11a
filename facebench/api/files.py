"""Answers that are a file, or that must become one to be uploaded."""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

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


@contextmanager
def embeddings_file(vectors: object, images: Iterable[object] | None) -> Iterator[Path]:
    """The file itself or, for data in memory or with names apart, a temporary .npz."""
    given = as_file(vectors)
    if isinstance(given, Path) and images is None:
        yield given
        return
    import numpy as np

    from facebench.embeddings.files import embeddings_of, named, read_embeddings
    from facebench.embeddings.limits import limits_for

    # The server holds the file to its own limits.
    limits = limits_for(10**9)
    found = (
        read_embeddings(given, name=given.name, limits=limits)
        if isinstance(given, Path)
        else embeddings_of(given, limits)
    )
    labels = (found if images is None else named(found, images)).labels
    arrays = {
        key: np.array(column.to_list(), int if column.dtype.is_integer() else str)
        for key, column in labels.items()
    }
    with TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "embeddings.npz"), **arrays | {"embedding": found.matrix})  # type: ignore[arg-type]
        yield path
