"""Stored files. None has a URL: each leaves through a view that checks who asks."""

import io
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from benchmark.storage.atomic_writes import atomic_write, make_folder

# The version of the stored files' names and contents, kept in the file `format` beside them.
FORMAT = "1"


class DurableStorage(FileSystemStorage):
    """A file appears whole or not at all, and is on the disk when `save` returns."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: "File[bytes]") -> str:
        path = Path(self.path(name))
        make_folder(path.parent)
        with atomic_write(path) as file:
            file.writelines(content.chunks(1 << 20))
        return name


def store(name: str, write: Callable[[IO[bytes]], Any]) -> str:
    # In memory first: numpy and polars report a full disk without its error number.
    file = io.BytesIO()
    write(file)
    return default_storage.save(name, File(file))


def warm_up() -> None:
    """A bucket's client takes a second to load and make."""
    getattr(default_storage, "bucket", None)


def stored_format() -> str:
    if not default_storage.exists("format"):
        store("format", lambda file: file.write(FORMAT.encode()))
    with local_path("format") as path:
        return path.read_text().strip()


@contextmanager
def local_path(name: str) -> Iterator[Path]:
    """The stored file on this machine's disk, where the table readers can map it."""
    if isinstance(default_storage, FileSystemStorage):
        path = Path(default_storage.path(name))
        # A lost file is the server's fault; a reader would blame the user's file.
        path.stat()
        yield path
        return
    with default_storage.open(name) as stored, tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(stored, copy)
        copy.flush()
        yield Path(copy.name)
