"""One column for each class, rating or gallery entry. Together they are one candidate for the answers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from facebench.predictions.choice import Truths, choose_column
from facebench.predictions.columns import Column
from facebench.predictions.lookup import ABSENT
from facebench.predictions.names import Names
from facebench.tables.problems import Problem, Rejected, listed

# What may stand around the name in a heading: nothing, or as in `p3`, `pred_prob_sad` and `sad_prob`.
AFFIXES = ("^", r"^[A-Za-z]+[_ -]?", r"^.*[_ -]", r"[_ -][A-Za-z]+$")


@dataclass(frozen=True, eq=False)
class Block:
    # In the order of the names.
    columns: Sequence[Column]
    # What the headings share beside the names.
    affix: str
    # True where the headings name nothing, so that only their order tells the columns apart.
    by_order: bool = False


def find_blocks(columns: Sequence[Column], names: Names) -> list[Block]:
    blocks: list[Block] = []
    rest = [column for column in columns if not column.is_truth]
    for pattern in AFFIXES:
        if len(rest) < len(names.known):
            break
        for affix, found in _groups(rest, names, pattern):
            if len(found) == len(names.known):
                if twice := next((same for same in found.values() if len(same) > 1), None):
                    raise Rejected(Problem(f"The columns {listed(twice)} mean the same. Keep only one."))
                blocks.append(Block([found[place][0] for place in range(len(found))], affix))
        taken = {column for block in blocks for column in block.columns}
        rest = [column for column in rest if column not in taken]
    if blocks:
        return blocks
    numeric = [column for column in rest if column.is_numeric]
    if len(numeric) == len(names.known) and _are_in_order(numeric):
        return [Block(numeric, re.sub(r"\d+$", "", numeric[0].heading).lower(), by_order=True)]
    return []


def choose_block(blocks: Sequence[Block], given: Column | None, *, shown: Sequence[Block] = ()) -> Block:
    """A block is named by any of its columns. `shown` are those that equal the labels."""
    if named := [block for block in blocks if given in block.columns]:
        return named[0]
    firsts = {block.columns[0]: block for block in blocks}
    exact = [first for first, block in firsts.items() if not block.affix]
    truths = Truths((), [block.columns[0] for block in shown])
    return firsts[choose_column(list(firsts), asked=exact, fitting=firsts, truths=truths, blocks=firsts)]


def unheaded(columns: Sequence[Column], names: Names) -> list[str]:
    """The names that the fullest set of headings lacks."""
    groups = (found for pattern in AFFIXES for _, found in _groups(columns, names, pattern))
    fullest = max(groups, key=len, default={})
    return [str(name) for place, name in enumerate(names.known) if place not in fullest]


def _groups(
    columns: Sequence[Column], names: Names, pattern: str
) -> Iterator[tuple[str, dict[int, list[Column]]]]:
    """For each affix, the columns that each name heads."""
    if not columns:
        return
    headings = pl.Series([column.heading for column in columns], dtype=pl.String)
    places = names.find(headings.str.replace(pattern, ""))
    affixes = headings.str.extract(pattern, 0).fill_null("").to_list()
    groups: dict[str, dict[int, list[Column]]] = defaultdict(lambda: defaultdict(list))
    for at in np.flatnonzero(places != ABSENT).tolist():
        groups[affixes[at].lower()][int(places[at])].append(columns[at])
    yield from groups.items()


def _are_in_order(columns: Sequence[Column]) -> bool:
    """Whether the headings say no more than the order does: none, all alike, or `0`, `1`, `2`."""
    stems = {re.sub(r"\d+$", "", column.heading) for column in columns}
    numbers = ["".join(re.findall(r"\d+$", column.heading)) for column in columns]
    counts = [str(place) for place in range(len(columns) + 1)]
    return len(stems) == 1 and (
        len(set(numbers)) == 1 or numbers == counts[:-1] or (numbers == counts[1:] and stems != {""})
    )
