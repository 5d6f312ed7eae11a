"""Puts a bundle in a folder. It replaces only what an earlier bundle wrote and nobody has changed."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import click

from facebench.exports.bundle import MANIFEST, digest
from facebench.tables.problems import listed


def file_digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def write_bundle(files: Mapping[str, bytes], folder: Path) -> None:
    try:
        earlier = _earlier(folder)
        taken = [name for name in files if folder / name not in earlier and _is_taken(folder / name)]
        if taken:
            raise click.ClickException(
                f"{folder} already has {listed(taken)}, which this command did not write or which changed "
                "since. Nothing was written. Choose another folder with --out."
            )
        for path in earlier:
            path.unlink()
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise click.ClickException(f"Cannot write {error.filename or folder}: {error.strerror}.") from error


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink() or path.parent.is_file()


def _earlier(folder: Path) -> set[Path]:
    try:
        digests = dict(json.loads((folder / MANIFEST).read_bytes())["files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()
    inside = (name for name in digests if (folder / name).resolve().is_relative_to(folder.resolve()))
    return {folder / MANIFEST} | {
        path
        for name in inside
        if (path := folder / name).is_file() and digest(path.read_bytes()) == digests[name]
    }
