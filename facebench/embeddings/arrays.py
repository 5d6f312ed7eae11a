"""The arrays of .npy, .npz, .mat and safetensors files. What is stored uncompressed is mapped, not read."""

import json
import math
import struct
import subprocess
import sys
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZIP_STORED, ZipFile, ZipInfo

import numpy as np

from facebench.tables import matlab
from facebench.tables.arrays import Array
from facebench.tables.limits import MB, Limits
from facebench.tables.problems import Problem, Rejected, quoted

SAVE = 'np.savez("embeddings.npz", image=np.array(names, str), embedding=np.array(vectors, "float32"))'
PICKLED = Problem(f"This holds pickled Python objects, which are never loaded. Save it with `{SAVE}`.")
TENSOR_TYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "BF16": "<u2", "BOOL": "?"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "IU" for size in (1, 2, 4, 8)
}
TENSOR_HEADER_BYTES = 100 * MB
# Reading is quicker below this size, and a file of one array for each image would run out of maps.
LEAST_MAPPED = MB


def read_npy(stream: IO[bytes], limits: Limits, *, within: IO[bytes] | None = None, start: int = 0) -> Array:
    """With `within`, the stream's bytes stand in that file from `start` on, and are mapped from there."""
    headers = np.lib.format
    is_first_version = headers.read_magic(stream) == (1, 0)
    read_header = headers.read_array_header_1_0 if is_first_version else headers.read_array_header_2_0
    shape, is_fortran, dtype = read_header(stream)
    if dtype.hasobject:
        raise Rejected(PICKLED)
    size = math.prod(shape) * max(1, dtype.itemsize)
    limits.check_unpacked(size)
    if within and size >= LEAST_MAPPED:
        return np.asarray(
            np.memmap(within, dtype, "r", start + stream.tell(), shape, "F" if is_fortran else "C")
        )
    stream.seek(0)
    return headers.read_array(stream, allow_pickle=False)


def read_npz(file: IO[bytes], limits: Limits) -> dict[str, Array] | None:
    """None for a zip of something else."""
    with ZipFile(file) as archive:
        members = archive.infolist()
        if any(member.filename.endswith("/data.pkl") for member in members):
            raise Rejected(PICKLED)
        members = [each for each in members if each.filename.endswith(".npy") and not _is_hidden(each)]
        limits.check_shape(len(members), 1)
        limits.check_unpacked(sum(member.file_size for member in members))
        arrays = {}
        for member in members:
            is_mapped = member.compress_type == ZIP_STORED and member.file_size >= LEAST_MAPPED
            start = _start(file, member) if is_mapped else 0
            with archive.open(member) as stream:
                array = read_npy(stream, limits, within=file if is_mapped else None, start=start)
            if array.nbytes > member.file_size:
                raise ValueError("The array is longer than its member of the archive.")
            arrays[member.filename.removesuffix(".npy").removeprefix("/")] = array
    return arrays or None


def _is_hidden(member: ZipInfo) -> bool:
    return PurePosixPath(member.filename).name.startswith("._")


def _start(file: IO[bytes], member: ZipInfo) -> int:
    """Where a member's bytes begin, after its local header (the zip specification, 4.3.7)."""
    file.seek(member.header_offset + 26)
    return member.header_offset + 30 + int(sum(struct.unpack("<HH", file.read(4))))


def read_mat(path: Path, limits: Limits) -> dict[str, Array]:
    with path.open("rb") as source, TemporaryFile() as converted:
        command = [sys.executable, "-P", matlab.__file__, str(limits.unpacked_bytes)]
        ended = subprocess.run(
            command, stdin=source, stdout=converted, stderr=subprocess.DEVNULL, check=False
        )
        if ended.returncode == matlab.TOO_LARGE:
            limits.check_unpacked(limits.unpacked_bytes + 1)
        if ended.returncode == matlab.OPAQUE:
            cause = "The file holds a MATLAB string array or table, which only MATLAB can read."
            raise Rejected(Problem(f"{cause} Save a plain matrix, and the names as `cellstr(names)`."))
        ended.check_returncode()
        return read_npz(converted, limits) or {}


def read_safetensors(file: IO[bytes], limits: Limits) -> dict[str, Array]:
    """The format has no text, so names are the tensors' own, or a JSON list or lines in its metadata."""
    size = int.from_bytes(file.read(8), "little")
    if size > TENSOR_HEADER_BYTES:
        raise ValueError("The header is longer than the format allows.")
    tensors = json.loads(file.read(size))
    arrays = {key: _names(text) for key, text in (tensors.pop("__metadata__", None) or {}).items()}
    arrays = {key: names for key, names in arrays.items() if len(names) > 1}
    limits.check_shape(len(tensors), 1)
    # Tensors may overlap, and then hold more than the file does.
    limits.check_unpacked(sum(each["data_offsets"][1] - each["data_offsets"][0] for each in tensors.values()))
    data = np.asarray(np.memmap(file, np.uint8, "r", 8 + size))
    return arrays | {key: _tensor(data, key, **layout) for key, layout in tensors.items()}


def _names(text: str) -> Array:
    names = list(map(str, json.loads(text))) if text.startswith('["') else text.splitlines()
    return np.array(names, object)


def _tensor(data: Array, key: str, *, dtype: str, shape: list[int], data_offsets: list[int]) -> Array:
    if dtype not in TENSOR_TYPES:
        raise Rejected(Problem(f"{quoted(key)} has the type {quoted(dtype)}. Save it as float16 or float32."))
    tensor = data[slice(*data_offsets)].view(TENSOR_TYPES[dtype]).reshape(shape)
    # A bfloat16 is the upper half of a float32.
    return np.left_shift(tensor, 16, dtype=np.uint32).view(np.float32) if dtype == "BF16" else tensor
