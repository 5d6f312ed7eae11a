"""Quality Labeled Faces in the Wild: LFW's views over impaired images."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from facebench.datasets.columns import slice_column
from facebench.datasets.lfw_protocols import other_named, read_views
from facebench.datasets.pairs import Dialect, PairReader
from facebench.datasets.slice_names import IMPAIRMENTS, KINDS
from facebench.datasets.sources import Source, matching, not_found
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec, SuiteSpec
from facebench.datasets.twins import CLEAN, PAIR
from facebench.tables.problems import Problem, Rejected, quoted

# facebench's own list, which compares the levels on the same pairs. A comment at its top says so.
PAIRED, EVERY_VERSION = "paired", "every pair in every version"
LISTS = {"al": "all impairments", **IMPAIRMENTS, PAIRED: EVERY_VERSION}
PAIRED_DESCRIPTION = (
    "Say how alike the two faces of each pair are. Every pair is listed clean, and again with each impaired "
    "version of its second image. Results give each level's loss against the clean pairs."
)
SUITE = SuiteSpec(
    "view2",
    "View 2",
    "Verification on each View 2 list, at that list's own thresholds.",
    {
        "view2-al": "All",
        "view2-j2": "JPEG 2000",
        "view2-jp": "JPEG",
        "view2-wn": "Noise",
        "view2-gb": "Blur",
        "view2-co": "Contrast",
    },
)
LEVELS = "01234"
# In a comment at the top of each list that `facebench impair` writes.
UNOFFICIAL = "not the official QLFW"
# The authors' page writes some names with a space.
JOINT = "(?:[ _-]|%20)"
DIALECT = Dialect(
    image=re.compile(rf"(\d{{1,6}})(_or_0|_(?:{'|'.join(IMPAIRMENTS)})_[1-4])(?:\.jpe?g)?", re.IGNORECASE),
    expected="a pair of QLFW, as `Name 1_or_0.jpg 2_gb_2.jpg` or `Name 1_or_0.jpg Other_Name 1_gb_4.jpg`",
    balanced=False,
)
BIBTEX = """@inproceedings{karam2015qlfw,
  author = {Karam, Lina J. and Zhu, Tong},
  title = {Quality labeled faces in the wild ({QLFW}): a database for studying face recognition in
           real-world environments},
  booktitle = {Proc. SPIE 9394, Human Vision and Electronic Imaging XX},
  pages = {93940B},
  year = {2015}
}"""


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    reader = PairReader(DIALECT, [])
    any_list = f"{JOINT}({'|'.join(LISTS)})"
    others = [(_list_of(source), source) for source in other_named(sources, any_list)]
    lists = matching(sources, rf"(pairs|people).*{any_list}\.\w+")
    protocols = [
        _impaired(view, code, reader.notes)
        for code in LISTS
        for view in read_views(
            lists, reader, ending=JOINT + code, others=[source for its, source in others if its == code]
        )
    ]
    if not protocols:
        raise not_found(
            sources,
            f"pairs_XX.txt, or both pairsDevTrain_XX.txt and pairsDevTest_XX.txt (XX: {', '.join(LISTS)})",
        )
    spec = DatasetSpec(
        title="QLFW",
        description="Quality Labeled Faces in the Wild: LFW's verification task on images that are "
        "compressed, noisy, blurred or changed in contrast.",
        protocols=tuple(sorted(protocols, key=lambda protocol: protocol.slug.startswith("view1"))),
        default=None,
        citation="L. J. Karam and T. Zhu. Quality labeled faces in the wild (QLFW): a database for studying "
        "face recognition in real-world environments. Proc. SPIE 9394, Human Vision and Electronic "
        "Imaging XX, 93940B, 2015.",
        bibtex=BIBTEX,
        homepage="http://ivulab.asu.edu",
        notes=tuple(dict.fromkeys(reader.notes)),
        suite=SUITE,
    )
    pair_lists = [*matching(lists, r"pairs.*\.(txt|csv|tsv)"), *(source for _, source in others)]
    return _unofficial(spec) if _are_unofficial(pair_lists) else spec


def _are_unofficial(lists: Sequence[Source]) -> bool:
    by_mark = {UNOFFICIAL.lower() in source.text().lower(): source for source in lists}
    if len(by_mark) > 1:
        raise by_mark[True].rejected(
            f"This list says that it is {UNOFFICIAL}, and {by_mark[False].path} does not. "
            "Import them apart, each under a --slug of its own."
        )
    return True in by_mark


def _unofficial(spec: DatasetSpec) -> DatasetSpec:
    warning = f"These lists are {UNOFFICIAL}, and their values do not compare with results on it."
    protocols = (
        replace(each, title=f"{each.title} ({UNOFFICIAL})", own=True, training_settings=False)
        for each in spec.protocols
    )
    return replace(
        spec,
        title="Impaired faces",
        description=f"Verification on images that facebench impaired in QLFW's five ways. {warning}",
        protocols=tuple(protocols),
        citation=f"The impairments follow {spec.citation}",
        homepage="",
        notes=(warning, *spec.notes),
    )


def _list_of(source: Source) -> str:
    """Which of the lists a file is, by the images in it."""
    if EVERY_VERSION in source.text().lower():
        return PAIRED
    codes = set(re.findall(rf"\d_({'|'.join(IMPAIRMENTS)})_\d", source.text().lower()))
    return codes.pop() if len(codes) == 1 else "al"


def _impaired(view: ProtocolSpec, code: str, notes: list[str]) -> ProtocolSpec:
    pairs = _impairments(view.truth.table)
    slug = f"{view.slug}-{code}"
    if code in IMPAIRMENTS and (foreign := set(pairs["impairment"].unique()) - {"or", code}):
        notes.append(f"The list of {slug} also has pairs of {', '.join(sorted(foreign))}. Check its name.")
    table = view.truth.table.with_columns(
        # The lists are alike in length and labels, so only its ids tell whose file a file is.
        pl.col("id") + f"-{code}",
        slice_column("impairment", pairs["impairment"], KINDS),
        slice_column("level", pairs["level"], LEVELS),
        slice_column("impairment_level", pairs["both"], (f"{kind}-{n}" for kind in KINDS for n in LEVELS)),
    )
    if code == PAIRED:
        table, view = _with_pairs(table, slug), replace(view, description=PAIRED_DESCRIPTION)
    truth = replace(view.truth, table=table)
    return replace(view, slug=slug, title=f"{view.title}, {LISTS[code]}", truth=truth)


def _with_pairs(table: pl.DataFrame, slug: str) -> pl.DataFrame:
    """Gives all versions of a pair one number, and marks the clean one."""
    # A pair that the list repeats has several numbers. Every name ends like _gb_2.jpg.
    repeat = pl.int_range(pl.len()).over("image_a", "image_b")
    stems = pl.col("image_a", "image_b").str.head(-9)
    table = table.with_columns(
        pl.struct(stems, repeat=repeat).rank("dense").alias(PAIR),
        (pl.col("slice_impairment") == "or").alias(CLEAN),
    )
    versions = table["slice_impairment_level"].n_unique()
    odd = table.filter((pl.len().over(PAIR) != versions) | (pl.col(CLEAN).sum().over(PAIR) != 1))
    if len(odd):
        cause = f"{slug} needs each pair clean and in the same versions as the others"
        pair = " ".join(odd.select("image_a", "image_b").row(0))
        raise Rejected(Problem(f"{cause}, but {quoted(pair)} is not. Run `facebench impair` again."))
    return table


def _impairments(table: pl.DataFrame) -> pl.DataFrame:
    """A pair takes its more impaired image's. Contrast's numbers are kinds of change, and no level."""
    images = pl.col("image_a"), pl.col("image_b")
    # Every name ends like _gb_2.jpg.
    a, b = kinds = [image.str.slice(-8, 2) for image in images]
    numbers = [image.str.slice(-5, 1) for image in images]
    impairment = pl.when((a == b) | (b == "or")).then(a).when(a == "or").then(b).otherwise(pl.lit("mixed"))
    levels = (pl.when(kind != "co").then(number) for kind, number in zip(kinds, numbers, strict=True))
    level = pl.when(impairment != "co").then(pl.max_horizontal(levels))
    both = impairment + "-" + level.fill_null(pl.max_horizontal(numbers))
    return table.select(impairment=impairment, level=level, both=both)
