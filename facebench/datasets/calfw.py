"""Cross-Age LFW."""

from collections.abc import Sequence

from facebench.datasets.flagged_pairs import read_flagged
from facebench.datasets.lfw_protocols import VIEW2
from facebench.datasets.official import as_official_or_not
from facebench.datasets.sources import Source, only_one
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec

OFFICIAL = {"view2": "07b87e5201342732d628de39bbe2e10ab65ad03762fb5e31be639145f2f70aa1"}
BIBTEX = """@article{zheng2017calfw,
  author = {Zheng, Tianyue and Deng, Weihong and Hu, Jiani},
  title = {Cross-Age {LFW}: A Database for Studying Cross-Age Face Recognition in Unconstrained Environments},
  journal = {arXiv:1708.08197},
  year = {2017}
}"""


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    truth = read_flagged(only_one(sources, r"pairs_CALFW\.txt", "pairs_CALFW.txt"))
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
