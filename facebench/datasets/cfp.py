"""Celebrities in Frontal-Profile in the Wild."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl

from facebench.datasets.columns import pair_truth
from facebench.datasets.folds import USUAL_FOLDS
from facebench.datasets.lists import malformed, read_one, split_lines
from facebench.datasets.official import as_official_or_not
from facebench.datasets.pairs import Pair, pair_table
from facebench.datasets.sources import Source, matching, not_found
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec
from facebench.datasets.truth import Truth
from facebench.tables.problems import Problem, Rejected

# A protocol's letters are the poses of a pair's two images.
PROTOCOLS = {"fp": "Frontal-profile", "ff": "Frontal-frontal"}
SPLIT = re.compile(r"(?:^|/)(f[fp])/(\d\d?)/(same|diff)\.txt$", re.IGNORECASE)
IMAGE = re.compile(r"(\d+) (?:.*/)?((\d+)/\w+/[^/]+)")
DESCRIPTION = (
    "Say how alike the two faces of each pair are. Each fold is judged at a threshold fitted on the other "
    "folds, which hold other people."
)
OFFICIAL = {
    "fp": "b3e9d663575ba4b4f0567f2495f80142235d6a9b55da9bc567cd07a97729123d",
    "ff": "e8907b887c3de91bd0974cd7dc6576f731c439cc03afc46d09ba5adf311e96aa",
}
BIBTEX = """@inproceedings{sengupta2016cfp,
  author = {Sengupta, Soumyadip and Chen, Jun-Cheng and Castillo, Carlos and Patel, Vishal M. and
            Chellappa, Rama and Jacobs, David W.},
  title = {Frontal to Profile Face Verification in the Wild},
  booktitle = {IEEE Winter Conference on Applications of Computer Vision},
  year = {2016}
}"""

# Each image's subject and name, by its number.
Images = Mapping[str, tuple[str, str]]
# The copies of each of a protocol's lists, by fold and by whether its pairs are matched.
Splits = dict[tuple[int, bool], list[Source]]


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    splits: dict[str, Splits] = {}
    for source in sources:
        if found := SPLIT.search(source.path):
            key = int(found[2]), found[3].lower() == "same"
            splits.setdefault(found[1].lower(), {}).setdefault(key, []).append(source)
    if not splits:
        raise not_found(sources, "CFP's folder Protocol, with Pair_list_F.txt, Pair_list_P.txt and Split")
    images = {pose: _images(sources, pose) for pose in sorted(set("".join(splits)))}
    protocols = tuple(
        ProtocolSpec(slug, title, DESCRIPTION, _truth(slug, splits[slug], [images[pose] for pose in slug]))
        for slug, title in PROTOCOLS.items()
        if slug in splits
    )
    spec = DatasetSpec(
        title="CFP",
        description="Celebrities in Frontal-Profile in the Wild: verification of a frontal face against a "
        "profile, and against another frontal face.",
        protocols=protocols,
        default=protocols[0].slug,
        citation="S. Sengupta, J.-C. Chen, C. Castillo, V. M. Patel, R. Chellappa and D. W. Jacobs. Frontal "
        "to Profile Face Verification in the Wild. WACV, 2016.",
        bibtex=BIBTEX,
        homepage="http://www.cfpw.io/",
    )
    return as_official_or_not(spec, OFFICIAL)


def _images(sources: Sequence[Source], pose: str) -> Images:
    def parse(source: Source) -> Images:
        images = {}
        for line in split_lines(source, source.text().replace("\\", "/"), start=r"\d+ "):
            if not (parts := IMAGE.fullmatch(" ".join(line[1]))) or parts[1] in images:
                raise malformed(source, line, "a new number and its image, as `7 Images/001/frontal/07.jpg`")
            images[parts[1]] = parts[3], parts[2]
        return images

    name = f"Pair_list_{pose.upper()}.txt"
    if not (images := read_one(matching(sources, re.escape(name)), parse)):
        raise not_found(sources, name)
    return images


def _truth(slug: str, splits: Splits, sides: list[Images]) -> Truth:
    """Fold by fold, the matched pairs and then the mismatched."""
    lists = {}
    for fold in range(1, USUAL_FOLDS + 1):
        for matched, name in {True: "same", False: "diff"}.items():
            if not (pairs := read_one(splits.get((fold, matched), []), partial(_pairs, sides, matched))):
                path = f"Split/{slug.upper()}/{fold:02d}/{name}.txt"
                raise Rejected(Problem(f"{path} is missing. Give CFP's whole folder Protocol."))
            lists[fold, matched] = pairs
    usual = Counter(map(len, lists.values())).most_common(1)[0][0]
    for key, pairs in lists.items():
        if len(pairs) != usual:
            raise splits[key][0].rejected(
                f"The list has {len(pairs):,} pairs, where the others have {usual:,}. It is cut short or was "
                "edited: download it again."
            )
    table = pl.concat(pair_table(pairs, fold=pl.lit(fold, pl.Int16)) for (fold, _), pairs in lists.items())
    truth = pair_truth(table)
    # Both protocols are alike in length and labels, so only its ids tell whose file a file is.
    return Truth(truth.brief, truth.table.with_columns(pl.col("id") + f"-{slug}"))


def _pairs(sides: list[Images], matched: bool, source: Source) -> list[Pair]:
    pairs = []
    for line in split_lines(source, source.text(), start=r"\d+ \d+$"):
        number, fields = line
        if len(fields) != 2 or fields[0] not in sides[0] or fields[1] not in sides[1]:
            raise malformed(source, line, "two numbers that the Pair_list files have, as `5,97`")
        pair = Pair(*sides[0][fields[0]], *sides[1][fields[1]])
        if (pair.subject_a == pair.subject_b) != matched:
            people = "two people" if matched else "one person"
            raise source.rejected(
                f"`{pair.image_a}` and `{pair.image_b}` show {people}. This list or a Pair_list file was "
                "edited: download them again.",
                number,
            )
        pairs.append(pair)
    return pairs
