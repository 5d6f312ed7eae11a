"""A file of embeddings, or the same data in memory. A file's first bytes, not its name, tell the format."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import polars as pl

from facebench.embeddings import arrays
from facebench.embeddings.contents import RAGGED, Embeddings, from_arrays, from_frame, from_table
from facebench.tables.arrays import Array
from facebench.tables.limits import Limits, megabytes, past_limit
from facebench.tables.memory import table_of, to_array
from facebench.tables.problems import Problem, Rejected, quoted, shortened
from facebench.tables.read import MAT, PARQUET, ZIP, is_damage, read_table

NPY = b"\x93NUMPY"
SAFETENSORS = rb".{4}\0\0\0\0\{"
PICKLE = rb"\x80[\x02-\x05]"


def read_embeddings(path: Path, *, name: str, limits: Limits) -> Embeddings:
    """`name` is the user's name for the file."""
    if path.stat().st_size > limits.upload_bytes:
        raise past_limit(f"The file is larger than {megabytes(limits.upload_bytes)}")
    try:
        with path.open("rb") as file:
            embeddings = _read_binary(path, file, limits)
    except BaseException as error:
        if not is_damage(error):
            raise
        raise Rejected(
            Problem("The file is damaged or cut short. Save it again.", file=shortened(name))
        ) from error
    return embeddings or from_table(read_table(path, name=name, limits=limits, numbers=True))


def _read_binary(path: Path, file: IO[bytes], limits: Limits) -> Embeddings | None:
    """None for a table with a column for each dimension."""
    start = file.read(16)
    file.seek(0)
    if start.startswith(NPY):
        return from_arrays({"": arrays.read_npy(file, limits, within=file)})
    if start.startswith(ZIP):
        found = arrays.read_npz(file, limits)
        return from_arrays(found) if found else None
    if start.startswith(MAT):
        return from_arrays(arrays.read_mat(path, limits))
    if re.match(SAFETENSORS, start, re.DOTALL):
        return from_arrays(arrays.read_safetensors(file, limits))
    if re.match(PICKLE, start):
        raise Rejected(arrays.PICKLED)
    return _read_lists(file, limits) if start.startswith(PARQUET) else None


def _read_lists(file: IO[bytes], limits: Limits) -> Embeddings | None:
    scan = pl.scan_parquet(file)
    first = from_frame(scan.head(1).collect())
    if first is None:
        return None
    limits.check_shape(scan.select(pl.len()).collect().item(), first.matrix.shape[1])
    return from_frame(scan.collect())


def embeddings_of(data: Any, limits: Limits) -> Embeddings:
    """From an array, a tensor, a list of vectors, a dict or a data frame."""
    if isinstance(data, pl.DataFrame):
        found = from_frame(data) or from_table(table_of(data, limits))
    elif hasattr(data, "iloc"):
        found = from_table(table_of(data, limits))
    elif isinstance(data, Mapping):
        found = from_arrays({_key(key): to_array(value) for key, value in data.items()})
    elif isinstance(data, list | tuple) or hasattr(data, "__array__") or hasattr(data, "detach"):
        found = from_arrays({"": _matrix(data)})
    else:
        kinds = "an array, a tensor, a list of vectors, a dict by image, a data frame or a file's path"
        raise Rejected(Problem(f"A {quoted(type(data).__name__)} holds no embeddings. Give {kinds}."))
    return found


def named(embeddings: Embeddings, images: Any) -> Embeddings:
    """With `images` as the names of the rows, in place of any others."""
    if isinstance(images, str | Path):
        raise Rejected(Problem("`images` takes a list with the name of each row."))
    names = to_array(images).ravel().tolist() if hasattr(images, "detach") else images
    return replace(embeddings, labels={"images": pl.Series(list(map(_key, names)), dtype=pl.String)})


def _key(name: object) -> str:
    return name.decode(errors="replace") if isinstance(name, bytes) else str(name)


def _matrix(data: Any) -> Array:
    try:
        return to_array(data)
    except Rejected:
        raise Rejected(Problem(f"The list's items differ in length. Join batches first. {RAGGED}")) from None
