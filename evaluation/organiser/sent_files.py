"""An organiser's uploads as files that the library can read."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile


@contextmanager
def on_disk(files: Sequence["UploadedFile[bytes]"]) -> Iterator[list[Path]]:
    """The uploads under their own names, by which a dataset's lists are told apart."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [
            Path(folder, str(place), Path(file.name or "upload").name) for place, file in enumerate(files)
        ]
        for path, file in zip(paths, files, strict=True):
            path.parent.mkdir()
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
        yield paths
