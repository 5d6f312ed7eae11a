"""Loads code of the server's apps, which the library knows by name only."""

import os
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

APPS = ("benchmark", "evaluation", "leaderboard")


def from_app(name: str) -> Any:
    """The object at `module:attribute`.

    Research repositories have modules of the apps' names, which would hide the apps. So such folders are
    taken off the path first, for this process and for those that it starts.
    """
    sys.path[:] = [entry for entry in sys.path if not _hides_an_app(entry)]
    if "PYTHONPATH" in os.environ:
        entries = os.environ["PYTHONPATH"].split(os.pathsep)
        os.environ["PYTHONPATH"] = os.pathsep.join(entry for entry in entries if not _hides_an_app(entry))
    return resolve_name(name)


def _hides_an_app(entry: str) -> bool:
    folder = Path(entry).resolve()
    names = (app + suffix for app in APPS for suffix in ("", ".py"))
    return folder != Path(__file__).resolve().parents[2] and any((folder / name).exists() for name in names)
