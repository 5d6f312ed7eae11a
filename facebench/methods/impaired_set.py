"""A set in QLFW's manner from an organiser's own images: their names, their versions and six pair lists."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path, PurePosixPath
from random import Random

import polars as pl

from facebench.datasets.columns import naturally
from facebench.datasets.qlfw import LISTS, UNOFFICIAL
from facebench.datasets.sources import is_hidden
from facebench.methods.impairments import VERSIONS, version_paths, write_versions
from facebench.methods.pixels import write_whole
from facebench.methods.progress import on_all_cores
from facebench.tables.problems import Problem, Rejected, listed, quoted

RECORD = "impaired.json"


@dataclass(frozen=True)
class Original:
    subject: str
    number: int

    @property
    def stem(self) -> str:
        return f"{self.subject}/{self.subject}_{self.number:04d}"


def name_images(images: Mapping[str, Sequence[str]]) -> dict[str, Original]:
    """From each subject's images. A name in a list can hold no space or separator."""
    originals: dict[str, Original] = {}
    taken: dict[str, str] = {}
    for subject in naturally(images):
        name = re.sub(r"^\.|[^\w.'-]", "_", unicodedata.normalize("NFC", subject))
        if (other := taken.setdefault(name.casefold(), subject)) != subject:
            cause = f"The subjects {quoted(other)} and {quoted(subject)} would both be {quoted(name)}."
            raise Rejected(Problem(f"{cause} Rename one."))
        paths = naturally(images[subject])
        originals |= {
            path: Original(name, n) for path, n in zip(paths, _numbers(subject, paths), strict=True)
        }
    return originals


def _numbers(subject: str, paths: Sequence[str]) -> Sequence[int]:
    """Images that are named as in LFW keep their numbers."""
    named = (re.fullmatch(rf"{re.escape(subject)}_(\d{{4}})", PurePosixPath(path).stem) for path in paths)
    numbers = [int(match[1]) for match in named if match]
    return numbers if len(set(numbers)) == len(paths) else range(1, len(paths) + 1)


def write_images(root: Path, originals: Mapping[str, Original], out: Path, *, seed: int) -> int:
    """Gives the number of originals that an earlier run had not finished."""
    record = {
        original.stem: {"source": path, "sha256": _digest(root / path), "seed": seed}
        for path, original in originals.items()
    }
    _require_same_run(out, record)
    write_whole(out / RECORD, json.dumps(record, indent=1).encode())
    jobs = [
        (root / path, out / original.stem, Random(f"{seed}:{original.stem}").getrandbits(64))
        for path, original in originals.items()
        if not all(map(Path.exists, version_paths(out / original.stem).values()))
    ]
    on_all_cores(write_versions, jobs, "Images")
    return len(jobs)


def _digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:
        raise Rejected(Problem(f"The image cannot be read: {error.strerror}.", file=str(path))) from error


def _require_same_run(out: Path, record: Mapping[str, object]) -> None:
    """Versions of another image under the same name would put wrong labels on pairs."""
    if all(is_hidden(path.name) for path in out.glob("*")):
        return
    try:
        earlier = dict(json.loads((out / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        cause = f"The folder is not empty, and has no sound {RECORD} of an earlier run. Name a new one."
        raise Rejected(Problem(cause, file=str(out))) from None
    stale = {
        stem.partition("/")[0]
        for stem in earlier
        if earlier[stem] != record.get(stem) and any(map(Path.exists, version_paths(out / stem).values()))
    }
    if stale:
        cause = f"An earlier run made {listed(naturally(stale))} from other images or with another seed."
        raise Rejected(Problem(f"{cause} Delete those folders, or name a new --out.", file=str(out)))


def write_lists(pairs: pl.DataFrame, originals: Mapping[str, Original], out: Path, *, seed: int) -> None:
    """All six have the same pairs, so that they differ by the impairment alone."""
    # Fold after fold, its matched pairs and then its mismatched ones.
    blocks = pairs.sort("fold", ~pl.col("label").cast(bool), "id").partition_by("fold", "label")
    heading = [f"# Made by facebench impair, with seed {seed}. This is {UNOFFICIAL}."]
    # QLFW's count line has no way to state unequal folds.
    if len(set(map(len, blocks))) == 1:
        heading.append(f"{len(blocks) // 2}\t{len(blocks[0])}")
    for code in LISTS:
        lines = [*heading, *_lines(blocks, originals, code, Random(f"{seed}:{code}"))]
        write_whole(out / f"pairs_{code}.txt", "".join(f"{line}\n" for line in lines).encode())


def _lines(
    blocks: Sequence[pl.DataFrame], originals: Mapping[str, Original], code: str, random: Random
) -> Iterator[str]:
    versions = [version for version in VERSIONS[1:] if code in ("al", version[:2])]
    random.shuffle(versions)
    # Dealt in turn to each kind of pair, so that a version says nothing about the label.
    turns = {label: cycle(versions) for label in (0, 1)}
    for block in blocks:
        dealt = [next(turns[label]) for label in block["label"]]
        random.shuffle(dealt)
        for first, second, version in zip(block["image_a"], block["image_b"], dealt, strict=True):
            a, b = originals[first], originals[second]
            other = [b.subject] if a.subject != b.subject else []
            yield "\t".join([a.subject, f"{a.number}_or_0.jpg", *other, f"{b.number}_{version}.jpg"])
