"""What readers see in place of a slice's code. Addresses and JSON keep the code."""

from collections.abc import Mapping
from typing import cast

import polars as pl

from facebench.datasets.truth import SLICE_PREFIX, Truth

SliceNames = Mapping[str, Mapping[str, str]]

RACES = {"A": "Asian", "C": "Caucasian"}
GENDERS = {"F": "female", "M": "male"}
SUBSETS = {race + gender: f"{RACES[race]} {GENDERS[gender]}" for race in RACES for gender in GENDERS}
ORIGINAL, CONTRAST = "or", "co"
IMPAIRMENTS = {
    "j2": "JPEG 2000",
    "jp": "JPEG",
    "wn": "white noise",
    "gb": "Gaussian blur",
    CONTRAST: "contrast change",
}
KINDS = {
    kind: name[0].upper() + name[1:]
    for kind, name in {ORIGINAL: "original", **IMPAIRMENTS, "mixed": "mixed"}.items()
}
_VERSIONS = {f"{ORIGINAL}-0": KINDS[ORIGINAL]} | {
    f"{kind}-{number}": f"{name}, {'kind' if kind == CONTRAST else 'level'} {number}"
    for kind, name in KINDS.items()
    if kind != ORIGINAL
    for number in "1234"
}
# Each dataset's ways of slicing, and the names of those whose codes are no words.
_DATASETS: dict[tuple[str, ...], SliceNames] = {
    ("subset", "gender", "race"): {"subset": SUBSETS},
    ("impairment", "level", "impairment_level"): {"impairment": KINDS, "impairment_level": _VERSIONS},
    ("occlusion", "position", "angle", "lighting"): {
        "occlusion": {"vanilla": "No occlusion", "glasses": "Glasses", "hat": "Hat"}
    },
}


def names_of(truth: Truth) -> SliceNames:
    """For trials that are sliced as one of the datasets is. In an organiser's own list, `AF` may be Africa.

    It gives the names of absent slices too, so that it tells nothing of a sealed list.
    """
    for ways, names in _DATASETS.items():
        if set(ways) <= set(truth.slice_names) and all(_codes(truth, by) <= set(names[by]) for by in names):
            return names
    return {}


def _codes(truth: Truth, by: str) -> set[str]:
    return set(cast(pl.Enum, truth.table[SLICE_PREFIX + by].dtype).categories)
