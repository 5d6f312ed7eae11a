"""FG-NET, under the two stages of Ramanathan and Chellappa's verification across age progression."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import polars as pl

from facebench.datasets.columns import dealt, pair_truth, shuffled, slice_column
from facebench.datasets.images import find_images
from facebench.datasets.pairs import Pair, pair_table
from facebench.datasets.sources import Source
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec
from facebench.datasets.truth import Brief
from facebench.tables.problems import Problem, Rejected

SHAPE = r"(?P<stem>(?P<subject>\d{1,5})A(?P<age>\d{1,3})[a-z]?)"
FOLDS = 10
# Each range of years by its largest gap.
GAPS = {0: "0", 2: "1-2", 4: "3-4", 7: "5-7", 9: "8-9", 999: "10+"}
CLASSES = ("1-2", "3-4", "5-7", "8-9")
VERIFICATION = (
    "Say how alike the two faces of each pair are. No person is in two folds, and each fold has as many "
    "impostor as genuine pairs at every age gap, so the gap gives nothing away."
)
YEARS = "Both faces of a pair show one person. Say how many years lie between them: 1-2, 3-4, 5-7 or 8-9."
AGE_GAP = f"{YEARS} No person is in two folds. Predict each fold with a model trained on the others."


class Image(NamedTuple):
    age: int
    subject: str
    name: str


class AgedPair(NamedTuple):
    pair: Pair
    gap: int
    fold: int


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    notes: list[str] = []
    matches = sorted(find_images(sources, SHAPE, "001A02.JPG", notes), key=lambda match: match[0])
    images = {
        match["stem"].lower(): Image(int(match["age"]), match["subject"], match[0]) for match in matches
    }
    if len(images) < len(matches):
        notes.append(f"{len(matches) - len(images):,} image names came twice and were counted once.")
    groups = _groups(sorted(images.values()))
    protocols = (*_verification(groups), *_age_gap(groups))
    if not protocols:
        raise Rejected(Problem("These images give too few pairs for two folds. Give the whole dataset."))
    return DatasetSpec(
        title="FG-NET",
        description="The same people from childhood on. FG-NET defines no pairs; these protocols follow the "
        "two stages of Ramanathan and Chellappa's Face Verification across Age Progression.",
        protocols=protocols,
        default=protocols[0].slug,
        citation="The FG-NET Aging Database. Protocols after N. Ramanathan and R. Chellappa, Face "
        "Verification across Age Progression.",
        homepage="https://yanweifu.github.io/FG_NET_data/",
        notes=tuple(notes),
    )


def _groups(images: list[Image]) -> list[tuple[list[AgedPair], list[AgedPair]]]:
    """The genuine and the impostor pairs of each fold and exact gap, the younger face first."""
    subjects = shuffled({image.subject for image in images}, seed="fgnet")
    # An impostor pair needs two people in its fold.
    folds = dealt(subjects, max(1, min(FOLDS, len(subjects) // 2)))
    groups: dict[tuple[int, int], tuple[list[AgedPair], list[AgedPair]]] = defaultdict(lambda: ([], []))
    for fold in set(folds.values()):
        for a, b in combinations([image for image in images if folds[image.subject] == fold], 2):
            pair = AgedPair(Pair(a.subject, a.name, b.subject, b.name), b.age - a.age, fold)
            groups[fold, pair.gap][a.subject != b.subject].append(pair)
    return list(groups.values())


def _verification(groups: list[tuple[list[AgedPair], list[AgedPair]]]) -> Iterator[ProtocolSpec]:
    pairs = [
        pair for group in groups for kind in group for pair in _drawn(kind, "draw")[: min(map(len, group))]
    ]
    if (table := _table(pairs)) is not None:
        truth = pair_truth(
            table.with_columns(slice_column("age_gap", table["gap"], GAPS.values())).drop("gap")
        )
        yield ProtocolSpec("verification", "Verification across ages", VERIFICATION, truth, own=True)


def _age_gap(groups: list[tuple[list[AgedPair], list[AgedPair]]]) -> Iterator[ProtocolSpec]:
    pairs = [pair for genuine, _ in groups for pair in genuine if _range(pair.gap) in CLASSES]
    if (table := _table(pairs)) is not None:
        table = table.select("image_a", "image_b", "fold", subject="subject_a", label="gap")
        truth = pair_truth(table, Brief("classification", classes=CLASSES, ordered=True))
        yield ProtocolSpec("age-gap", "Age gap of a genuine pair", AGE_GAP, truth, own=True, question=YEARS)


def _table(pairs: list[AgedPair]) -> pl.DataFrame | None:
    if len({pair.fold for pair in pairs}) < 2:
        return None
    pairs = sorted(_drawn(pairs, "order"), key=lambda pair: pair.fold)
    return pair_table([aged.pair for aged in pairs]).with_columns(
        fold=pl.Series([pair.fold for pair in pairs], dtype=pl.Int16),
        gap=pl.Series([_range(pair.gap) for pair in pairs]),
    )


def _drawn(pairs: list[AgedPair], seed: str) -> list[AgedPair]:
    # By the names without their extensions, which a converted copy of the images changes.
    named = {f"{aged.pair.image_a.split('.')[0]} {aged.pair.image_b.split('.')[0]}": aged for aged in pairs}
    return [named[name] for name in shuffled(named, seed=seed)]


def _range(gap: int) -> str:
    return next(name for largest, name in GAPS.items() if gap <= largest)
