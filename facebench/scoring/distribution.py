"""Predicted distributions of ratings against the raters' own."""

from functools import cached_property, partial

import numpy as np

from facebench.datasets.truth import Truth
from facebench.metrics import distribution
from facebench.metrics.estimate import Floats, average, mean
from facebench.predictions.distributions import DISTRIBUTIONS
from facebench.scoring.layout import Group
from facebench.scoring.metric import Metric
from facebench.scoring.result import Series
from facebench.scoring.scorer import GroupStatistics, Scorer, statistics_of
from facebench.scoring.series import table, trial_table, worst_rows
from facebench.scoring.task import Task

_AVERAGED = ", computed per image and then averaged."
_distance = partial(Metric, higher_is_better=False, high=None, digits=3)
_MEASURES = {
    _distance(
        "kl",
        "KL",
        "KL is the divergence KL(true || predicted) in nats, with predicted shares raised to at least "
        f"{distribution.KL_FLOOR:g}{_AVERAGED}",
    ): distribution.kl,
    _distance(
        "chebyshev", "Chebyshev", f"Chebyshev distance is the largest gap in any bin{_AVERAGED}", high=1
    ): distribution.chebyshev,
    _distance("clark", "Clark", f"Clark distance takes 0/0 as 0{_AVERAGED}"): distribution.clark,
    _distance("canberra", "Canberra", f"Canberra distance takes 0/0 as 0{_AVERAGED}"): distribution.canberra,
    Metric(
        "cosine", "Cosine", f"Cosine is that of the two vectors of shares{_AVERAGED}"
    ): distribution.cosine,
    Metric(
        "intersection", "Intersection", f"Intersection is the sum of each bin's smaller share{_AVERAGED}"
    ): distribution.intersection,
}
METRICS = tuple(_MEASURES)


class _Scorer(Scorer):
    @cached_property
    def true(self) -> Floats:
        return self.truth.table["label"].to_numpy()

    @cached_property
    def per_trial(self) -> dict[str, Floats]:
        return {metric.key: measure(self.true, self.values) for metric, measure in _MEASURES.items()}

    def measure(self, group: Group) -> GroupStatistics:
        return GroupStatistics(
            statistics_of(group, {key: mean(each[group.rows]) for key, each in self.per_trial.items()})
        )

    def series(self) -> dict[str, Series]:
        worst = worst_rows(self.layout.whole, self.per_trial["kl"])
        return {
            "shares": table(
                bin=np.array(self.truth.brief.classes, object),
                true=np.array([average(shares) for shares in self.true.T]),
                predicted=np.array([average(shares) for shares in self.values.T]),
            ),
            "worst": trial_table(self.truth, worst, kl=self.per_trial["kl"][worst]),
        }


def _rankable(truth: Truth) -> list[str]:
    return [metric.key for metric in METRICS if len(truth.table)]


DISTRIBUTION = Task(
    name="distribution",
    metrics=METRICS,
    scorer=_Scorer,
    file_format=DISTRIBUTIONS,
    rankable=_rankable,
)
