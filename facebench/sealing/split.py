"""The public and the private split, drawn for all of a dataset's protocols together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.datasets.truth import Truth
from facebench.scoring.registry import task_of
from facebench.sealing.balance import PUBLIC_SHARE, Numbers, cells, dense, draw_public
from facebench.sealing.names import PLACE, SOURCE, Names, Places, Words, image_columns, subject_columns
from facebench.sealing.overlap import SAME_LABELS
from facebench.sealing.scorable import unscorable

# How far the public share may stray before whole subjects are given up for single trials.
TOLERANCE = 0.1
# Above 0 for public, below 0 for private.
Votes = npt.NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Links:
    """What ties a protocol's trials to each other."""

    # One array for each image and subject column, in one numbering of all images and subjects.
    nodes: list[Places]
    # The same for trials that have the same images.
    secrets: Words


def divide(
    truths: Mapping[str, Truth], images: Names, subjects: Names, beside: Sequence[Truth] = ()
) -> dict[str, Truth]:
    """Fills what is null in each `split` column. Later protocols follow the earlier ones where they can.

    A trial that is also in one of the sealed truths `beside` keeps its side, or the public value of one
    protocol would tell private labels of the other.
    """
    links = {slug: _links(truth, images, subjects) for slug, truth in truths.items()}
    size = len(images.own) + len(subjects.own)
    divided = dict(truths)
    waiting = [slug for slug, truth in truths.items() if truth.table["split"].has_nulls()]
    joint = _components(list(links.values()), size) if waiting and len(truths) > 1 else None
    for slug in waiting:
        siblings = [(links[other], _votes(divided[other])) for other in truths if other != slug]
        taken = _sides_in(beside, truths[slug])
        if taken is not None:
            siblings.append((links[slug], _votes(replace(truths[slug], table=taken.to_frame()))))
        drawn = _drawn(truths[slug], links[slug].secrets, _groupings(links[slug], siblings, joint, size))
        if taken is not None:
            sides = pl.coalesce(truths[slug].table["split"], taken, "split")
            drawn = replace(drawn, table=drawn.table.with_columns(split=sides))
        divided[slug] = drawn
    return {slug: replace(each, table=each.table.drop(f"^{PLACE}.*$")) for slug, each in divided.items()}


def _sides_in(others: Sequence[Truth], truth: Truth) -> pl.Series | None:
    """The side of each trial in the first of the others that has it. None where none has any.

    Only lists with the same labels count: another may number other images, or ask something else of them.
    """
    others = [other for other in others if other.table["label"].dtype == truth.table["label"].dtype]
    if not others or (image_columns(truth.table) == ["id"] and task_of(truth.brief).matches_pairs):
        return None

    def trials(table: pl.DataFrame) -> pl.DataFrame:
        named = (pl.col(SOURCE + name).cast(pl.String) for name in image_columns(table))
        return table.select("label", "split", trial=pl.concat_str(named, separator="\n"))

    own, sides = trials(truth.table), pl.Series("split", [None] * len(truth.table), pl.String)
    for other in others:
        both = own.join(trials(other.table).unique("trial"), "trial", "left", maintain_order="left")
        if (both["label"] == both["label_right"]).sum() >= SAME_LABELS * both["label_right"].count():
            sides = sides.fill_null(both["split_right"])
    return sides if sides.count() else None


def _drawn(truth: Truth, secrets: Words, groupings: Iterator[tuple[Numbers, Votes]]) -> Truth:
    """The split from the first grouping that gives a good one, else from the last."""
    own = _votes(truth)
    unsettled = np.flatnonzero(own == 0)
    kinds = cells(truth.where(own == 0) if own.any() else truth)
    for groups, votes in groupings:
        settled, followed = np.bincount(groups, own), np.bincount(groups, votes)
        leaning = np.where(settled, settled, followed).astype(float)[groups[unsettled]]
        public = draw_public(dense(groups[unsettled]), secrets[unsettled], kinds, leaning=leaning)
        sides = pl.Series(["private", "public"]).gather(public.astype(np.uint8))
        split = truth.table["split"].clone().scatter(unsettled, sides) if own.any() else sides
        drawn = replace(truth, table=truth.table.with_columns(split=split))
        if (own.any() or _fair(drawn)) and not unscorable(drawn):
            break
    return drawn


def _links(truth: Truth, images: Names, subjects: Names) -> Links:
    table = truth.table
    pictured = [table[PLACE + name].to_numpy() for name in image_columns(table)]
    people = subject_columns(table) or ([SOURCE + "label"] if truth.brief.gallery else [])
    nodes = [*pictured, *(subjects.places(table[name]) + np.int32(len(images.own)) for name in people)]
    return Links(nodes, np.add.reduce([images.draw[places] for places in pictured]))


def _votes(truth: Truth) -> Votes:
    votes = truth.table["split"].replace_strict({"public": 1.0, "private": -1.0}, return_dtype=pl.Float64)
    return votes.fill_null(0).to_numpy()


def _groupings(
    links: Links, siblings: list[tuple[Links, Votes]], joint: Numbers | None, size: int
) -> Iterator[tuple[Numbers, Votes]]:
    """Ways to group the rows, coarsest first, each with the side that other protocols gave each row."""
    first, silent = links.nodes[0], np.zeros(len(links.secrets))
    by_node = np.zeros(size)
    for sibling, votes in siblings:
        by_node += sum(np.bincount(nodes, votes, size) for nodes in sibling.nodes)
    by_row = np.add.reduce([np.sign(by_node)[nodes] for nodes in links.nodes])
    if joint is not None:
        yield joint[first], by_row
    connected = _components([links], size)[first] if len(links.nodes) > 1 else first
    if by_row.any():
        yield connected, by_row
    yield connected, silent
    single = dense(links.secrets)
    if by_row.any():
        yield single, np.add.reduce([_same_trials(links, *sibling) for sibling in siblings])
    yield single, silent


def _same_trials(links: Links, sibling: Links, votes: Votes) -> Votes:
    public, private = (np.isin(links.secrets, sibling.secrets[side]) for side in (votes > 0, votes < 0))
    return np.select([public, private], [1.0, -1.0])


def _components(lists: list[Links], size: int) -> Numbers:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = [(links.nodes[0], nodes) for links in lists for nodes in links.nodes[1:] or links.nodes]
    ends = tuple(map(np.concatenate, zip(*edges, strict=True)))
    graph = coo_array((np.ones(len(ends[0]), bool), ends), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1])


def _fair(truth: Truth) -> bool:
    share = (pl.col("split") == "public").mean()
    # Keeping subjects apart is worth some imbalance in ratings or classes, but not a side without impostors.
    shares = truth.table.select(share.over("label") if task_of(truth.brief).matches_pairs else share)
    return bool(((shares.to_series() - PUBLIC_SHARE).abs().round(9) <= TOLERANCE).all())
