"""A home as one zip file: its database, its stored files and its secret key."""

import json
import os
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import click

from benchmark.config.home import DATABASE, FILES, RESTORING, SECRET_KEY, home, home_lock, whole_home
from benchmark.storage.atomic_writes import PREFIX, atomic_write, make_folder

COMMENT = b"facebench backup, format 1"


def back_up(target: Path) -> list[str]:
    """Gives the files that the database names and the home lacks."""
    with _own_home("back up") as folder:
        if not _has_database(whole_home()):
            raise click.ClickException(
                f"There is no database in {folder}. Set FACEBENCH_HOME to the server's."
            )
        if target.exists():
            raise click.ClickException(f"{target} exists. Choose another name.")
        with (
            atomic_write(target) as file,
            ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
            closing(sqlite3.connect(folder / DATABASE, timeout=60)) as writer,
            closing(sqlite3.connect(folder / DATABASE, timeout=60)) as reader,
            tempfile.TemporaryDirectory(dir=target.parent, prefix=PREFIX) as scratch,
        ):
            archive.comment = COMMENT
            # The second pass takes what came during the first, which leaves little for the third.
            _add_new_files(archive, folder)
            _add_new_files(archive, folder)
            # A file is stored before its row and deleted after it. So while no row can change, the disk
            # has every file that the reader's snapshot names.
            writer.execute("BEGIN IMMEDIATE")
            reader.execute("BEGIN")
            reader.execute("SELECT count(*) FROM sqlite_master").fetchone()
            _add_new_files(archive, folder)
            writer.rollback()
            with closing(sqlite3.connect(Path(scratch, DATABASE))) as copy:
                reader.backup(copy)
                _require_integrity(copy)
                named = {f"{FILES}/{name}" for name in _named_files(copy) if name}
            archive.write(Path(scratch, DATABASE), DATABASE)
            return sorted(named - set(archive.namelist()))


def restore(source: Path) -> None:
    with _own_home("restore") as folder, home_lock():
        if _has_database(folder) and not (folder / RESTORING).exists():
            raise click.ClickException(f"{folder} has a database. Stop its server and move the folder aside.")
        try:
            with ZipFile(source) as archive:
                if archive.comment != COMMENT:
                    raise click.ClickException(f"{source} is not a backup that this facebench can read.")
                with atomic_write(folder / RESTORING):
                    pass
                for unfinished in folder.rglob(f"{PREFIX}*"):
                    unfinished.unlink()
                # SQLite would apply the log of an earlier database to this one.
                (folder / f"{DATABASE}-wal").unlink(missing_ok=True)
                for name in archive.namelist():
                    path = (folder / name).resolve()
                    if not path.is_relative_to(folder):
                        raise BadZipFile
                    make_folder(path.parent)
                    with archive.open(name) as packed, atomic_write(path) as file:
                        shutil.copyfileobj(packed, file)
        except (BadZipFile, EOFError, zlib.error):
            raise click.ClickException(f"{source} is damaged, or is not a backup.") from None
        (folder / RESTORING).unlink()


@contextmanager
def _own_home(verb: str) -> Iterator[Path]:
    for name in ("FACEBENCH_DATABASE_URL", "FACEBENCH_STORAGE_URL"):
        if os.environ.get(name):
            raise click.ClickException(
                f"{name} is set, so the home is not the whole server. Use that service's own tools to {verb}."
            )
    try:
        yield home()
    except (OSError, sqlite3.Error) as error:
        raise click.ClickException(f"Cannot {verb}: {getattr(error, 'strerror', error)}.") from None


def _require_integrity(database: sqlite3.Connection) -> None:
    try:
        (finding,) = database.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        finding = str(error)
    if finding != "ok":
        raise click.ClickException(
            f"The database is damaged ({finding.splitlines()[-1]}), so no backup was written. "
            "Keep the earlier backups, and restore the newest."
        )


def _named_files(database: sqlite3.Connection) -> Iterator[str]:
    """The files that rows name. It reads columns, not models, as the home may be of an older version."""
    columns = database.execute(
        "SELECT tables.name, columns.name FROM sqlite_master tables, pragma_table_info(tables.name) columns"
    )
    for table, column in columns.fetchall():
        if column == "materials":
            for (materials,) in database.execute(f"SELECT materials FROM {table} WHERE materials NOTNULL"):
                yield from json.loads(materials).values()
        # `expected_file` holds a description.
        elif column == "file" or (column.endswith("_file") and column != "expected_file"):
            # A format check's file is deleted once it has been read.
            kept = "WHERE NOT check_only" if table == "evaluation_submission" else ""
            yield from (name for (name,) in database.execute(f"SELECT {column} FROM {table} {kept}"))


def _has_database(folder: Path) -> bool:
    return (folder / DATABASE).is_file() and (folder / DATABASE).stat().st_size > 0


def _add_new_files(archive: ZipFile, folder: Path) -> None:
    added = set(archive.namelist())
    for path in [folder / SECRET_KEY, *(folder / FILES).rglob("*")]:
        name = path.relative_to(folder).as_posix()
        if name not in added and not path.name.startswith(PREFIX) and path.is_file():
            with suppress(FileNotFoundError):
                archive.write(path, name)
