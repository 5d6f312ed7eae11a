"""The public and the private split, drawn for all of a dataset's protocols together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt
import polars as pl

from benchmark.datasets.truth import Truth
from benchmark.sealing.balance import PUBLIC_SHARE, Numbers, Rows, cells, draw_public
from benchmark.sealing.names import SOURCE, Names, Places, Words, image_columns, subject_columns
from benchmark.sealing.scorable import unscorable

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


def divide(truths: Mapping[str, Truth], images: Names, subjects: Names) -> dict[str, Truth]:
    """Fills what is null in each `split` column. Later protocols follow the earlier ones where they can."""
    links = {slug: _links(truth, images, subjects) for slug, truth in truths.items()}
    size = len(images.own) + len(subjects.own)
    divided = dict(truths)
    waiting = [slug for slug, truth in truths.items() if truth.table["split"].has_nulls()]
    joint = _components(list(links.values()), size) if waiting and len(truths) > 1 else None
    for slug in waiting:
        truth, settled = truths[slug], truths[slug].table["split"]
        siblings = [(links[other], _votes(divided[other])) for other in truths if other != slug]
        kinds, own = cells(truth), _votes(truth)
        for groups, votes in _groupings(links[slug], siblings, joint, size):
            leaning = np.bincount(groups, own)
            leaning = np.where(leaning, leaning, np.bincount(groups, votes))
            public = pl.Series(draw_public(groups, links[slug].secrets, kinds, leaning=leaning))
            split = pl.coalesce(settled, public.replace_strict({True: "public", False: "private"}))
            divided[slug] = replace(truth, table=truth.table.with_columns(split=split))
            if _fair(divided[slug]) and not unscorable(divided[slug]):
                break
    return divided


def _links(truth: Truth, images: Names, subjects: Names) -> Links:
    table = truth.table
    pictured = [images.places(table[SOURCE + name]) for name in image_columns(table)]
    people = subject_columns(table) or ([SOURCE + "label"] if truth.brief.gallery else [])
    nodes = [*pictured, *(subjects.places(table[name]) + np.int32(len(images.own)) for name in people)]
    return Links(nodes, np.add.reduce([images.draw[places] for places in pictured]))


def _votes(truth: Truth) -> Votes:
    votes = truth.table["split"].replace_strict({"public": 1.0, "private": -1.0}, return_dtype=pl.Float64)
    return votes.fill_null(0).to_numpy()


def _groupings(
    links: Links, siblings: list[tuple[Links, Votes]], joint: Numbers | None, size: int
) -> Iterator[tuple[Numbers, Votes]]:
    """Each row's group and its siblings' votes, from the most to the least that could be kept together."""
    first, silent = links.nodes[0], np.zeros(len(links.secrets))
    by_node = np.zeros(size)
    for sibling, votes in siblings:
        by_node += sum(np.bincount(nodes, votes, size) for nodes in sibling.nodes)
    by_row = np.add.reduce([np.sign(by_node)[nodes] for nodes in links.nodes])
    if joint is not None:
        yield _dense(joint[first]), by_row
    connected = _dense(_components([links], size)[first])
    if by_row.any():
        yield connected, by_row
    yield connected, silent
    single = _dense(links.secrets)
    if by_row.any():
        yield single, np.add.reduce([_same_trials(links, *sibling) for sibling in siblings])
    yield single, silent


def _same_trials(links: Links, sibling: Links, votes: Votes) -> Votes:
    public: Rows = np.isin(links.secrets, sibling.secrets[votes > 0])
    return public.astype(float) - np.isin(links.secrets, sibling.secrets[votes < 0])


def _components(lists: list[Links], size: int) -> Numbers:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = [(links.nodes[0], nodes) for links in lists for nodes in links.nodes[1:] or links.nodes]
    ends = tuple(map(np.concatenate, zip(*edges, strict=True)))
    graph = coo_array((np.ones(len(ends[0]), bool), ends), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1])


def _dense(values: Numbers) -> Numbers:
    return pl.Series(values).rank("dense").to_numpy() - 1


def _fair(truth: Truth) -> bool:
    share = (pl.col("split") == "public").mean()
    # Keeping subjects apart is worth some imbalance in ratings or classes, but not a side without impostors.
    shares = truth.table.select(share.over("label") if truth.brief.task == "verification" else share)
    return bool(((shares.to_series() - PUBLIC_SHARE).abs().round(9) <= TOLERANCE).all())
