"""Probes searched for in a gallery of subjects. A probe whose subject is not in it is a stranger."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from facebench.datasets.truth import Truth
from facebench.metrics.estimate import Undefined, mean_of_folds, rate
from facebench.metrics.identification import cmc
from facebench.metrics.inference import Interval
from facebench.metrics.sampling_error import SamplingError
from facebench.predictions.format import Answers
from facebench.predictions.gallery import GALLERY_SCORES
from facebench.scoring.curve import FARS, SUPPORTED, Curve, Pairs, supported_fars
from facebench.scoring.layout import Group, Layout, lay_out, per_truth
from facebench.scoring.metric import Metric
from facebench.scoring.result import Series
from facebench.scoring.scorer import GroupStatistics, Scorer, Statistic, Statistics, statistics_of
from facebench.scoring.searches import SEARCH, STRANGER, galleries, mates_of, searches_of
from facebench.scoring.series import table, trial_table, worst_rows
from facebench.scoring.task import Task, on_both_sides

RANKS = {"rank_1": 1, "rank_5": 5}
# Each TPIR is the TAR of a list in which a stranger is an impostor pair.
TPIRS = {key.replace("tar_at_far", "tpir_at_fpir"): key for key in list(FARS)[:4]}
METRICS = (
    *(
        Metric(
            key,
            f"Rank-{rank}",
            f"Rank-{rank} is the share of probes whose own subject has a rank of at most {rank}, where a "
            "subject scores as its best gallery image and ties count against the probe.",
            rate=True,
        )
        for key, rank in RANKS.items()
    ),
    *(
        Metric(
            key,
            title := f"TPIR at FPIR {key.removeprefix('tpir_at_fpir_')}",
            f"{title} is the share of probes with a subject in the gallery that have rank 1 and pass the "
            "lowest threshold which at most that share of the strangers pass; ranks leave the strangers out.",
            rate=True,
            slice_title=title.replace("at FPIR", "at own FPIR"),
        )
        for key in TPIRS
    ),
)
CMC_POINTS = 100
NO_MATES = Undefined("No probe's subject is in the gallery.")


@per_truth
def _layout_of(truth: Truth) -> Layout:
    return lay_out(truth, subject_columns=("label",))


@per_truth
def _probes_of(truth: Truth) -> list[Pairs]:
    """For each gallery, the probes that have their subject in it as genuine pairs."""
    return [Pairs(mates != STRANGER, _layout_of(truth).whole.units) for mates in mates_of(truth)]


class _Scorer(Scorer):
    """Several galleries are searched apart, and each value is the plain mean of theirs."""

    layout_of = staticmethod(_layout_of)

    def __init__(self, values: Answers, truth: Truth) -> None:
        super().__init__(values if values.dtype == SEARCH else searches_of(values, truth), truth)
        self.ranks = self.values["rank"].max(axis=1)
        self.failed = np.asarray(self.values["failed"].all(axis=1))
        self.probes = _probes_of(truth)
        self.has_strangers = not all(each.genuine.all() for each in self.probes)

    def _mated(self, group: Group) -> list[Group]:
        if not self.has_strangers:
            return [group]
        return [side for each in self.probes if (side := each.side(group, genuine=True))]

    def _curves(self, group: Group) -> list[Curve]:
        hits = np.where(self.values["rank"] > 1, -np.inf, self.values["score"])
        return [Curve(scores, each, group) for scores, each in zip(hits.T, self.probes, strict=True)]

    def measure(self, group: Group) -> GroupStatistics:
        statistics, counts = self._rank_rates(group), {"failures": int(self.failed[group.rows].sum())}
        if self.has_strangers:
            tars = [curve.statistics() for curve in self._curves(group)]
            supported = {key: tar for key, tar in TPIRS.items() if all(tar in each for each in tars)}
            statistics |= {key: _mean([each[tar] for each in tars]) for key, tar in supported.items()}
            counts["strangers"] = sum(len(each.side(group, genuine=False)) for each in self.probes)
        return GroupStatistics(statistics, counts)

    def _rank_rates(self, group: Group) -> Statistics:
        if not (mated := self._mated(group)):
            return dict.fromkeys(RANKS, NO_MATES)
        rates = {key: [rate(self.ranks[part.rows] <= rank) for part in mated] for key, rank in RANKS.items()}
        if len(mated) == 1:
            return statistics_of(mated[0], {key: each[0] for key, each in rates.items()})
        joined = Group(group.units, np.concatenate([part.rows for part in mated]))
        return statistics_of(joined, {key: mean_of_folds(each) for key, each in rates.items()})

    def overall(self) -> GroupStatistics:
        measured = super().overall()
        for key, tar in TPIRS.items() if self.has_strangers else ():
            needed = SUPPORTED * FARS[tar].denominator
            lack = f"It needs {needed:,} strangers; there are {_strangers(self.truth):,}."
            measured.statistics.setdefault(key, Undefined(lack) if self.ranks.any() else NO_MATES)
        return measured

    def series(self) -> dict[str, Series]:
        brief, whole = self.truth.brief, self.layout.whole
        subjects = max(part.stop - part.start for part in galleries(brief))
        worst = worst_rows(whole, self.ranks)
        worst = worst[self.ranks[worst] > 1]
        true = self.truth.table["label"].gather(worst).to_numpy()
        series = {
            "gallery": {"subjects": [len(brief.classes)], "images": [len(brief.gallery)]},
            "worst": trial_table(self.truth, worst, true=true, rank=self.ranks[worst]),
        }
        if mated := self._mated(whole):
            first = np.arange(1, min(subjects, CMC_POINTS) + 1)
            shown = np.union1d(first, np.geomspace(1, subjects, CMC_POINTS).astype(int))
            rates = [cmc(self.ranks[part.rows], subjects)[shown - 1] for part in mated]
            series = {"cmc": table(rank=shown, rate=np.mean(rates, axis=0))} | series
        return series | (self._open_set() if self.has_strangers else {})

    def _open_set(self) -> dict[str, Series]:
        curves = self._curves(self.layout.whole)
        counts = {
            "subjects": [part.stop - part.start for part in galleries(self.truth.brief)],
            "mated": [len(curve.genuine) for curve in curves],
            "strangers": [len(curve.impostor) for curve in curves],
        }
        if not all(curve.roc for curve in curves):
            return {"probes": counts}
        fewest = min(counts["strangers"])
        reported = [far for key, far in supported_fars(fewest).items() if key in TPIRS.values()]
        spaced = np.geomspace(1 / fewest, 1, CMC_POINTS)
        # The reported rates stay fractions, so that the curve passes through their TPIRs.
        apart = [each for each in spaced.tolist() if not any(math.isclose(each, far) for far in reported)]
        fpirs = sorted([*apart, *reported])
        tpirs = [[(curve.genuine > curve.threshold(fpir)).mean() for fpir in fpirs] for curve in curves]
        return {"probes": counts, "open_set": table(fpir=np.array(fpirs, float), tpir=np.mean(tpirs, axis=0))}


def _mean(parts: Sequence[Statistic | Undefined]) -> Statistic | Undefined:
    statistics = [part for part in parts if isinstance(part, Statistic)]
    if len(statistics) < 2:
        return parts[0]
    value = sum(each.value for each in statistics) / len(statistics)

    def sampling_error() -> SamplingError:
        errors = [each.sampling_error().scaled(1 / len(statistics)) for each in statistics]
        return reduce(lambda total, error: total - error.scaled(-1), errors)

    def interval() -> Interval | None:
        """The mean of the margins, narrowed as much as averaging narrows the standard error."""
        ends = [ci for each in statistics if each.interval and (ci := each.interval())]
        if len(ends) < len(statistics):
            return None
        apart = np.mean([each.sampling_error().standard_error() for each in statistics])
        narrowing = min(sampling_error().standard_error() / apart, 1) if apart else 1
        low, high = value + (np.mean(ends, axis=0) - value) * narrowing
        return min(float(low), value), max(float(high), value)

    return Statistic(value, sampling_error, weak=any(each.weak for each in statistics), interval=interval)


def _strangers(truth: Truth) -> int:
    """In the gallery that has fewest."""
    return min(int(np.count_nonzero(mates == STRANGER)) for mates in mates_of(truth))


@on_both_sides
def _rankable(truth: Truth) -> list[str]:
    if not len(truth.table) or any((mates == STRANGER).all() for mates in mates_of(truth)):
        return []
    subjects = min(part.stop - part.start for part in galleries(truth.brief))
    supported = supported_fars(_strangers(truth))
    return [key for key, rank in RANKS.items() if rank < subjects] + [
        key for key, tar in TPIRS.items() if tar in supported
    ]


IDENTIFICATION = Task(
    name="identification",
    metrics=METRICS,
    scorer=_Scorer,
    file_format=GALLERY_SCORES,
    rankable=_rankable,
    has_classes=True,
)
