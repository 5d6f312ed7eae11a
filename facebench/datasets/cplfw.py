"""Cross-Pose LFW."""

from collections.abc import Sequence

from facebench.datasets.flagged_pairs import read_flagged
from facebench.datasets.lfw_protocols import VIEW2
from facebench.datasets.official import as_official_or_not
from facebench.datasets.sources import Source, only_one
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec

OFFICIAL = {"view2": "e529926af622581fa30a9ac3fa8828a101f3fc8b9841c6a38cb9f288489c15c3"}
BIBTEX = """@techreport{zheng2018cplfw,
  author = {Zheng, Tianyue and Deng, Weihong},
  title = {Cross-Pose {LFW}: A Database for Studying Cross-Pose Face Recognition in Unconstrained
           Environments},
  institution = {Beijing University of Posts and Telecommunications},
  number = {18-01},
  year = {2018}
}"""


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    truth = read_flagged(only_one(sources, r"pairs_CPLFW\.txt", "pairs_CPLFW.txt"))
    spec = DatasetSpec(
        title="CPLFW",
        description="Cross-Pose LFW: LFW's verification task, with a change of pose between the faces of a "
        "matched pair.",
        protocols=(ProtocolSpec("view2", "View 2", VIEW2, truth, training_settings=True),),
        default="view2",
        citation="T. Zheng and W. Deng. Cross-Pose LFW: A Database for Studying Cross-Pose Face Recognition "
        "in Unconstrained Environments. Beijing University of Posts and Telecommunications, Technical "
        "Report 18-01, 2018.",
        bibtex=BIBTEX,
        homepage="http://www.whdeng.cn/CPLFW/",
    )
    return as_official_or_not(spec, OFFICIAL)
