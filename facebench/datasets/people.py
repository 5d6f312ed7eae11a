"""LFW's and QLFW's people lists: who may be paired anew in the unrestricted setting."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from facebench.datasets.lists import malformed, read_one, split_lines
from facebench.datasets.sources import Source

# A set's people, each with the number of their images.
People = dict[str, int]


def view2_people(copies: Sequence[Source]) -> dict[str, pl.DataFrame]:
    sets = read_one(copies, partial(_sets, elsewhere={}))
    return _materials("fold", dict(enumerate(sets, 1))) if sets else {}


def view1_people(train: Sequence[Source], test: Sequence[Source]) -> dict[str, pl.DataFrame]:
    sets: dict[str, People] = {}
    taken: dict[str, str] = {}
    for role, copies in {"train": train, "test": test}.items():
        if found := read_one(copies, partial(_sets, elsewhere=taken)):
            sets[role] = {name: images for people in found for name, images in people.items()}
            taken |= dict.fromkeys(sets[role], f"in {copies[0].name}")
    return _materials("role", sets) if sets else {}


def _materials(column: str, sets: dict[str, People] | dict[int, People]) -> dict[str, pl.DataFrame]:
    table = {
        "subject": [name for people in sets.values() for name in people],
        "images": [images for people in sets.values() for images in people.values()],
        column: [part for part, people in sets.items() for _ in people],
    }
    return {"people.csv": pl.DataFrame(table)}


def _sets(source: Source, *, elsewhere: dict[str, str]) -> list[People]:
    # Where each name has stood already: on which line, or in which other file.
    taken: dict[str, str | int] = dict(elsewhere)
    if source.name.lower().endswith(".csv"):
        # Kaggle's copies have a header in place of the count.
        lines = split_lines(source, source.text(), start=r"\S+ \d+$")
        lines.insert(0, (1, [str(len(lines))]))
    else:
        lines = split_lines(source, source.text(), start=r"\d+( \d+)?$")
    # Each set's line and promised size. A list of several sets first gives their number.
    promises: list[tuple[int, int]] = []
    sets: list[People] = []
    for line in lines:
        number, fields = line
        if not fields[-1].isdecimal() or len(fields) > 2 or not (sets or fields[0].isdecimal()):
            raise malformed(source, line, "a count, or a name and its number of images")
        if fields[0].isdecimal():
            promises += [(number, int(count)) for count in fields]
            sets += [{} for _ in fields]
        elif fields[0] in taken:
            place = taken[fields[0]]
            where = f"on line {place}" if isinstance(place, int) else place
            raise source.rejected(f"{fields[0]} is also {where}. A person belongs to one set.", number)
        else:
            sets[-1][fields[0]], taken[fields[0]] = int(fields[1]), number
    found = [(len(people), "people") for people in sets]
    if len(sets) > 1 and not sets[0]:
        found[0] = (len(sets) - 1, "sets")
    for (number, promised), (count, things) in zip(promises, found, strict=True):
        if count != promised:
            raise source.rejected(
                f"This line promises {promised:,} {things}, but {count:,} follow. Download the list again.",
                number,
            )
    return [people for people in sets if people]
