"""TAR at FAR among all pairs of a group, with the sampling errors that the same pairs would have as a list.

The impostor pairs that a threshold rejects are not held. They all have the same influence, so their sums
follow from the subjects' sizes.
"""

from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from facebench.metrics import bootstrap
from facebench.metrics.estimate import Floats, Ints, Undefined
from facebench.metrics.hashing import buckets
from facebench.metrics.inference import Interval, rate_interval
from facebench.metrics.operating_points import OperatingPoint
from facebench.metrics.sampling_error import Parts, SamplingError, Sums, _correction
from facebench.scoring.all_pairs.tails import PairGroup, Pairs, Tail, checkpoints, fars_of
from facebench.scoring.curve import FEW_ACCEPTS, FEW_SUBJECTS, WELL_SUPPORTED
from facebench.scoring.scorer import Statistic

# No draw of a bootstrap moves the threshold past so many times its rank.
_BOOTSTRAP_REACH = 50


class TailCurve:
    """`genuine` holds the group's genuine pairs, lowest first."""

    def __init__(self, group: PairGroup, genuine: Pairs, tail: Tail) -> None:
        self.group, self.genuine, self.tail = group, genuine, tail
        self.scores = np.ascontiguousarray(genuine["score"])
        self.fars = fars_of(group.impostors) if len(genuine) else {}
        self.ranks = checkpoints(group.impostors) if len(genuine) else np.empty(0, np.int64)
        self.thresholds = tail.thresholds(self.ranks)
        self.tars = (len(genuine) - self.scores.searchsorted(self.thresholds, "right")) / max(len(genuine), 1)
        self._subjects = group.units.subjects.of(slice(None))[0]
        self._sizes = group.sizes.astype(np.float64)
        self._units = int(np.count_nonzero(group.sizes > 1))

    def threshold(self, far: Fraction | float) -> float:
        """The highest score that is rejected: at one of `fars` exactly, and else at the next checkpoint."""
        return float(self.thresholds[self._place(far)])

    def _place(self, far: Fraction | float) -> int:
        return min(int(self.ranks.searchsorted(int(far * self.group.impostors))), len(self.ranks) - 1)

    def _tar_at(self, far: float) -> float:
        """Straight on a log axis between the checkpoints, and past the last."""
        rank, ranks = np.log1p(int(far * self.group.impostors)), np.log1p(self.ranks)
        if rank <= ranks[-1]:
            return float(np.interp(rank, ranks, self.tars))
        slope = (self.tars[-1] - np.interp(ranks[-1] - 0.25, ranks, self.tars)) / 0.25
        return min(float(self.tars[-1] + slope * (rank - ranks[-1])), 1.0)

    def tar(self, far: Fraction) -> Statistic:
        tar, accepts = float(self.tars[self._place(far)]), far * self.group.impostors
        is_resampled = accepts < FEW_ACCEPTS or self._units < FEW_SUBJECTS

        @cache
        def point() -> OperatingPoint:
            threshold = self.threshold(far)
            false = replace(self._impostor_error(self.tail.above(threshold)), units=self._units)
            return OperatingPoint(float(far), tar, false, self._genuine_error(threshold), self._tar_at)

        def sampling_error() -> SamplingError:
            return self._bootstrap(far) if is_resampled else point().tar_error()

        def interval() -> Interval | None:
            if not is_resampled:
                return point().tar_interval(self._step(point()))
            error = sampling_error()
            return rate_interval(tar, error) if error.units else None

        return Statistic(tar, sampling_error, weak=accepts < WELL_SUPPORTED, interval=interval)

    def _step(self, point: OperatingPoint) -> float:
        """The largest share of genuine pairs with one score within the reach of the point's threshold."""
        end, start = self.scores.searchsorted([self.threshold(far) for far in point.fars], "right")
        most = int(np.unique(self.scores[start:end], return_counts=True)[1].max(initial=0))
        return most / len(self.scores) if most > 1 else 0.0

    def fnmr(self, threshold: float) -> Statistic | Undefined:
        if not len(self.scores):
            return Undefined("There are no genuine pairs.")
        rejected = int(self.scores.searchsorted(threshold, "right"))
        return Statistic(rejected / len(self.scores), lambda: self._genuine_error(threshold).scaled(-1))

    def fmr(self, accepted: Pairs) -> Statistic | Undefined:
        if not self.group.impostors:
            return Undefined("There are no impostor pairs.")
        return Statistic(len(accepted) / self.group.impostors, lambda: self._impostor_error(accepted))

    def _genuine_error(self, threshold: float) -> SamplingError:
        """By the jackknife over subjects. One with many images has most pairs, and pulls TAR to its own."""
        if self._units < 2:
            return SamplingError()
        count, rejected = len(self.scores), int(self.scores.searchsorted(threshold, "right"))
        tar, keys = 1 - rejected / count, self._genuine_keys
        by_trial = ((1 - tar) * _sketch(keys[rejected:]) - tar * _sketch(keys[:rejected])) / count
        hits = np.bincount(self._genuine_subjects[rejected:], minlength=len(self._sizes))
        own = self._sizes * (self._sizes - 1) / 2
        sums = (hits - tar * own) / (count - own) * (1 - 1 / self._units) ** 0.5
        parts = Parts(_by_place(sums), trials=_by_place(by_trial))
        # Kish's effective number of subjects gives the degrees of freedom, down to those of a few.
        effective = max(round(count**2 / (own**2).sum()), FEW_SUBJECTS)
        return SamplingError(parts, min(self._units, effective), count)

    def _impostor_error(self, accepted: Pairs) -> SamplingError:
        units, sizes, count = int(np.count_nonzero(self._sizes)), self._sizes, self.group.impostors
        if not (factor := _correction(units, two_way=True)):
            return SamplingError()
        rate, scale = len(accepted) / count, factor**0.5 / count
        a, b = self._subjects[accepted["a"]], self._subjects[accepted["b"]]
        hits = np.bincount(a, minlength=len(sizes)) + np.bincount(b, minlength=len(sizes))
        keys, pair_hits = np.unique(_joined(a, b), return_counts=True)
        expected = rate * sizes[keys >> 32] * sizes[keys & 0xFFFFFFFF]
        # The pairs of subjects that have no false accept share one key.
        others = rate**2 * ((sizes**2).sum() ** 2 - (sizes**4).sum()) / 2 - (expected**2).sum()
        parts = Parts(
            _by_place((hits - rate * sizes * (sizes.sum() - sizes)) * scale),
            Sums(np.append(-1, keys), np.append(-(max(others, 0) ** 0.5), pair_hits - expected) * scale),
            _by_place(_sketch(self._keys(accepted)) * (1 - rate) / count),
        )
        return SamplingError(parts, units, count)

    def _keys(self, pairs: Pairs) -> Ints:
        return _joined(self.group.units.trials[pairs["a"]], self.group.units.trials[pairs["b"]])

    @cached_property
    def _genuine_keys(self) -> Ints:
        return self._keys(self.genuine)

    @cached_property
    def _genuine_subjects(self) -> Ints:
        return self._subjects.take(self.genuine["a"])

    @cached_property
    def _draws(self) -> tuple[Floats, Ints, Floats]:
        """The weights by draw and bucket, each subject's bucket, and each draw's weight of all impostors."""
        places = buckets(np.arange(len(self._sizes)))
        weights = bootstrap.draw_weights(len(self._subjects))[:, : places.max() + 1].astype(np.float64)
        images, squares = (np.bincount(places, self._sizes**power) for power in (1, 2))
        return weights, places, ((weights @ images) ** 2 - weights**2 @ squares) / 2

    def _bootstrap(self, far: Fraction) -> SamplingError:
        """A genuine pair takes its subject's weight, and an impostor pair the product of both."""
        weights, places, totals = self._draws
        last = self._place(_BOOTSTRAP_REACH * far)
        top = self.tail.above(self.thresholds[last])
        a, b = places[self._subjects[top["a"]]], places[self._subjects[top["b"]]]
        scores = np.append(top["score"], self.thresholds[last])
        drawn = [
            scores[(draw[a] * draw[b]).cumsum().searchsorted(float(far) * total, "right")]
            for draw, total in zip(weights, totals, strict=True)
        ]
        thresholds, chosen = np.unique(drawn, return_inverse=True)
        # The genuine pairs of each bucket above each threshold, and then all of them.
        ends = [len(self.scores), *self.scores.searchsorted(thresholds[::-1], "right"), 0]
        spans = (self._genuine_subjects[start:end] for end, start in pairwise(ends))
        above = np.cumsum([np.bincount(places[span], minlength=weights.shape[1]) for span in spans], axis=0)
        replicates = (weights * above[-2 - chosen]).sum(axis=1) / (weights @ above[-1])
        return SamplingError.of_replicates(replicates, units=self._units, trials=len(self.scores))


def _joined(a: Ints, b: Ints) -> Ints:
    """One key for two numbers in either order."""
    keys: Ints = np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b).astype(np.uint32)
    return keys


def _by_place(amounts: Floats) -> Sums:
    return Sums(np.arange(len(amounts)), amounts)


def _sketch(keys: Ints) -> Floats:
    """Sums by trial only bound a variance from below, so a count sketch of the pairs will do."""
    return Sums(keys, np.ones(len(keys))).count_sketch()
