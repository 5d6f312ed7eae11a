"""What the years between two photographs do to a verification."""

from facebench.plots.plot import Plot
from facebench.plots.slices import along_slice
from facebench.scoring.metric import Metric
from facebench.scoring.verification import VERIFICATION


def age_gap_plots(key: str, metric: Metric, by: str) -> list[Plot]:
    similarity, accepted, rejected = map(VERIFICATION.metric, ("mean_genuine", "tar", "trr"))
    # A primary metric that is one of the three is drawn once.
    keys = {similarity: "age-similarity", metric: key, accepted: "age-tar", rejected: "age-trr"}
    return [plot for its, its_key in keys.items() for plot in along_slice(its_key, its, by, unit=" (years)")]
