"""Pair lists in LFW's format, which QLFW shares: View 2's folds and View 1's two halves."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from facebench.datasets.lists import Line, malformed, read_one, split_lines
from facebench.datasets.sources import Source

# A count line, or a name and an image.
START = r"\d+( \d+)?$|\S+ \d+([_.]\S+)? (\S+ )?\d"
# A last run of pairs this much shorter than every other is a file cut short, not an uneven list.
CUT_SHORT = 0.9


class Pair(NamedTuple):
    subject_a: str
    image_a: str
    subject_b: str
    image_b: str


@dataclass(frozen=True)
class Dialect:
    # One image of a line. Its groups are the number and the ending that follows it on disk.
    image: re.Pattern[str]
    expected: str
    # Whether every fold must hold as many matched as mismatched pairs, and as many as the others.
    balanced: bool


@dataclass(frozen=True)
class Half:
    """The copies of View 1's training or test list. Kaggle ships its two kinds of pairs apart."""

    lists: Sequence[Source]
    matched: Sequence[Source]
    mismatched: Sequence[Source]

    @property
    def is_whole(self) -> bool:
        return bool(self.lists or (self.matched and self.mismatched))


@dataclass(frozen=True)
class PairReader:
    dialect: Dialect
    # Gains what the reader lets pass.
    notes: list[str]

    def view2(self, copies: Sequence[Source]) -> pl.DataFrame | None:
        folds = read_one(copies, self._folds)
        return None if folds is None else _with_folds(folds)

    def any_list(self, source: Source) -> pl.DataFrame:
        """With the folds that its first line counts, or with none."""
        counts, _, pairs = self._read(source)
        if len(counts) == 2 and counts[0] > 1:
            return _with_folds(self._folds(source))
        return pair_table(self._half(source) if counts else pairs)

    def view1(self, train: Half, test: Half) -> pl.DataFrame | None:
        if not (train.is_whole and test.is_whole):
            self.notes.extend(
                f"{source.name} was left out: View 1 needs both its training and its test list"
                + ("." if source in half.lists else ", each with its matched and its mismatched pairs.")
                for half in (train, test)
                for source in (*half.lists, *half.matched, *half.mismatched)
            )
            return None
        return pl.concat(
            pair_table(read_one(half.lists, self._half) or self._joined(half), role=pl.lit(role))
            for role, half in {"train": train, "test": test}.items()
        )

    def _joined(self, half: Half) -> list[Pair]:
        """The matched pairs and then the mismatched, as the official list has them."""
        matched, mismatched = (
            read_one(copies, lambda source: self._read(source)[2]) or []
            for copies in (half.matched, half.mismatched)
        )
        pairs = matched + mismatched
        kinds = [pair.subject_a == pair.subject_b for pair in pairs]
        if kinds != [True] * len(matched) + [False] * len(matched):
            raise half.matched[0].rejected(
                f"This list and {half.mismatched[0].name} have {sum(kinds):,} matched and "
                f"{kinds.count(False):,} mismatched pairs, where each should hold as many of its own "
                "kind. One is cut short or was edited: download them again."
            )
        return pairs

    def _folds(self, source: Source) -> list[list[Pair]]:
        counts, lines, pairs = self._read(source)
        matched = [pair.subject_a == pair.subject_b for pair in pairs]
        if len(counts) == 2 and counts[0] * counts[1] * 2 == len(pairs) and _even(matched, counts[1]):
            starts = list(range(0, len(pairs), counts[1] * 2))
        else:
            starts = [0, *(at for at in range(1, len(pairs)) if matched[at] and not matched[at - 1])]
        if len(counts) == 2 and len(starts) != counts[0]:
            raise source.rejected(
                f"The first line promises {counts[0]} folds of {2 * counts[1]:,} pairs, but the list has "
                f"{len(pairs):,} pairs in {len(starts)}. It is cut short or reordered: download it again.",
                lines[-1][0],
            )
        if len(starts) < 2:
            raise source.rejected(
                "The list has no folds. If it is a half of View 1, give both halves under their own names, "
                "which begin with pairsDevTrain and pairsDevTest."
            )
        spans = [slice(*ends) for ends in pairwise([*starts, len(pairs)])]
        each = counts[1] if len(counts) == 2 else None
        self._check_sizes(source, [(matched[span], lines[span][-1][0]) for span in spans], each)
        return [pairs[span] for span in spans]

    def _half(self, source: Source) -> list[Pair]:
        counts, lines, pairs = self._read(source)
        matched = [pair.subject_a == pair.subject_b for pair in pairs]
        # The count is of the matched pairs, unless it is plainly of all pairs.
        each = counts[-1] if counts and counts[-1] != len(pairs) else None
        self._check_sizes(source, [(matched, lines[-1][0])], each)
        return pairs

    def _check_sizes(self, source: Source, folds: list[tuple[list[bool], int]], stated: int | None) -> None:
        """`folds` holds which pairs of each fold are matched, and the fold's last line."""
        sizes = [matched.count(kind) for matched, _ in folds for kind in (True, False)]
        each = Counter(sizes).most_common(1)[0][0] if stated is None else stated
        odd = [place // 2 for place, size in enumerate(sizes) if size != each]
        if not odd:
            return
        *earlier, last = sizes
        cut = stated and last < (stated if set(earlier) == {stated} else CUT_SHORT * min(earlier))
        if not (self.dialect.balanced or cut or 0 in sizes):
            self.notes.append(f"{source.name} is uneven, and its counts were taken from its lines.")
            return
        matched, line = folds[odd[0] if self.dialect.balanced else -1]
        raise source.rejected(
            f"The {'fold' if len(folds) > 1 else 'list'} that ends here has {sum(matched):,} matched and "
            f"{matched.count(False):,} mismatched pairs, not {each:,} of each. "
            "The file is cut short or was edited: download it again.",
            line,
        )

    def _read(self, source: Source) -> tuple[list[int], list[Line], list[Pair]]:
        """The numbers of the count line, if there is one, and the pairs with their lines."""
        lines = split_lines(source, source.text(), start=START)
        counted = len(lines[0][1]) < 3 and all(map(str.isdecimal, lines[0][1]))
        counts = list(map(int, lines.pop(0)[1])) if counted else []
        if not lines:
            raise source.rejected("The list has no pairs. It is cut short: download it again.")
        endings: dict[str, str] = {}
        pairs = []
        for line in lines:
            fields = line[1]
            if len(fields) not in (3, 4):
                raise malformed(source, line, self.dialect.expected)
            a, first, second = fields[0], fields[1], fields[-1]
            b = fields[2] if len(fields) == 4 else a
            for image in (first, second):
                if image not in endings:
                    if not (parts := self.dialect.image.fullmatch(image)):
                        raise malformed(source, line, self.dialect.expected)
                    endings[image] = f"_{int(parts[1]):04d}{parts[2].lower()}.jpg"
            pairs.append(Pair(a, f"{a}/{a}{endings[first]}", b, f"{b}/{b}{endings[second]}"))
        if repeats := len(pairs) - len(set(pairs)):
            self.notes.append(f"{source.name} repeats {repeats:,} of its pairs. Each line is a trial.")
        return counts, lines, pairs


def _even(matched: list[bool], each: int) -> bool:
    """Whether every block of twice `each` pairs is half matched."""
    return all(sum(matched[at : at + 2 * each]) == each for at in range(0, len(matched), 2 * each))


def _with_folds(folds: list[list[Pair]]) -> pl.DataFrame:
    return pl.concat(pair_table(pairs, fold=pl.lit(fold, pl.Int16)) for fold, pairs in enumerate(folds, 1))


def pair_table(pairs: Sequence[Pair], **columns: pl.Expr) -> pl.DataFrame:
    table = pl.DataFrame(dict(zip(Pair._fields, zip(*pairs, strict=True), strict=True)))
    return table.with_columns(label=pl.col("subject_a") == pl.col("subject_b"), **columns)
