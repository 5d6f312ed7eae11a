"""Stored files. None has a URL: each leaves through a view that checks who asks."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from benchmark.refusals import is_disk_full


class DurableStorage(FileSystemStorage):
    """A file appears whole or not at all, and is on the disk when `save` returns."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: "File[bytes]") -> str:
        path = Path(self.path(name))
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.writelines(content.chunks(1 << 20))
                file.flush()
                os.fsync(file.fileno())
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
        return name


def store(name: str, write: Callable[[IO[bytes]], Any]) -> str:
    with tempfile.TemporaryFile() as file:
        write(file)
        return default_storage.save(name, File(file))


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


def is_outage(error: Exception) -> bool:
    """Whether the storage is full or out of reach, rather than one file being lost."""
    from_s3 = type(error).__module__.startswith(("boto", "s3transfer"))
    return from_s3 or is_disk_full(error)
