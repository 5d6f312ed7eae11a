"""The files behind the paths that an organiser names, whether loose, in folders or in zips."""

import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from benchmark.tables.problems import Problem, Rejected

MEGABYTE = 2**20
# Download sites wrap an author's zip in one of their own.
ZIP_DEPTH = 2
# zipfile raises RuntimeError for an encrypted member and for a compression that it lacks.
UNREADABLE = (OSError, EOFError, RuntimeError, BadZipFile, zlib.error)


@dataclass(frozen=True, slots=True)
class Source:
    # From the named path's last part down, with forward slashes; a zip counts as a folder.
    path: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    # True for a file that was named itself, rather than found in a folder or a zip.
    named: bool = False

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def rejected(self, message: str, line: int | None = None) -> Rejected:
        return Rejected(Problem(message, line, self.path))

    def read(self, *, limit: int = 32 * MEGABYTE) -> bytes:
        try:
            with self.open() as file:
                content = file.read(limit + 1)
        except UNREADABLE as error:
            raise self.rejected(f"The file cannot be read ({_cause(error)}). Copy it again.") from error
        if len(content) > limit:
            raise self.rejected(f"The file is over {limit // MEGABYTE:,} MB, too large for such a list.")
        return content


def find_sources(paths: Sequence[Path]) -> list[Source]:
    """Sorted by path, so that nothing depends on the order of the arguments or of a folder."""
    found: list[Source] = []
    for path in dict.fromkeys(path.absolute() for path in paths):
        if path.is_dir():
            found += _in_folder(path.resolve())
        elif path.exists():
            found += _unzipped(Source(path.name, partial(path.open, "rb"), named=True))
        else:
            raise Rejected(Problem("There is no such file or folder.", file=path.name))
    return sorted(found, key=lambda source: source.path)


def matching(sources: Sequence[Source], pattern: str) -> list[Source]:
    """The files whose whole name matches, in any letter case."""
    matches = re.compile(pattern, re.IGNORECASE).fullmatch
    return [source for source in sources if matches(source.name)]


def not_found(sources: Sequence[Source], wanted: str) -> Rejected:
    seen = f"only {some([source.name for source in sources])}" if sources else "no files"
    return Rejected(Problem(f"Looked for {wanted}, and found {seen}."))


def some(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + rest


def _in_folder(root: Path) -> Iterator[Source]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not _hidden(name)]
        prefix = Path(folder).relative_to(root.parent).as_posix()
        for name in names:
            if not _hidden(name):
                yield from _unzipped(Source(f"{prefix}/{name}", partial(open, f"{folder}/{name}", "rb")))


def _unzipped(source: Source, depth: int = ZIP_DEPTH) -> Iterator[Source]:
    if not depth or not source.path.lower().endswith(".zip"):
        yield source
        return
    try:
        with source.open() as file, ZipFile(file) as archive:
            members = archive.namelist()
    except UNREADABLE as error:
        raise source.rejected(f"The zip cannot be read ({_cause(error)}). Download it again.") from error
    for member in members:
        parts = member.replace("\\", "/").removeprefix("./").split("/")
        if parts[-1] and not any(map(_hidden, parts)):
            inner = Source("/".join([source.path, *parts]), partial(_open_member, source, member))
            yield from _unzipped(inner, depth - 1)


@contextmanager
def _open_member(source: Source, member: str) -> Iterator[IO[bytes]]:
    with source.open() as file, ZipFile(file) as archive, archive.open(member) as inner:
        yield inner


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
