"""The task `all-pairs`. A row of its truth is an image, whose label is its subject."""

from dataclasses import replace
from fractions import Fraction
from typing import NoReturn

import numpy as np
import polars as pl

from facebench.datasets.truth import Trials, Truth
from facebench.metrics.estimate import Undefined
from facebench.predictions.format import Answers, PredictionFormat
from facebench.scoring.all_pairs.curve import TailCurve
from facebench.scoring.all_pairs.tails import (
    FARS,
    MOST_ACCEPTS,
    PairGroup,
    Pairs,
    fars_of,
    groups_of,
    layout_of,
    unpacked,
)
from facebench.scoring.curve import SUPPORTED, WELL_SUPPORTED
from facebench.scoring.layout import Group
from facebench.scoring.metric import Metric
from facebench.scoring.result import Series
from facebench.scoring.scorer import GroupStatistics, Scorer, Statistic, Statistics
from facebench.scoring.series import WORST, far_thresholds, table
from facebench.scoring.task import Task, on_both_sides
from facebench.tables.problems import Problem, Rejected

METRICS = (
    *(
        Metric(
            key,
            title := f"TAR at FAR {key.removeprefix('tar_at_far_')}",
            f"{title} is taken over all unordered pairs of different images, at the lowest threshold whose "
            "FAR is at most that rate, not interpolated.",
            rate=True,
            slice_title=title.replace("at FAR", "at own FAR"),
        )
        for key in FARS
    ),
    Metric(
        "failure_rate",
        "Failure rate",
        "The failure rate is the share of pairs with an image in which no face was found; they are rejected "
        "at every threshold and stay in every denominator.",
        higher_is_better=False,
        rate=True,
        headline=False,
        compared=False,
    ),
)
ROC_POINTS = 150
ONLY_EMBEDDINGS = "All pairs are scored from embeddings: one vector for each image of images.csv."


class _Scorer(Scorer):
    layout_of = staticmethod(layout_of)

    def __init__(self, values: Answers, truth: Truth) -> None:
        super().__init__(values, truth)
        self.genuine, self.failed, tails = unpacked(values)
        groups = groups_of(truth)
        if len(tails) != len(groups) or len(self.genuine) != groups[0].genuines:
            raise ValueError("The answers were made for another truth.")
        self.tails = dict(zip(groups, tails, strict=True))
        self.curve = TailCurve(groups[0], self.genuine, tails[0])

    def _within(self, group: PairGroup, pairs: Pairs) -> Pairs:
        is_member = np.zeros(self.truth.table.height, bool)
        is_member[group.rows] = True
        return pairs.compress(is_member[pairs["a"]] & is_member[pairs["b"]])

    def overall(self) -> GroupStatistics:
        measured = self._measure(self.curve)
        return replace(measured, statistics=self._unsupported() | measured.statistics)

    def measure(self, group: Group) -> GroupStatistics:
        """On its own ROC, and at the thresholds of all pairs."""
        assert isinstance(group, PairGroup)
        curve = TailCurve(group, self._within(group, self.genuine), self.tails[group])
        measured = self._measure(curve)
        for key, far in self.curve.fars.items():
            threshold, weak = self.curve.threshold(far), far * self.curve.group.impostors < WELL_SUPPORTED
            accepted = self._within(group, self.curve.tail.above(threshold))
            for name, rate in {"fmr": curve.fmr(accepted), "fnmr": curve.fnmr(threshold)}.items():
                marked = replace(rate, weak=weak) if isinstance(rate, Statistic) else rate
                measured.statistics[key.replace("tar", name, 1)] = marked
        return measured

    def _measure(self, curve: TailCurve) -> GroupStatistics:
        group = curve.group
        found = len(group.images) - len(self._within(group, self.failed))
        failures = len(group) - found * (found - 1) // 2
        statistics: Statistics = {key: curve.tar(far) for key, far in curve.fars.items()}
        statistics["failure_rate"] = Statistic(failures / len(group))
        return GroupStatistics(
            statistics, {"genuine": group.genuines, "impostor": group.impostors, "failures": failures}
        )

    def _unsupported(self) -> Statistics:
        """Why a FAR has no TAR: each down to 1e-6, and below that the first."""
        impostors, reasons = self.curve.group.impostors, {}
        for key, far in FARS.items():
            if not len(self.genuine):
                reasons[key] = "There are no genuine pairs."
            elif far * impostors > MOST_ACCEPTS:
                reasons[key] = f"It allows more than {MOST_ACCEPTS:,} false accepts, which are not kept."
            elif key not in self.curve.fars:
                reasons[key] = (
                    f"It needs {SUPPORTED * far.denominator:,} impostor pairs; there are {impostors:,}."
                )
            if key in reasons and far <= Fraction(1, 10**6) and far * impostors <= MOST_ACCEPTS:
                break
        return {key: Undefined(reason) for key, reason in reasons.items()}

    def series(self) -> dict[str, Series]:
        curve, group = self.curve, self.curve.group
        counts = {"images": [len(group.images)], "genuine": [group.genuines], "impostor": [group.impostors]}
        series = {"pairs": counts, "worst": self._worst()}
        if curve.fars:
            spaced = curve.ranks.searchsorted(np.geomspace(1, curve.ranks[-1], ROC_POINTS).astype(int))
            deciding = curve.ranks.searchsorted([int(far * group.impostors) for far in curve.fars.values()])
            shown = np.union1d(spaced, deciding)
            # A TAR's own FAR too, which mostly lies between two whole numbers of false accepts.
            fars = np.append(curve.ranks[shown] / group.impostors, list(map(float, curve.fars.values())))
            fars, places = np.unique(fars, return_index=True)
            series["roc"] = table(far=fars, tar=curve.tars[np.append(shown, deciding)[places]])
            series["far_thresholds"] = far_thresholds(curve.fars, curve.threshold)
        return series

    def _worst(self) -> Series:
        """The lowest genuine and the highest impostor pairs, with equal ones by name."""
        ids, numbers, sides = self.truth.table["id"], self.layout.whole.units.trials, []
        for pairs, sign in ((self.genuine, 1), (self.curve.tail.pairs, -1)):
            if len(pairs) > WORST:
                pairs = pairs[sign * pairs["score"] <= sign * pairs["score"][WORST - 1]]
            pairs = pairs.copy()
            turned = numbers[pairs["a"]] > numbers[pairs["b"]]
            pairs["a"][turned], pairs["b"][turned] = pairs["b"][turned], pairs["a"][turned]
            order = np.lexsort((numbers[pairs["b"]], numbers[pairs["a"]], sign * pairs["score"]))
            sides.append(pairs[order[:WORST]])
        worst = np.concatenate(sides)
        names = {f"image_{side}": list(map(str, ids.gather(worst[side].copy()))) for side in "ab"}
        return {**names, **table(genuine=np.arange(len(worst)) < len(sides[0]), score=worst["score"])}


@on_both_sides
def _rankable(truth: Truth) -> list[str]:
    whole = groups_of(truth)[0]
    keys = [*list(fars_of(whole.impostors, WELL_SUPPORTED))[-1:], *fars_of(whole.impostors)]
    return list(dict.fromkeys(keys)) if whole.genuines else []


def _lack(rows: pl.DataFrame, whole: pl.DataFrame) -> str | None:
    sizes = rows["label"].unique_counts().cast(pl.Int64)
    impostors, least = (len(rows) ** 2 - int((sizes**2).sum())) // 2, SUPPORTED / max(FARS.values())
    if len(sizes) == len(rows):
        return "no genuine pair"
    return f"{impostors:,} impostor pairs, where {int(least):,} are needed" if impostors < least else None


def _refuse(*_: object) -> NoReturn:
    raise Rejected(Problem(f"{ONLY_EMBEDDINGS} Give --embeddings, or call `score_embeddings` in Python."))


def _sample(trials: Trials) -> pl.DataFrame:
    assert trials.images is not None
    vectors = np.random.default_rng(0).normal(size=(len(trials.images), 16)).round(4)
    return pl.DataFrame(vectors, [f"embedding_{n}" for n in range(16)], orient="row").insert_column(
        0, trials.images
    )


ALL_PAIRS = Task(
    name="all-pairs",
    metrics=METRICS,
    scorer=_Scorer,
    file_format=PredictionFormat(
        heading=None,
        has_polarity=False,
        describe=lambda _: ONLY_EMBEDDINGS,
        sample=_sample,
        read=_refuse,
        vet=_refuse,
    ),
    rankable=_rankable,
    lack=_lack,
    pairs_all_rows=True,
)
