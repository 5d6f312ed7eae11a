"""The 1:1 verification lists of IJB-B and IJB-C."""

from collections.abc import Sequence

import polars as pl

from facebench.datasets.cells import pair_labels, reject_cells
from facebench.datasets.columns import VERIFICATION
from facebench.datasets.sources import Source, only_one
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec
from facebench.datasets.truth import Truth
from facebench.tables.cells import to_integers
from facebench.tables.table import Table

RELEASES = {
    "ijbb": ("IJB-B", "C. Whitelam et al. IARPA Janus Benchmark-B Face Dataset. CVPR Workshops, 2017."),
    "ijbc": ("IJB-C", "B. Maze et al. IARPA Janus Benchmark-C: Face Dataset and Protocol. ICB, 2018."),
}
DESCRIPTION = "Say how alike the two templates of each pair are: one score for each line of the list."


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    source = only_one(sources, r".*template_pair_label\..*", "ijbb_ or ijbc_template_pair_label.txt")
    table = source.table(numbers=True)
    if table.frame.width != 3:
        raise source.rejected(f"Expected `template1 template2 label`, but found {table.frame.width} columns.")
    first, second, labels = table.frame.columns
    with source.blamed():
        templates = {"image_a": _templates(table, first), "image_b": _templates(table, second)}
        pairs = pl.DataFrame(templates).with_columns(label=pair_labels(table, labels))
    if pairs["label"].all() or not pairs["label"].any():
        raise source.rejected("The list needs both genuine (1) and impostor (0) pairs. Download it again.")
    truth = Truth(VERIFICATION, pairs.with_row_index("id"))
    title, citation = RELEASES.get(source.name[:4].lower(), ("IJB", ""))
    return DatasetSpec(
        title=title,
        description="IARPA Janus Benchmark: verification of templates, each several images and video frames "
        "of one person, at very low false accept rates.",
        protocols=(ProtocolSpec("verification", "1:1 verification", DESCRIPTION, truth),),
        default="verification",
        citation=citation,
        terms="Under the licence that comes with the dataset, for which each user applies.",
        notes=table.notes,
    )


def _templates(table: Table, column: str) -> pl.Series:
    templates = to_integers(table.frame[column]).cast(pl.UInt32, strict=False)
    reject_cells(table, column, templates.is_null(), "is not a template's number")
    return templates
