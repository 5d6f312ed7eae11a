"""LFW's View 1 and View 2 as protocols, for LFW's own lists and for each of QLFW's."""

from collections.abc import Iterator, Sequence

import polars as pl

from facebench.datasets.columns import pair_truth
from facebench.datasets.pairs import Half, PairReader
from facebench.datasets.people import view1_people, view2_people
from facebench.datasets.sources import Source, matching
from facebench.datasets.spec import ProtocolSpec

VIEW2 = (
    "Say how alike the two faces of each pair are. Each fold is judged at a threshold fitted on the "
    "other folds. This is the view to report."
)
VIEW1 = (
    "The development split. Score the training pairs and the test pairs: the threshold is fitted on the "
    "first, and every value comes from the second."
)


def other_named(sources: Sequence[Source], ending: str) -> list[Source]:
    """The files that were named one by one and have none of the usual names."""
    usual = matching(sources, rf"((mis)?match)?(pairs|people)(DevTrain|DevTest)?{ending}\.(txt|csv|tsv)")
    return [source for source in sources if source.named and source not in usual]


def read_views(
    sources: Sequence[Source], reader: PairReader, *, ending: str = "", others: Sequence[Source] = ()
) -> Iterator[ProtocolSpec]:
    """`ending` is a pattern for what follows `pairs` or `people` in a name; `others` are View 2 lists."""

    def pairs(part: str, kind: str = "") -> list[Source]:
        return matching(sources, rf"{kind}pairs{part}{ending}\.(txt|csv|tsv)")

    def half(part: str) -> Half:
        return Half(pairs(part), pairs(part, "match"), pairs(part, "mismatch"))

    def people(part: str) -> list[Source]:
        # Kaggle's people.csv has lost View 2's folds, but View 1's lists have none to lose.
        pattern = rf"people{part}{ending}\."
        return matching(sources, f"{pattern}txt") or matching(sources if part else (), f"{pattern}csv")

    if (table := reader.view2([*pairs(""), *others])) is not None:
        yield _protocol("view2", "View 2", VIEW2, table, view2_people(people("")))
    if (table := reader.view1(half("DevTrain"), half("DevTest"))) is not None:
        yield _protocol("view1", "View 1", VIEW1, table, view1_people(people("DevTrain"), people("DevTest")))


def _protocol(
    slug: str, title: str, description: str, table: pl.DataFrame, materials: dict[str, pl.DataFrame]
) -> ProtocolSpec:
    return ProtocolSpec(
        slug, title, description, pair_truth(table), training_settings=True, materials=materials
    )
