"""Probes searched for in a gallery of subjects."""

import numpy as np

from facebench.datasets.truth import Truth
from facebench.metrics.estimate import rate
from facebench.metrics.identification import cmc
from facebench.predictions.format import Answers
from facebench.predictions.gallery import GALLERY_SCORES
from facebench.scoring.layout import Group, Layout, class_labels, lay_out, per_truth
from facebench.scoring.metric import Metric
from facebench.scoring.result import Series
from facebench.scoring.scorer import GroupStatistics, Scorer, statistics_of
from facebench.scoring.searches import SEARCH, searches_of
from facebench.scoring.series import table, trial_table, worst_rows
from facebench.scoring.task import Task

RANKS = {"rank_1": 1, "rank_5": 5}
METRICS = tuple(
    Metric(
        key,
        f"Rank-{rank}",
        f"Rank-{rank} is the share of probes whose own subject has a rank of at most {rank}, where a subject "
        "scores as its best gallery image and ties count against the probe.",
        rate=True,
    )
    for key, rank in RANKS.items()
)
CMC_POINTS = 100


@per_truth
def _layout_of(truth: Truth) -> Layout:
    return lay_out(truth, subject_columns=("label",))


class _Scorer(Scorer):
    layout_of = staticmethod(_layout_of)

    def __init__(self, values: Answers, truth: Truth) -> None:
        super().__init__(values if values.dtype == SEARCH else searches_of(values, truth), truth)
        self.ranks = self.values["rank"].max(axis=1)
        self.failed = np.asarray(self.values["failed"].all(axis=1))

    def measure(self, group: Group) -> GroupStatistics:
        estimates = {key: rate(self.ranks[group.rows] <= rank) for key, rank in RANKS.items()}
        return GroupStatistics(
            statistics_of(group, estimates), {"failures": int(self.failed[group.rows].sum())}
        )

    def series(self) -> dict[str, Series]:
        names = np.array(self.truth.brief.classes, object)
        shown = np.union1d(
            np.arange(1, len(names) + 1)[:CMC_POINTS], np.geomspace(1, len(names), CMC_POINTS).astype(int)
        )
        worst = worst_rows(self.layout.whole, self.ranks)
        worst = worst[self.ranks[worst] > 1]
        true = names[class_labels(self.truth)[worst]]
        return {
            "cmc": table(rank=shown, rate=cmc(self.ranks, len(names))[shown - 1]),
            "gallery": {"subjects": [len(names)], "images": [len(self.truth.brief.gallery)]},
            "worst": trial_table(self.truth, worst, true=true, rank=self.ranks[worst]),
        }


def _rankable(truth: Truth) -> list[str]:
    return [key for key, rank in RANKS.items() if len(truth.table) and rank < len(truth.brief.classes)]


IDENTIFICATION = Task(
    name="identification",
    metrics=METRICS,
    scorer=_Scorer,
    file_format=GALLERY_SCORES,
    rankable=_rankable,
    has_classes=True,
)
