"""Pair lists in QLFW's format over impaired images."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from random import Random
from typing import NamedTuple

import polars as pl

from facebench.datasets.qlfw import EVERY_VERSION, LISTS, PAIRED, UNOFFICIAL
from facebench.methods.impaired_set import Original
from facebench.methods.impairments import CLEAN, VERSIONS
from facebench.methods.pixels import write_whole


class Line(NamedTuple):
    """The first image is clean, and the second is in `version`."""

    first: str
    second: str
    version: str


# Fold after fold, its matched lines and then its mismatched ones.
Blocks = list[list[Line]]


def deal_versions(pairs: pl.DataFrame, *, seed: int) -> dict[str, Blocks]:
    """Each list by its code. All have the same pairs, so that they differ by the impairment alone."""
    blocks = pairs.sort("fold", ~pl.col("label").cast(bool), "id").partition_by("fold", "label")
    return {
        code: list(_paired(blocks) if code == PAIRED else _dealt(blocks, code, Random(f"{seed}:{code}")))
        for code in LISTS
    }


def _paired(blocks: Sequence[pl.DataFrame]) -> Iterator[list[Line]]:
    for block in blocks:
        pairs = block.select("image_a", "image_b").rows()
        yield [Line(first, second, version) for first, second in pairs for version in VERSIONS]


def _dealt(blocks: Sequence[pl.DataFrame], code: str, random: Random) -> Iterator[list[Line]]:
    versions = [version for version in VERSIONS[1:] if code in ("al", version[:2])]
    random.shuffle(versions)
    # Dealt in turn to each kind of pair, so that a version says nothing about the label.
    turns = {label: cycle(versions) for label in (0, 1)}
    for block in blocks:
        dealt = [next(turns[label]) for label in block["label"]]
        random.shuffle(dealt)
        yield list(map(Line, block["image_a"], block["image_b"], dealt))


def versions_used(lists: Mapping[str, Blocks]) -> dict[str, set[str]]:
    """By the original's path."""
    used = defaultdict(set)
    for line in (line for blocks in lists.values() for block in blocks for line in block):
        used[line.first].add(CLEAN)
        used[line.second].add(line.version)
    return used


def write_lists(
    lists: Mapping[str, Blocks], originals: Mapping[str, Original], out: Path, *, seed: int
) -> None:
    for code, blocks in lists.items():
        texts = [f"# Made by facebench impair, with seed {seed}. This is {UNOFFICIAL}."]
        if code == PAIRED:
            texts.append(f"# It has {EVERY_VERSION}.")
        # QLFW's count line has no way to state unequal folds.
        if len(set(map(len, blocks))) == 1:
            texts.append(f"{len(blocks) // 2}\t{len(blocks[0])}")
        texts += [_text(line, originals) for block in blocks for line in block]
        write_whole(out / f"pairs_{code}.txt", "".join(f"{text}\n" for text in texts).encode())


def _text(line: Line, originals: Mapping[str, Original]) -> str:
    a, b = originals[line.first], originals[line.second]
    other = [b.subject] if a.subject != b.subject else []
    return "\t".join([a.subject, f"{a.number}_{CLEAN}.jpg", *other, f"{b.number}_{line.version}.jpg"])
