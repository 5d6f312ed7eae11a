"""Cross-Age LFW."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from facebench.datasets.columns import pair_truth
from facebench.datasets.lfw_protocols import VIEW2
from facebench.datasets.lists import Line, malformed, split_lines
from facebench.datasets.official import as_official_or_not
from facebench.datasets.pairs import Pair, pair_table
from facebench.datasets.sources import Source, only_one
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec

IMAGE = re.compile(r"(.+)_\d+\.(?:jpe?g|png)", re.IGNORECASE)
# A matched pair's flag is its fold.
MISMATCHED = 0
OFFICIAL = {"view2": "07b87e5201342732d628de39bbe2e10ab65ad03762fb5e31be639145f2f70aa1"}
BIBTEX = """@article{zheng2017calfw,
  author = {Zheng, Tianyue and Deng, Weihong and Hu, Jiani},
  title = {Cross-Age {LFW}: A Database for Studying Cross-Age Face Recognition in Unconstrained Environments},
  journal = {arXiv:1708.08197},
  year = {2017}
}"""


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    source = only_one(sources, r"pairs_CALFW\.txt", "pairs_CALFW.txt")
    lines = split_lines(source, source.text(), start=IMAGE.pattern)
    flagged = [_pair(source, lines[at : at + 2]) for at in range(0, len(lines), 2)]
    pairs, flags = zip(*flagged, strict=True)
    folds = pl.Series(_folds(source, flags, last_line=lines[-1][0]), dtype=pl.Int16)
    truth = pair_truth(pair_table(pairs).with_columns(fold=folds))
    spec = DatasetSpec(
        title="CALFW",
        description="Cross-Age LFW: LFW's verification task, with years between the faces of a matched pair.",
        protocols=(ProtocolSpec("view2", "View 2", VIEW2, truth, training_settings=True),),
        default="view2",
        citation="T. Zheng, W. Deng and J. Hu. Cross-Age LFW: A Database for Studying Cross-Age Face "
        "Recognition in Unconstrained Environments. arXiv:1708.08197, 2017.",
        bibtex=BIBTEX,
        homepage="https://arxiv.org/abs/1708.08197",
    )
    return as_official_or_not(spec, OFFICIAL)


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
            "their fold, and two people's carry 0. A line is missing or was edited.",
            lines[1][0],
        )
    return Pair(subject_a, image_a, subject_b, image_b), flag


def _image(source: Source, line: Line) -> tuple[str, str, int]:
    fields = line[1]
    parts = IMAGE.fullmatch(fields[0])
    if not parts or len(fields) != 2 or not re.fullmatch(r"\d{1,4}", fields[1]):
        raise malformed(source, line, "an image and its flag, as `Name_0001.jpg 1`")
    return parts[1], fields[0], int(fields[1])


def _folds(source: Source, flags: Sequence[int], *, last_line: int) -> list[int]:
    """The mismatched pairs name no fold: they follow the matched pairs' folds, in order."""
    matched = sorted(flag for flag in flags if flag != MISMATCHED)
    sizes = Counter(matched)
    if 2 * len(matched) != len(flags) or len(set(sizes.values())) > 1 or len(sizes) < 2:
        raise source.rejected(
            f"The list has {len(matched):,} matched pairs in {len(sizes)} folds and "
            f"{len(flags) - len(matched):,} mismatched pairs, where equal folds with as many of each are "
            "needed. It is cut short or was edited: download it again.",
            last_line,
        )
    in_order = iter(matched)
    return [next(in_order) if flag == MISMATCHED else flag for flag in flags]
