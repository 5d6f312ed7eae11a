"""Labeled Faces in the Wild."""

import re
from collections.abc import Sequence

from facebench.datasets.lfw_protocols import other_named, read_views
from facebench.datasets.official import as_official_or_not
from facebench.datasets.pairs import Dialect, PairReader
from facebench.datasets.sources import Source, not_found
from facebench.datasets.spec import DatasetSpec, ImportOptions

DIALECT = Dialect(
    # pandas saves Kaggle's last column, which has gaps, as 2.0.
    image=re.compile(r"(\d{1,6})()(?:\.0+)?"),
    expected="a pair of LFW, as `Name 1 4` or `Name 1 Other_Name 2`",
    balanced=True,
)
OFFICIAL = {
    "view2": "ab9ddbc7a73f8ddf05e18768e6649b21b0cfe9fbed51aa71aab9e203d246c64f",
    "view1": "71045b9104b10b1bb0e05ec9bba8f48b2ece26013a105258c2cd82d6758b2f07",
}
BIBTEX = """@techreport{huang2007lfw,
  author = {Huang, Gary B. and Ramesh, Manu and Berg, Tamara and Learned-Miller, Erik},
  title = {Labeled Faces in the Wild: A Database for Studying Face Recognition in Unconstrained Environments},
  institution = {University of Massachusetts, Amherst},
  number = {07-49},
  year = {2007}
}"""


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    reader = PairReader(DIALECT, [])
    protocols = tuple(read_views(sources, reader, others=other_named(sources, "")))
    if not protocols:
        raise not_found(sources, "pairs.txt, pairs.csv, or both pairsDevTrain.txt and pairsDevTest.txt")
    spec = DatasetSpec(
        title="LFW",
        description="Labeled Faces in the Wild: do two photographs from the web show the same person?",
        protocols=protocols,
        default=protocols[0].slug,
        citation="G. B. Huang, M. Ramesh, T. Berg and E. Learned-Miller. Labeled Faces in the Wild: A "
        "Database for Studying Face Recognition in Unconstrained Environments. University of "
        "Massachusetts, Amherst, Technical Report 07-49, 2007.",
        bibtex=BIBTEX,
        homepage="http://vis-www.cs.umass.edu/lfw/",
        notes=tuple(dict.fromkeys(reader.notes)),
    )
    return as_official_or_not(spec, OFFICIAL)
