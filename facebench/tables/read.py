"""Any supported file to a table. Its first bytes, not its name, tell the format."""

import errno
import gzip
import io
import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from facebench.tables import arrays, delimited, records, workbooks
from facebench.tables.limits import MB, Limits, megabytes, past_limit
from facebench.tables.problems import Problem, Rejected, listed, shortened
from facebench.tables.table import Table, joined
from facebench.tables.text import decode, encoding_of

GZIP = b"\x1f\x8b"
ZIP = b"PK\x03\x04", b"PK\x05\x06"
MAT = b"MATLAB 5"
PARQUET = b"PAR1\x15"
CHECKPOINT = "a model checkpoint or a pickle"
NOT_TABLES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0": "an image",
    rb"\x80[\x02-\x05]|.{4}\0\0\0\0\{\"|GGUF": CHECKPOINT,
    rb"\x89HDF|MATLAB 7\.3": "HDF5, which MATLAB writes unless `save` is given `-v7`",
    rb"%PDF-": "a PDF",
    rb"Rar!\x1a|7z\xbc\xaf|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar": "an archive, but no zip or gzip",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
}
TABLE_SUFFIXES = re.compile(r"\.(csv|tsv|txt|dat|xlsx|json|jsonl|ndjson|parquet|npy|npz|mat|gz)$")
ASIDES = re.compile(r"(^|/)(readme|licen[cs]e|requirements)[^/]*$")
SYSTEM_FILES = re.compile(r"(^|/)(__macosx/|\.[^./]|~\$|thumbs\.db$|desktop\.ini$)")


@dataclass(frozen=True)
class _Request:
    limits: Limits
    sheets: tuple[str, ...]
    numbers: bool
    whole_lines: bool
    # How many archives lie around the file.
    depth: int = 0

    def within_archive(self) -> "_Request":
        if self.depth == 3:
            raise Rejected(Problem("This is an archive of archives. Pack the table itself, once."))
        return replace(self, depth=self.depth + 1)


def read_table(
    path: Path,
    *,
    name: str,
    limits: Limits,
    sheets: tuple[str, ...] = (),
    numbers: bool = False,
    whole_lines: bool = False,
) -> Table:
    """The file's table, which has at least one row; or Rejected. `name` is the user's name for the file.

    Of a workbook that has one of `sheets`, only that sheet is read. With `numbers`, a large text file's
    columns of numbers come as numbers, which is quicker and smaller but makes `007` 7. With `whole_lines`,
    each line of a text file is one cell, whatever separators it holds.
    """
    if path.stat().st_size > limits.upload_bytes:
        raise past_limit(f"The file is larger than {megabytes(limits.upload_bytes)}")
    with path.open("rb") as stream:
        try:
            table = _read(stream, _Request(limits, sheets, numbers, whole_lines))
        except BaseException as error:
            if not is_damage(error):
                raise
            message = "The file is damaged or cut short. Save it again, or as CSV."
            raise Rejected(Problem(message, file=shortened(name))) from error
    limits.check_shape(*table.frame.shape)
    return table


def is_damage(error: BaseException) -> bool:
    """Whether the error is the file's fault. Libraries raise all sorts for a damaged file."""
    if isinstance(error, OSError):
        # A bad offset in a file gives EINVAL; any other number is the machine's trouble.
        return error.errno in (None, errno.EINVAL)
    # Each Rust library has a class of its own for panics, and none is an Exception.
    return type(error).__name__ == "PanicException" or (
        isinstance(error, Exception) and not isinstance(error, Rejected | MemoryError)
    )


def _read(stream: IO[bytes], request: _Request) -> Table:
    table = _read_by_format(stream, request)
    if table.frame.is_empty():
        raise Rejected(Problem("The file has no rows. Check that it was written and closed."))
    return table


def _read_by_format(stream: IO[bytes], request: _Request) -> Table:
    limits = request.limits
    start = stream.read(MB)
    stream.seek(0)
    for signature, kind in NOT_TABLES.items():
        if re.match(signature, start, re.DOTALL):
            raise _not_a_table(kind)
    if start.startswith(GZIP):
        return _read_gzip(stream, request.within_archive())
    if start.startswith(ZIP):
        return _read_zip(stream, request.within_archive())
    if start.startswith(b"\x93NUMPY"):
        return arrays.from_arrays({"": arrays.load_npy(stream, limits)}, limits)
    if start.startswith(MAT):
        return arrays.read_mat(_whole(stream, limits), limits)
    if start.startswith(PARQUET):
        return arrays.read_parquet(stream, limits)

    is_long = len(start) == MB
    if is_long:
        # In every encoding, a character ends at a multiple of four bytes after a digit or a mark.
        start = start[: next((end for end in range(len(start), 0, -4) if start[end - 1] < 0x40), None)]
    encoding = encoding_of(start)
    if records.is_json(start.decode(encoding).removeprefix("\ufeff")):
        return records.read_json(decode(_whole(stream, limits)), limits)
    return delimited.read_delimited(
        stream, encoding, limits, numbers=request.numbers and is_long, whole_lines=request.whole_lines
    )


def _not_a_table(kind: str) -> Rejected:
    return Rejected(Problem(f"This is {kind}. A table is needed here, such as a CSV file."))


def _read_gzip(stream: IO[bytes], request: _Request) -> Table:
    with gzip.GzipFile(fileobj=stream) as unpacked:
        # These formats are read out of order, which would unpack the stream again and again.
        if unpacked.peek(8).startswith((GZIP, *ZIP, MAT, PARQUET)):
            return _read(io.BytesIO(_whole(cast(IO[bytes], unpacked), request.limits)), request)
        return _read(cast(IO[bytes], unpacked), request)


def _whole(stream: IO[bytes], limits: Limits) -> bytes:
    data = stream.read(min(limits.document_bytes, limits.unpacked_bytes) + 1)
    limits.check_unpacked(len(data))
    limits.check_document(len(data))
    return data


def _read_zip(stream: IO[bytes], request: _Request) -> Table:
    limits = request.limits
    with ZipFile(stream) as archive:
        members = _members(archive, limits)
        if "xl/workbook.xml" in members:
            workbooks.check_extent(archive, limits)
            stream.seek(0)
            return workbooks.read_workbook(stream.read(), limits, request.sheets)
        if "[Content_Types].xml" in members or "mimetype" in members:
            raise _not_a_table("an office document other than an .xlsx workbook")
        names = [
            name
            for name in members
            if TABLE_SUFFIXES.search(name.lower()) and not ASIDES.search(name.lower())
        ]
        if not names and len(members) != 1:
            raise Rejected(Problem("The archive holds no table. Pack one file, or one for each fold."))
        names = names or list(members)
        limits.check_parts(len(names))
        if _are_columns(names):
            columns = {
                PurePosixPath(name).stem: arrays.load_npy(archive.open(name), limits) for name in names
            }
            table = arrays.from_arrays(columns, limits)
        else:
            table = _read_members(archive, [members[name] for name in names], request)
    ignored = [name for name in members if name not in names]
    return table.noting(f"Ignored {listed(ignored)}.") if ignored else table


def _members(archive: ZipFile, limits: Limits) -> dict[str, ZipInfo]:
    """The files that a person packed, with `fold2` before `fold10`."""
    members = archive.infolist()
    if any(member.filename.endswith("/data.pkl") for member in members):
        raise _not_a_table(CHECKPOINT)
    # zipfile unpacks no more than these declared sizes, as long as the method is deflate.
    limits.check_unpacked(sum(member.file_size for member in members))
    if any(
        member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.flag_bits & 1 for member in members
    ):
        raise Rejected(Problem("This zip has a password or an unusual compression. Pack it as a plain zip."))
    members = sorted(members, key=lambda member: re.sub(r"\d+", lambda run: run[0].zfill(9), member.filename))
    return {
        member.filename: member
        for member in members
        if not member.is_dir() and not SYSTEM_FILES.search(member.filename.lower())
    }


def _are_columns(names: list[str]) -> bool:
    """Whether these are the arrays of an .npz, rather than one array for each fold."""
    stems = {re.sub(r"\d+", "", name) for name in names}
    is_folds = len(names) > 1 and len(stems) == 1 and stems != {"arr_.npy"}
    return all(name.endswith(".npy") for name in names) and not is_folds


def _read_members(archive: ZipFile, members: list[ZipInfo], request: _Request) -> Table:
    parts: dict[str, Table] = {}
    for member in members:
        try:
            with archive.open(member) as stream:
                parts[member.filename] = part = _read(stream, request)
        except Rejected as rejection:
            file = shortened(member.filename)
            raise Rejected(*(replace(problem, file=file) for problem in rejection.problems)) from None
        request.limits.check_shape(sum(part.frame.height for part in parts.values()), part.frame.width)
    table = joined(parts)
    files = tuple(dict.fromkeys(span.file or "" for span in table.spans))
    is_numbered = len({re.sub(r"\d+", "", name) for name in parts if shortened(name) in files}) == 1
    return table if is_numbered else replace(table, unordered=files)
