"""The files behind the paths that an organiser names, whether loose, in folders or in zips."""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import BadZipFile, ZipFile

from facebench.tables.limits import MB, ROOMY, megabytes
from facebench.tables.problems import Problem, Rejected, Unclear, listed
from facebench.tables.table import Table
from facebench.tables.text import decode

LIST_BYTES = 32 * MB
# Download sites wrap an author's zip in one of their own.
ZIP_DEPTH = 2
# zipfile raises RuntimeError for an encrypted member and for a compression that it lacks.
UNREADABLE = (OSError, EOFError, RuntimeError, BadZipFile, zlib.error)


@dataclass(frozen=True, slots=True)
class Source:
    # For messages: from the named path's last part down, with forward slashes. A zip counts as a folder.
    path: str
    location: str
    # The way into the zip at `location`, and into a zip inside that.
    members: tuple[str, ...] = ()
    # The innermost zip. It stays open, as its index of thousands of images is slow to read.
    archive: ZipFile | None = None
    # True for a file that was named itself, rather than found in a folder or a zip.
    named: bool = False

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def rejected(self, message: str, line: int | None = None) -> Rejected:
        return Rejected(Problem(message, line, self.path))

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Gives this file's name to the problems raised inside."""
        try:
            yield
        except Unclear as error:
            raise Unclear(*map(self._placed, error.problems), question=error.question) from error
        except Rejected as error:
            raise Rejected(*map(self._placed, error.problems)) from error
        except UNREADABLE as error:
            cause = getattr(error, "strerror", None) or error
            raise self.rejected(f"The file cannot be read ({cause}). Copy or download it again.") from error

    def open(self) -> IO[bytes]:
        return self.archive.open(self.members[-1]) if self.archive else Path(self.location).open("rb")

    def text(self) -> str:
        with self.blamed(), self.open() as file:
            return decode(b"".join(self._chunks(file, LIST_BYTES)))

    def table(self, *, sheets: tuple[str, ...] = (), numbers: bool = False) -> Table:
        # Most datasets have no table, and need not wait for the table reader to load.
        from facebench.tables.read import read_table

        with self.blamed(), self._on_disk() as path:
            return read_table(path, name=self.name, limits=ROOMY, sheets=sheets, numbers=numbers)

    @contextmanager
    def _on_disk(self) -> Iterator[Path]:
        if not self.members:
            yield Path(self.location)
            return
        with self.open() as file, TemporaryDirectory() as folder:
            with Path(folder, "table").open("wb") as copy:
                copy.writelines(self._chunks(file, ROOMY.upload_bytes))
            yield Path(folder, "table")

    def _placed(self, problem: Problem) -> Problem:
        # The table reader names a workbook's sheet as the file.
        sheet = problem.file not in (None, self.name, self.path)
        return replace(problem, file=f"{self.path}, {problem.file}" if sheet else self.path)

    def _chunks(self, file: IO[bytes], limit: int) -> Iterator[bytes]:
        while chunk := file.read(MB):
            if file.tell() > limit:
                raise self.rejected(f"The file is over {megabytes(limit)}, too large for such a list.")
            yield chunk


def find_sources(paths: Sequence[Path]) -> list[Source]:
    """Sorted by path, so that nothing depends on the order of the arguments or of a folder."""
    found: list[Source] = []
    for path in dict.fromkeys(path.absolute() for path in paths):
        if path.is_dir():
            found += _in_folder(path.resolve())
        elif path.is_file():
            found += _unzipped(Source(path.name, str(path), named=True))
        else:
            raise Rejected(Problem("There is no such file or folder.", file=path.name))
    return sorted(found, key=lambda source: source.path)


def matching(sources: Sequence[Source], pattern: str) -> list[Source]:
    """The files whose whole name matches, in any letter case."""
    matches = re.compile(pattern, re.IGNORECASE).fullmatch
    return [source for source in sources if matches(source.name)]


def only_one(sources: Sequence[Source], pattern: str, wanted: str) -> Source:
    """The one file of a dataset that has one: under any name if it was named itself or stands alone."""
    found = [source for source in sources if source.named] or matching(sources, pattern)
    if len(found) > 1:
        raise Rejected(Problem(f"Found {listed([source.path for source in found])}. Name only one of them."))
    if not found and len(sources) != 1:
        raise not_found(sources, wanted)
    return (found or sources)[0]


def not_found(sources: Sequence[Source], wanted: str) -> Rejected:
    seen = f"only {listed([source.name for source in sources])}" if sources else "no files"
    return Rejected(Problem(f"Looked for {wanted}, and found {seen}."))


def is_hidden(path: str) -> bool:
    """True for what macOS, Office and version control leave beside a user's files."""
    return re.search(r"(^|/)(\.[^./]|~\$|__MACOSX)", path) is not None


def _in_folder(root: Path) -> Iterator[Source]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not is_hidden(name)]
        prefix = Path(folder).relative_to(root.parent).as_posix()
        for name in names:
            if not is_hidden(name):
                yield from _unzipped(Source(f"{prefix}/{name}", f"{folder}/{name}"))


def _unzipped(source: Source) -> Iterator[Source]:
    if len(source.members) == ZIP_DEPTH or not source.path.lower().endswith(".zip"):
        yield source
        return
    with source.blamed():
        archive = ZipFile(source.open() if source.archive else source.location)
    for member in archive.namelist():
        path = member.replace("\\", "/")
        if not (path.endswith("/") or is_hidden(path)):
            members = (*source.members, member)
            yield from _unzipped(Source(f"{source.path}/{path}", source.location, members, archive))
