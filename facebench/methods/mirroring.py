"""The mirrored positions of a tree of busts, made from the collected ones."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from facebench.datasets.mirror import EXAMPLE
from facebench.methods.pixels import FAITHFUL_JPEG, encoded, read_image, write_whole
from facebench.methods.progress import on_all_cores
from facebench.sealing.folders import image_paths
from facebench.tables.problems import Problem, Rejected

MIRRORS = {"0": "m_pos_4", "1": "m_pos_3"}
LIGHTS = 7
COLLECTED = re.compile(r"(.*/)?pos_([01])/angle_(\d+)/([^/]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Mirrored:
    written: int
    # Those that were there already, from an earlier run or from the dataset's authors.
    kept: int


def add_mirrored(root: Path) -> Mirrored:
    paths = image_paths(root)
    present = defaultdict(set)
    for path in map(root.joinpath, paths):
        present[path.parent].add(path.name)
    sources = _sources(root, paths)
    jobs = [
        (source, folder / name)
        for folder, wanted in sources.items()
        # Beside images of other names, ours would spoil the order that tells the lighting.
        if present[folder] <= wanted.keys()
        for name, source in wanted.items()
        if name not in present[folder]
    ]
    on_all_cores(_write_flipped, jobs, "Images")
    return Mirrored(len(jobs), sum(len(present[folder]) for folder in sources))


def _sources(root: Path, paths: list[str]) -> dict[Path, dict[str, Path]]:
    """For each mirrored folder, the collected images by name."""
    sources: dict[Path, dict[str, Path]] = defaultdict(dict)
    for match in filter(None, map(COLLECTED.fullmatch, paths)):
        above, position, angle, name = match.groups("")
        if not 1 <= int(angle) <= LIGHTS:
            cause = f"Only the light angles 1 to {LIGHTS} have a mirror image. Rename the folder."
            raise Rejected(Problem(cause, file=str(root / match[0])))
        sources[root / above / MIRRORS[position] / f"angle_{LIGHTS + 1 - int(angle)}"][name] = root / match[0]
    if not sources:
        cause = f"Found no image of pos_0 or pos_1, such as {EXAMPLE}. Name the tree of unpacked folders."
        raise Rejected(Problem(cause, file=str(root)))
    return sources


def _write_flipped(source: Path, target: Path) -> None:
    image, format = read_image(source), Image.registered_extensions()[target.suffix.lower()]
    options = FAITHFUL_JPEG if format == "JPEG" else {}
    profile = image.info.get("icc_profile")
    write_whole(target, encoded(ImageOps.mirror(image), format, icc_profile=profile, **options))
