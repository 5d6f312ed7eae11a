"""What the years between two photographs do to a verification."""

from facebench.plots.plot import Plot
from facebench.plots.slices import along_slice
from facebench.scoring.distances import MEAN_DISTANCE, MEAN_SIMILARITY
from facebench.scoring.metric import Metric
from facebench.scoring.verification import VERIFICATION


def age_gap_plots(key: str, metric: Metric, by: str) -> list[Plot]:
    similarity, distance, accepted, rejected = map(
        VERIFICATION.metric, (MEAN_SIMILARITY, MEAN_DISTANCE, "tar", "trr")
    )
    # A primary metric that is one of these is drawn once.
    keys = {
        similarity: "age-similarity",
        distance: "age-distance",
        metric: key,
        accepted: "age-tar",
        rejected: "age-trr",
    }
    return [plot for its, its_key in keys.items() for plot in along_slice(its_key, its, by, unit=" (years)")]
