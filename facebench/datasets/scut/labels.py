"""SCUT-FBP5500's lists of mean ratings, each checked against the others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from facebench.datasets.lists import malformed, read_one, split_lines
from facebench.datasets.sources import Source, matching, not_found
from facebench.tables.problems import Problem, Rejected, listed

SUBSETS = ("AF", "AM", "CF", "CM")
OLDER_NAMES = {"fty": "AF", "mty": "AM", "ftw": "CF", "mtw": "CM"}
LOWEST, HIGHEST = 1.0, 5.0
# The lists print six decimals.
ROUNDING = 1e-5
PREFIXES = {subset.lower(): subset for subset in SUBSETS} | OLDER_NAMES
NAME = rf"(?:.*[/\\])?({'|'.join(PREFIXES)})(\d+)(?:\.jpe?g)?"
IMAGE = re.compile(NAME, re.IGNORECASE)
DECIMAL_COMMA = re.compile(r',(?<=[;\t "]\d,)(?=\d)')

FOLDS = [f"test_{fold}" for fold in range(1, 6)]
SPLIT = ["train", "test"]
# Each of these groups of lists holds every image once.
PARTITIONS = [["All_labels"], FOLDS, SPLIT, *([test, test.replace("test", "train")] for test in FOLDS)]


@dataclass(frozen=True)
class Labels:
    # Every image's mean rating, in the published order.
    ratings: dict[str, float]
    # The images of each list that is there, by the list's name without its extension.
    lists: dict[str, list[str]]


@dataclass(frozen=True)
class _List:
    source: Source = field(compare=False)
    lines: dict[str, int] = field(compare=False)
    ratings: list[tuple[str, float]]


def image_name(text: str) -> str | None:
    """The image's name in the current release, whichever way it is written."""
    parts = IMAGE.fullmatch(text)
    return f"{PREFIXES[parts[1].lower()]}{parts[2]}.jpg" if parts else None


def read_labels(sources: Sequence[Source]) -> Labels:
    names = dict.fromkeys(name for partition in PARTITIONS for name in partition)
    copies = {name: matching(sources, rf"{name}\.(txt|csv)") for name in names}
    # The same rows stand in a dozen lists, so each is parsed once.
    parsed: dict[tuple[str, ...], tuple[str, float]] = {}
    found = {name: read_one(copies[name], lambda source: _read(source, parsed)) for name in names}
    lists = {name: rows for name, rows in found.items() if rows}
    if not lists:
        raise not_found(
            sources, "All_labels.txt, the folds test_1.txt to test_5.txt, or train.txt with test.txt"
        )
    for group in (FOLDS, SPLIT):
        _require(group, lists)
    ratings = _agreed(list(lists.values()))
    for partition in PARTITIONS:
        if all(name in lists for name in partition):
            _check_partition([lists[name] for name in partition], ratings)
    return Labels(ratings, {name: list(rows.lines) for name, rows in lists.items()})


def _read(source: Source, parsed: dict[tuple[str, ...], tuple[str, float]]) -> _List:
    lines: dict[str, int] = {}
    ratings = []
    for line in split_lines(source, DECIMAL_COMMA.sub(".", source.text()), start=rf"{NAME}( |$)"):
        number, fields = line[0], tuple(line[1])
        if not (row := parsed.get(fields)):
            image = image_name(fields[0])
            if not image or len(fields) != 2 or not re.fullmatch(r"\d+(\.\d*)?([eE][+-]\d+)?", fields[1]):
                raise malformed(source, line, "an image and its mean rating, as `AF1.jpg 3.25`")
            row = parsed[fields] = image, float(fields[1])
            if not LOWEST <= row[1] <= HIGHEST:
                raise source.rejected(f"{fields[1]} is not a rating from 1 to 5.", number)
        if lines.setdefault(row[0], number) != number:
            raise source.rejected(f"{row[0]} is also on line {lines[row[0]]}. List each image once.", number)
        ratings.append(row)
    return _List(source, lines, ratings)


def _require(group: list[str], lists: dict[str, _List]) -> None:
    """Without this, a missing fold would quietly make another protocol the default."""
    missing = [f"{name}.txt" for name in group if name not in lists]
    folds_meant = group is FOLDS and any(name.startswith("train_") for name in lists)
    if missing and (folds_meant or len(missing) < len(group)):
        raise Rejected(
            Problem(
                f"The lists are incomplete without {listed(missing)}. Give the whole train_test_files folder."
            )
        )


def _agreed(lists: list[_List]) -> dict[str, float]:
    ratings: dict[str, float] = {}
    for rows in lists:
        for image, rating in rows.ratings:
            if abs(ratings.setdefault(image, rating) - rating) > ROUNDING:
                first = next(other for other in lists if image in other.lines)
                raise rows.source.rejected(
                    f"{image} is rated {rating} here, but {ratings[image]} in {_place(first, image)}. "
                    "Use the lists of one release, unedited.",
                    rows.lines[image],
                )
    return ratings


def _check_partition(lists: list[_List], ratings: dict[str, float]) -> None:
    seen: set[str] = set()
    for rows in lists:
        if not seen.isdisjoint(rows.lines):
            image = next(image for image in rows.lines if image in seen)
            first = next(other for other in lists if image in other.lines)
            raise rows.source.rejected(
                f"{image} is also in {_place(first, image)}. These lists must share no image.",
                rows.lines[image],
            )
        seen.update(rows.lines)
    if len(seen) < len(ratings):
        missing = [image for image in ratings if image not in seen]
        shortest = min(lists, key=lambda rows: len(rows.lines))
        names = " or ".join(rows.source.name for rows in lists)
        raise shortest.source.rejected(
            f"Other lists have {listed(missing)}, missing from {names}. It is cut short: download it again.",
            max(shortest.lines.values()),
        )


def _place(rows: _List, image: str) -> str:
    return f"{rows.source.name}, line {rows.lines[image]}"
