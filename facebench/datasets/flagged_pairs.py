"""The lists of CALFW and CPLFW: two lines a pair, each an image and a flag."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from facebench.datasets.columns import pair_truth
from facebench.datasets.folds import USUAL_FOLDS, stratified
from facebench.datasets.lists import Line, malformed, split_lines
from facebench.datasets.pairs import Pair, pair_table
from facebench.datasets.sources import Source
from facebench.datasets.truth import Truth

IMAGE = re.compile(r"(?:.*[/\\])?(.+)_\d+\.(?:jpe?g|png)", re.IGNORECASE)
# A matched pair's flag is its fold in some copies, and always 1 in others.
MISMATCHED = 0


def read_flagged(source: Source) -> Truth:
    lines = split_lines(source, source.text(), start=IMAGE.pattern)
    flagged = [_pair(source, lines[at : at + 2]) for at in range(0, len(lines), 2)]
    pairs, flags = zip(*flagged, strict=True)
    folds = pl.Series(_folds(source, flags, last_line=lines[-1][0]), dtype=pl.Int16)
    return pair_truth(pair_table(pairs).with_columns(fold=folds))


def _pair(source: Source, lines: list[Line]) -> tuple[Pair, int]:
    images = [_image(source, line) for line in lines]
    if len(images) == 1:
        raise source.rejected(
            "A pair takes two lines, and the list ends here. Download it again.", lines[0][0]
        )
    (subject_a, image_a, flag), (subject_b, image_b, other_flag) = images
    if flag != other_flag or (subject_a == subject_b) == (flag == MISMATCHED):
        raise source.rejected(
            f"`{image_a} {flag}` and `{image_b} {other_flag}` are no pair: one person's two lines carry "
            "1 or their fold, and two people's carry 0. A line is missing or was edited.",
            lines[1][0],
        )
    return Pair(subject_a, image_a, subject_b, image_b), flag


def _image(source: Source, line: Line) -> tuple[str, str, int]:
    fields = line[1]
    parts = IMAGE.fullmatch(fields[0])
    flag = re.fullmatch(r"(\d{1,4})(?:\.0+)?", fields[-1])
    if not (parts and flag and len(fields) == 2):
        raise malformed(source, line, "an image and its flag, as `Name_0001.jpg 1`")
    return parts[1], fields[0], int(flag[1])


def _folds(source: Source, flags: Sequence[int], *, last_line: int) -> list[int]:
    """The mismatched pairs name no fold: they follow the matched pairs' folds, in order."""
    matched = sorted(flag for flag in flags if flag != MISMATCHED)
    sizes, mismatched = Counter(matched), len(flags) - len(matched)
    names_folds = len(sizes) > 1
    is_even = len(set(sizes.values())) == 1 if names_folds else len(matched) % USUAL_FOLDS == 0
    if len(matched) != mismatched or not is_even:
        raise source.rejected(
            f"The list has {len(matched):,} matched pairs{f' in {len(sizes)} folds' * names_folds} and "
            f"{mismatched:,} mismatched pairs, where {'' if names_folds else 'ten '}equal folds with as many "
            "of each are needed. It is cut short or was edited: download it again.",
            last_line,
        )
    if not names_folds:
        return list(map(int, stratified(np.array(flags) != MISMATCHED, USUAL_FOLDS)))
    in_order = iter(matched)
    return [next(in_order) if flag == MISMATCHED else flag for flag in flags]
