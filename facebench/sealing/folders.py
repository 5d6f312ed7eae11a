"""The image files in an organiser's folder, and which of them a name means."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from facebench.datasets.sources import find_sources
from facebench.tables.problems import Problem, Rejected, listed

EXTENSION = re.compile(r"\.(jpe?g|jfif|jp2|png|bmp|p[gpn]m|tiff?|webp|avif|gif)$", re.IGNORECASE)


def image_paths(folder: Path) -> list[str]:
    """From the folder down, with forward slashes. An archive that lies beside its contents is passed over."""
    sources = (source for source in find_sources([folder]) if not source.members)
    return [source.path.partition("/")[2] for source in sources if EXTENSION.search(source.path)]


def locate(names: Sequence[str], folder: Path) -> list[Path]:
    """Each name's file."""
    return [folder / path for path in match_names(names, image_paths(folder), place=str(folder))]


def match_names(names: Sequence[str], known: Sequence[str], *, place: str) -> list[str]:
    """Each name's path. Either may have more folders in front, another letter case or another extension."""
    whole: dict[str, list[str]] = defaultdict(list)
    by_ending: dict[str, list[str]] = defaultdict(list)
    for path in known:
        whole[_plain(path)].append(path)
        for ending in _endings(path):
            by_ending[ending].append(path)

    def candidates(name: str) -> list[str]:
        shorter = next((whole[ending] for ending in _endings(name) if ending in whole), [])
        paths = whole.get(_plain(name)) or by_ending.get(_plain(name)) or shorter
        return [path for path in paths if path.rpartition("/")[2] == name.rpartition("/")[2]] or paths

    found = {name: candidates(name) for name in names}
    uses = Counter(paths[0] for paths in found.values() if len(paths) == 1)
    faults = {
        "Missing": ("Name the folder that holds them", [name for name in names if not found[name]]),
        "Several files for one name": (
            "Keep one copy of each",
            [path for paths in found.values() if len(paths) > 1 for path in paths],
        ),
        "Several names for one file": (
            "Name the folder that has a file for each",
            [name for name, paths in found.items() if len(paths) == 1 and uses[paths[0]] > 1],
        ),
    }
    problems = [
        Problem(f"{fault}: {listed(images)}. {remedy}.", file=place)
        for fault, (remedy, images) in faults.items()
        if images
    ]
    if problems:
        raise Rejected(*problems)
    return [found[name][0] for name in names]


def _plain(path: str) -> str:
    return unicodedata.normalize("NFC", EXTENSION.sub("", path.replace("\\", "/"))).casefold()


def _endings(path: str) -> Iterator[str]:
    parts = _plain(path).split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))
