"""A challenge file on its way to a server, with the lists that it names."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from facebench.datasets.sources import is_hidden
from facebench.sealing.folders import EXTENSION
from facebench.tables.problems import Problem, Rejected
from facebench.tables.text import decode

MOST_BYTES = 1 << 19


def text_of(content: bytes) -> str:
    if len(content) > MOST_BYTES:
        raise Rejected(
            Problem(f"A challenge file has at most {MOST_BYTES:,} bytes. Is this one of its lists?")
        )
    return re.sub(r"\r\n?", "\n", decode(content))


def read_text(file: Path) -> str:
    with file.open("rb") as opened:
        return text_of(opened.read(MOST_BYTES + 1))


def parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Rejected(Problem(f"The challenge file is not TOML: {error}.")) from None


def beside(file: Path, path: str) -> Path | None:
    """The file or folder that a `path` names."""
    found = file.parent / path
    # Unlike pathlib's, this is also False for a name that is too long.
    return found if path and os.path.exists(found) else None  # noqa: PTH110


def _named_paths(challenge: dict[str, Any]) -> Iterator[str]:
    """What has another shape is for the server to name as a mistake."""
    protocols = challenge.get("protocols")
    for table in protocols.values() if isinstance(protocols, dict) else ():
        given = table.get("path") if isinstance(table, dict) else None
        yield from (
            path.strip() for path in (given if isinstance(given, list) else [given]) if isinstance(path, str)
        )


@contextmanager
def lists_of(file: Path) -> Iterator[dict[str, Path]]:
    """The file to send for each path that is there."""
    found = {name: path for name in _named_paths(parse(read_text(file))) if (path := beside(file, name))}
    with TemporaryDirectory() as scratch:
        yield {
            name: _zipped(path.resolve(), Path(scratch, str(place))) if path.is_dir() else path
            for place, (name, path) in enumerate(found.items())
        }


def _zipped(folder: Path, into: Path) -> Path:
    """An image goes as its name alone."""
    into.mkdir()
    with ZipFile(
        zipped := into / f"{folder.name}.zip", "w", ZIP_DEFLATED, strict_timestamps=False
    ) as archive:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder).as_posix()
            if is_hidden(name) or not path.is_file():
                continue
            if EXTENSION.search(name):
                archive.writestr(name, b"")
            else:
                archive.write(path, name)
    return zipped
