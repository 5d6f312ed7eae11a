"""A set in QLFW's manner from an organiser's own images: their names and their versions."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from random import Random

from facebench.datasets.columns import naturally
from facebench.datasets.sources import is_hidden
from facebench.methods.impairments import version_paths, write_versions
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


def write_images(
    root: Path, originals: Mapping[str, Original], wanted: Mapping[str, Set[str]], out: Path, *, seed: int
) -> int:
    """Writes the `wanted` versions of each original. Gives the number that no earlier run had written."""
    earlier = _earlier_record(out)
    # An earlier run may have used other originals, whose versions a later one must still be able to trust.
    record = {
        original.stem: {"source": path, "sha256": _digest(root / path), "seed": seed}
        for path, original in originals.items()
        if path in wanted or original.stem in earlier
    }
    _require_same_run(out, earlier, record)
    write_whole(out / RECORD, json.dumps(record, indent=1).encode())
    jobs = []
    for path, original in originals.items():
        files = version_paths(out / original.stem) if path in wanted else {}
        missing = {name: file for name, file in files.items() if name in wanted[path] and not file.exists()}
        if missing:
            jobs.append((root / path, missing, Random(f"{seed}:{original.stem}").getrandbits(64)))
    on_all_cores(write_versions, jobs, "Images")
    return sum(len(missing) for _, missing, _ in jobs)


def _digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:
        raise Rejected(Problem(f"The image cannot be read: {error.strerror}.", file=str(path))) from error


def _earlier_record(out: Path) -> dict[str, object]:
    if all(is_hidden(path.name) for path in out.glob("*")):
        return {}
    try:
        return dict(json.loads((out / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        cause = f"The folder is not empty, and has no sound {RECORD} of an earlier run. Name a new one."
        raise Rejected(Problem(cause, file=str(out))) from None


def _require_same_run(out: Path, earlier: Mapping[str, object], record: Mapping[str, object]) -> None:
    """Versions of another image under the same name would put wrong labels on pairs."""
    stale = {
        stem.partition("/")[0]
        for stem in earlier
        if earlier[stem] != record.get(stem) and any(map(Path.exists, version_paths(out / stem).values()))
    }
    if stale:
        cause = f"An earlier run made {listed(naturally(stale))} from other images or with another seed."
        raise Rejected(Problem(f"{cause} Delete those folders, or name a new --out.", file=str(out)))
