"""The mirrored male busts: can flipped images stand in for collected ones in a gallery?"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import polars as pl

from facebench.datasets.columns import naturally, slice_column
from facebench.datasets.images import find_images
from facebench.datasets.sources import Source
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec
from facebench.datasets.truth import Brief, Truth
from facebench.tables.problems import Problem, Rejected, counted, listed, quoted

OCCLUSIONS = ("vanilla", "glasses", "hat")
# In the order in which each folder's five images were taken.
LIGHTINGS = ("warm", "cold", "low", "medium", "high")
HALF = ("pos_0", "pos_1", "pos_2")
COLLECTED = (*HALF, "pos_3", "pos_4")
MIRRORED = ("m_pos_3", "m_pos_4")
GALLERIES = {
    "collected": (COLLECTED, "all five positions, as photographed"),
    "mirrored": ((*HALF, *MIRRORED), "positions 0 to 2, and 3 and 4 made by mirroring 1 and 0"),
    "half": (HALF, "positions 0 to 2 alone"),
}
SHAPE = (
    rf"(?P<subject>[\w.-]+?)(?:\.zip)?/(?P<occlusion>{'|'.join(OCCLUSIONS)})/"
    r"(?P<position>pos_[0-4]|m_pos_[34])/(?P<angle>angle_\d)/(?P<stem>[^/]+)"
)
EXAMPLE = "3/vanilla/pos_0/angle_1/IMG_0001.JPG"
PUBLISHED_SUBJECTS = 11
# The camera counts its files up to this, then starts again.
COUNTER = 10_000


class Folder(NamedTuple):
    subject: str
    occlusion: str
    position: str
    angle: str

    def __str__(self) -> str:
        return "/".join(self)


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    notes: list[str] = []
    folders: dict[Folder, set[str]] = defaultdict(set)
    for match in find_images(sources, SHAPE, EXAMPLE, notes):
        folder = Folder(match["subject"], *map(str.lower, match.group("occlusion", "position", "angle")))
        folders[folder].add(match[0].rpartition("/")[2])
    images = _images(folders)
    subjects = tuple(images["subject"].unique(maintain_order=True))
    if len(subjects) < 2:
        raise Rejected(Problem("Identification needs two subjects or more. Give all six downloads."))
    if len(subjects) < PUBLISHED_SUBJECTS:
        notes.append(f"Found {len(subjects)} subjects. The six downloads together have {PUBLISHED_SUBJECTS}.")
    enrolled = (pl.col("occlusion") == "vanilla") & (pl.col("lighting") == "medium")
    probes = _probes(images.filter(~enrolled, pl.col("position").is_in(COLLECTED)))
    protocols = tuple(
        _protocol(slug, words, probes, subjects, images.filter(enrolled, pl.col("position").is_in(positions)))
        for slug, (positions, words) in GALLERIES.items()
        if set(positions) <= {folder.position for folder in folders}
    )
    return DatasetSpec(
        title="Mirrored male busts",
        description="Men photographed in five positions under changing light: bare, in glasses and in a hat. "
        "Three galleries share one set of probes, to show what a mirrored image is worth.",
        protocols=protocols,
        default="collected",
        citation="A Dataset for Comparing Mirrored and Non-Mirrored Male Bust Images for Facial Recognition.",
        homepage="https://doi.org/10.17632/7w73p32pcn.1",
        notes=tuple(notes),
    )


def _images(folders: dict[Folder, set[str]]) -> pl.DataFrame:
    """Every subject must have every folder that any subject has, and each folder all five images."""
    subjects, occlusions, positions, angles = map(set, zip(*folders, strict=True))
    expected = product(
        naturally(subjects),
        [occlusion for occlusion in OCCLUSIONS if occlusion in {"vanilla", *occlusions}],
        COLLECTED if positions.isdisjoint(MIRRORED) else (*COLLECTED, *MIRRORED),
        sorted(angles),
    )
    names = {folder: folders.get(folder, set()) for folder in map(Folder._make, expected)}
    if odd := [folder for folder, found in names.items() if len(found) != len(LIGHTINGS)]:
        others = f" Also incomplete: {listed(odd[1:])}." if odd[1:] else ""
        raise Rejected(
            Problem(
                f"{quoted(odd[0])} has {counted(len(names[odd[0]]), 'image')}, but needs {len(LIGHTINGS)}: "
                f"only their order tells the lighting. Give all six downloads, whole.{others}"
            )
        )
    rows = [
        (f"{folder}/{name}", *folder, lighting)
        for folder, found in names.items()
        for name, lighting in zip(_as_taken(found), LIGHTINGS, strict=True)
    ]
    return pl.DataFrame(rows, schema=["image", *Folder._fields, "lighting"], orient="row")


def _as_taken(names: set[str]) -> list[str]:
    ordered = naturally(names)
    counts = [int(count[1]) for name in ordered if (count := re.match(r"IMG_(\d{4})\.", name, re.IGNORECASE))]
    for place in range(1, len(counts)):
        if counts[place] - counts[place - 1] > COUNTER // 2:
            return ordered[place:] + ordered[:place]
    return ordered


def _probes(images: pl.DataFrame) -> pl.DataFrame:
    digits = [str(digit) for digit in range(10)]
    return images.select("subject", id="image", label="subject").with_columns(
        slice_column("occlusion", images["occlusion"], OCCLUSIONS),
        slice_column("position", images["position"].str.tail(1), digits),
        slice_column("angle", images["angle"].str.tail(1), digits),
        slice_column("lighting", images["lighting"], LIGHTINGS),
    )


def _protocol(
    slug: str, words: str, probes: pl.DataFrame, subjects: tuple[str, ...], gallery: pl.DataFrame
) -> ProtocolSpec:
    gallery = gallery.select("image", "subject")
    question = (
        f"Say how alike each probe is to each subject. The gallery has the unoccluded, medium-lit images of "
        f"{words}. The probes are the collected images that are in none of the three galleries."
    )
    return ProtocolSpec(
        slug,
        f"{slug.capitalize()} gallery",
        question,
        Truth(Brief("identification", classes=subjects, gallery=tuple(gallery.rows())), probes),
        own=True,
        materials={"gallery.csv": gallery},
        question=question,
    )
