"""The folder that holds one server's database, files and secret key."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from platformdirs import user_data_path

DATABASE = "facebench.sqlite3"
FILES = "files"
SECRET_KEY = "secret-key"
# Lies in the home from the start of a restore to its end.
RESTORING = "restoring"


def home() -> Path:
    folder = Path(os.environ.get("FACEBENCH_HOME") or user_data_path("facebench")).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "lock").touch()
    except OSError as error:
        raise click.ClickException(f"Cannot use {folder} as FACEBENCH_HOME: {error.strerror}.") from None
    return folder


def whole_home() -> Path:
    folder = home()
    if (folder / RESTORING).exists():
        raise click.ClickException(
            f"A restore into {folder} has not finished. If it was stopped, run `facebench restore` again."
        )
    return folder


@contextmanager
def home_lock() -> Iterator[None]:
    """Lets one process at a time set the home up: `serve` and `import` may start together."""
    with (home() / "lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def private_file(name: str) -> Path:
    """A file in the home that only its owner can read, whatever the home's own mode."""
    path = home() / name
    if not path.exists():
        path.touch(mode=0o600)
    return path


def secret_key() -> str:
    with home_lock():
        path = private_file(SECRET_KEY)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
