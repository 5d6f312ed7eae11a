"""Probes searched for in a gallery of subjects."""

from functools import cached_property

import numpy as np

from benchmark.datasets.truth import Truth
from evaluation.metrics.estimate import Bools, Ints, rate
from evaluation.metrics.identification import cmc, ranks
from evaluation.predictions.gallery import GALLERY_SCORES
from evaluation.scoring.layout import Group, Layout, class_labels, lay_out, per_truth
from evaluation.scoring.result import Series
from evaluation.scoring.scorer import Measures, Scorer, read
from evaluation.scoring.scoring import Scoring
from evaluation.scoring.series import table, trial_table, worst_rows
from evaluation.scoring.task import Metric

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

    @cached_property
    def ranks(self) -> Ints:
        return ranks(self.values, class_labels(self.truth))

    @cached_property
    def failed(self) -> Bools:
        return np.asarray(self.values.max(axis=1) == -np.inf)

    def measure(self, group: Group) -> Measures:
        estimates = {key: rate(self.ranks[group.rows] <= rank) for key, rank in RANKS.items()}
        return Measures(read(group, estimates), {"failures": int(self.failed[group.rows].sum())})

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


IDENTIFICATION = Scoring("identification", METRICS, _Scorer).as_task(GALLERY_SCORES, _rankable)
