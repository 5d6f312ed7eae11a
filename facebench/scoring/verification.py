"""Similarities of genuine and impostor pairs."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from statistics import mean as exact_mean
from statistics import pstdev

import numpy as np
import polars as pl

from facebench.datasets.cells import pair_labels
from facebench.datasets.truth import Truth
from facebench.metrics.estimate import (
    Bools,
    Floats,
    Undefined,
    mean,
    rate,
    standard_error,
)
from facebench.metrics.sampling_error import Sums
from facebench.metrics.thresholds import ACCEPT_ALL, REJECT_ALL, fit_thresholds, grid_of, grid_thresholds
from facebench.predictions.format import Answers
from facebench.predictions.similarities import SIMILARITIES
from facebench.scoring.curve import FARS, WELL_SUPPORTED, Curve, pairs_of, supported_fars
from facebench.scoring.distances import MEAN_DISTANCE, MEAN_SIMILARITY
from facebench.scoring.layout import Group, Layout, layout_of, rows_by_fold
from facebench.scoring.losses import losses
from facebench.scoring.metric import Metric
from facebench.scoring.result import Series
from facebench.scoring.scorer import GroupStatistics, Scorer, Statistic, Statistics, over_folds, statistics_of
from facebench.scoring.series import edges, far_thresholds, table, trial_table, worst_rows
from facebench.scoring.task import TableImport, Task

_FITTED = "at the thresholds that were fitted for accuracy."
_detail = partial(Metric, rate=True, headline=False)
_mean = partial(Metric, headline=False, low=None, high=None, compared=False, digits=3)
METRICS = (
    Metric(
        "accuracy",
        "Accuracy",
        "Accuracy is the mean over the folds, each judged at the best threshold on the other folds (or on "
        "the training list), searched over all midpoints between scores; its standard error is the folds' "
        "sample deviation over the root of their number.",
        rate=True,
    ),
    Metric(
        "auc",
        "AUC",
        "AUC is the chance that a genuine pair outscores an impostor pair, pooled, with ties counting half.",
    ),
    Metric(
        "eer",
        "EER",
        "EER is where the pooled ROC, with tied scores grouped and points joined by straight lines, crosses "
        "FAR = 1 - TAR.",
        higher_is_better=False,
        rate=True,
    ),
    *(
        Metric(
            key,
            title := f"TAR at FAR {key.removeprefix('tar_at_far_')}",
            f"{title} is taken at the lowest threshold whose FAR is at most that rate, not interpolated.",
            rate=True,
            slice_title=title.replace("at FAR", "at own FAR"),
        )
        for key in FARS
    ),
    _detail(
        "tar",
        "True accept rate",
        f"The true accept rate is the share of genuine pairs accepted {_FITTED}",
        complement="fnmr",
    ),
    _detail(
        "trr",
        "True reject rate",
        f"The true reject rate is the share of impostor pairs rejected {_FITTED}",
        complement="fmr",
    ),
    _detail("fmr", "FMR", f"FMR is the share of impostor pairs accepted {_FITTED}", higher_is_better=False),
    _detail("fnmr", "FNMR", f"FNMR is the share of genuine pairs rejected {_FITTED}", higher_is_better=False),
    _detail(
        "failure_rate",
        "Failure rate",
        "The failure rate is the share of pairs in which no face was found; they are rejected at every "
        "threshold and stay in every denominator.",
        higher_is_better=False,
        compared=False,
    ),
    _mean(
        MEAN_SIMILARITY,
        "Mean genuine similarity",
        "The mean genuine similarity is taken over the genuine pairs that have a score.",
        yields_to=MEAN_DISTANCE,
    ),
    _mean(
        MEAN_DISTANCE,
        "Mean genuine distance",
        "The mean genuine distance is taken over the genuine pairs that have a score.",
        higher_is_better=False,
    ),
)
NO_THRESHOLD = Undefined("A threshold needs two folds or a training list.")
ROC_STEPS = 120
SCORE_BINS = 50

Fit = Callable[[Floats, Bools, Iterable[Bools]], list[float]]


def _judged(layout: Layout) -> dict[int | None, Group]:
    """The groups that have a threshold of their own, by fold."""
    if layout.training is not None:
        return {None: layout.whole}
    return dict(layout.folds.items()) if len(layout.folds) > 1 else {}


def _rate(group: Group, hits: Bools) -> Statistic:
    """Each pair's influence is worked out only for an interval or a test, which a fold never has."""
    value = int(np.count_nonzero(hits)) / len(hits)
    return Statistic(value, lambda: group.clusters.sampling_error(rate(hits).influence))


class PairScorer(Scorer):
    def __init__(self, values: Answers, truth: Truth) -> None:
        super().__init__(values, truth)
        self.pairs = pairs_of(truth)
        self.genuine = self.pairs.genuine
        self.curve = Curve(values, self.pairs, self.layout.whole)
        self.judged = _judged(self.layout)

    def _fit(self, fit: Fit) -> tuple[list[float], Bools]:
        """The threshold of each judged group, and which pairs are decided rightly."""
        thresholds = fit(self.values, self.genuine, map(self._others, self.judged.values()))
        accepted = np.zeros_like(self.genuine)
        for group, threshold in zip(self.judged.values(), thresholds, strict=True):
            accepted[group.rows] = self.values[group.rows] >= threshold
        return thresholds, accepted == self.genuine

    def _others(self, group: Group) -> Bools:
        others = np.ones_like(self.genuine)
        others[group.rows] = False
        return others

    @cached_property
    def fitted(self) -> tuple[list[float], Bools]:
        return self._fit(fit_thresholds)

    def measure(self, group: Group) -> GroupStatistics:
        whole = group is self.layout.whole
        return self._measure(group, self.curve if whole else Curve(self.values, self.pairs, group))

    def measure_slice(self, group: Group) -> GroupStatistics:
        curve = Curve(self.values, self.pairs, group)
        measured = self._measure(group, curve)
        for key, far in self.curve.fars.items():
            for name, genuine in (("fmr", False), ("fnmr", True)):
                error_rate = curve.error_rate(self.curve.threshold(far), genuine=genuine)
                if isinstance(error_rate, Statistic):
                    error_rate = replace(error_rate, weak=far * len(self.curve.impostor) < WELL_SUPPORTED)
                measured.statistics[key.replace("tar", name, 1)] = error_rate
        right = self.fitted[1] if self.judged else None
        measured.statistics.update(losses(self.truth, group, curve, self.values, right))
        return measured

    def _measure(self, group: Group, curve: Curve) -> GroupStatistics:
        failures = sum(int(side.searchsorted(-np.inf, "right")) for side in (curve.genuine, curve.impostor))
        statistics = curve.statistics() | self._decisions(group) | self._mean_genuine(group)
        statistics["failure_rate"] = Statistic(failures / len(group))
        counts = {"genuine": len(curve.genuine), "impostor": len(curve.impostor), "failures": failures}
        return GroupStatistics(statistics, counts)

    def _decisions(self, group: Group) -> Statistics:
        if not self.judged:
            return dict.fromkeys(("accuracy", "tar", "trr", "fmr", "fnmr"), NO_THRESHOLD)
        right = self.fitted[1]
        statistics: Statistics = {"accuracy": _rate(group, right[group.rows])}
        for kind, hit, miss in (("genuine", "tar", "fnmr"), ("impostor", "trr", "fmr")):
            if side := self.pairs.side(group, genuine=kind == "genuine"):
                hits = right[side.rows]
                statistics |= {hit: _rate(side, hits), miss: _rate(side, ~hits)}
            else:
                statistics |= dict.fromkeys((hit, miss), Undefined(f"There are no {kind} pairs."))
        return statistics

    def _mean_genuine(self, group: Group) -> Statistics:
        genuine = self.pairs.side(group, genuine=True)
        found = self.values[genuine.rows] > -np.inf
        if scored := genuine if found.all() else genuine.where(found):
            return statistics_of(scored, {MEAN_SIMILARITY: mean(self.values[scored.rows])})
        return {MEAN_SIMILARITY: Undefined("No genuine pair has a score.")}

    def overall(self) -> GroupStatistics:
        measured = super().overall()
        measured.statistics.update(self.curve.unsupported())
        if len(self.judged) > 1:
            measured.statistics["accuracy"] = self._accuracy_over_folds()
        return measured

    def _accuracy_over_folds(self) -> Statistic:
        thresholds, right = self.fitted
        # A pair that the folds' thresholds disagree on is decided by the luck of its fold.
        disputed = (self.values >= min(thresholds)) & (self.values < max(thresholds))
        return replace(
            over_folds(self.layout, [rate(right[group.rows]) for group in self.judged.values()]),
            value=float(exact_mean(self._accuracies(right))),
            fitting=Sums(self.layout.whole.trials, disputed / len(disputed)),
        )

    def _accuracies(self, right: Bools) -> list[Fraction]:
        """As fractions, so that files with equal accuracy tie however their errors fall among the folds."""
        return [
            Fraction(int(np.count_nonzero(right[group.rows])), len(group)) for group in self.judged.values()
        ]

    def series(self) -> dict[str, Series]:
        series = {"scores": self._histogram(), "worst": self._worst(), "conventions": self._conventions()}
        if self.curve.roc:
            far, tar = self.curve.roc.outline(ROC_STEPS, self.curve.fars.values())
            series["roc"] = table(far=far, tar=tar)
            series["far_thresholds"] = far_thresholds(self.curve.fars, self.curve.threshold)
        if self.judged:
            extremes = {ACCEPT_ALL: "accept all", REJECT_ALL: "reject all"}
            series["thresholds"] = {
                "fold": list(self.judged),
                "threshold": [None if threshold in extremes else threshold for threshold in self.fitted[0]],
                "rule": [extremes.get(threshold, "at or above") for threshold in self.fitted[0]],
            }
        return series

    def _histogram(self) -> Series:
        sides = [
            side[side.searchsorted(-np.inf, "right") :] for side in (self.curve.genuine, self.curve.impostor)
        ]
        bounds = edges(np.concatenate([end for side in sides for end in (side[:1], side[-1:])]), SCORE_BINS)
        genuine, impostor = (np.diff(side.searchsorted(bounds[:-1]), append=len(side)) for side in sides)
        return table(low=bounds[:-1], high=bounds[1:], genuine=genuine, impostor=impostor)

    def _worst(self) -> Series:
        sides = (self.curve.sample.genuine, -1), (self.curve.sample.impostor, 1)
        rows = np.concatenate(
            [worst_rows(side, sign * self.values[side.rows]) for side, sign in sides if side]
        )
        return trial_table(self.truth, rows, genuine=self.genuine[rows], score=self.values[rows])

    def _conventions(self) -> Series:
        """Our values beside what common scripts make of the same scores."""
        rows = []
        if self.judged:
            ours, theirs = (self._accuracies(right) for _, right in (self.fitted, self._fit(grid_thresholds)))
            means = float(exact_mean(ours)), float(exact_mean(theirs))
            rows.append(("accuracy", self._about_grid(), *means))
            if len(ours) > 1:
                errors = standard_error(np.array(ours, np.float64)), pstdev(map(float, ours))
                rows.append(("accuracy", "Population deviation in place of the standard error", *errors))
        if roc := self.curve.roc:
            for key, far in self.curve.fars.items():
                rows.append((key, "Nearest point of the ROC", float(roc.tar(far)), roc.nearest_tar(far)))
        names = ("metric", "convention", "ours", "theirs")
        return {name: [row[place] for row in rows] for place, name in enumerate(names)}

    def _about_grid(self) -> str:
        grid = grid_of(self.values)
        span = "distances from 0 to 4" if grid[-1] == 0 else "similarities from -1 to 1"
        finite = [each for each in self.fitted[0] if each not in (ACCEPT_ALL, REJECT_ALL)]
        misses = any(not grid[0] <= each <= grid[-1] for each in finite)
        return f"Thresholds on a 0.01 grid of {span}" + ("; the best threshold lies outside it" * misses)


def _rankable(truth: Truth) -> list[str]:
    layout = layout_of(truth)
    genuines = int(np.count_nonzero(pairs_of(truth).genuine[layout.whole.rows]))
    impostors = len(layout.whole) - genuines
    fitted = ["accuracy"] if layout.whole and _judged(layout) else []
    if not (genuines and impostors):
        return fitted
    default = fitted or list(supported_fars(impostors, WELL_SUPPORTED))[-1:]
    decisions = ["tar", "trr"] if fitted else []
    return list(dict.fromkeys([*default, "auc", "eer", *supported_fars(impostors), *decisions]))


def _lack(rows: pl.DataFrame, whole: pl.DataFrame) -> str | None:
    parts = {"": rows}
    if "role" in whole and (whole["role"] == "train").any():
        parts = {f" among its {role} rows": rows.filter(role=role) for role in ("train", "test")}
    elif len(rows_by_fold(rows)) < 2 <= len(rows_by_fold(whole.select("^(label|fold)$"))):
        return "only one fold, so no other fold of its own can fit a threshold"
    for where, part in parts.items():
        for kind, label in {"genuine": True, "impostor": False}.items():
            if label not in part["label"]:
                return f"no {kind} pair{where}"
    return None


VERIFICATION = Task(
    name="verification",
    metrics=METRICS,
    scorer=PairScorer,
    file_format=SIMILARITIES,
    rankable=_rankable,
    table_import=TableImport(
        "Say how alike the two faces of each pair are.", lambda table, _: pair_labels(table, "label")
    ),
    lack=_lack,
    matches_pairs=True,
)
