"""The values of a group of pairs that need no threshold: AUC, EER and TAR at FAR."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from facebench.datasets.truth import Truth
from facebench.metrics import bootstrap, hashing
from facebench.metrics.estimate import Bools, Floats, Ints, Undefined
from facebench.metrics.inference import Interval, rate_interval
from facebench.metrics.operating_points import OperatingPoint, accept_influence
from facebench.metrics.roc import Roc, placements
from facebench.metrics.sampling_error import SamplingError, Sums
from facebench.scoring.layout import Group, layout_of, per_truth
from facebench.scoring.scorer import Statistic, Statistics
from facebench.scoring.units import Units

FARS = {f"tar_at_far_1e-{digits}": Fraction(1, 10**digits) for digits in range(1, 7)}
# How many false accepts a FAR must allow, for its TAR to be given and to be well supported.
SUPPORTED = 3
WELL_SUPPORTED = 30
# With fewer false accepts or fewer subjects than these, the delta method fails and a bootstrap stands in.
FEW_ACCEPTS = 10
FEW_SUBJECTS = 20


def supported_fars(impostors: int, accepts: int = SUPPORTED) -> dict[str, Fraction]:
    return {key: far for key, far in FARS.items() if impostors >= accepts * far.denominator}


@dataclass(frozen=True, eq=False)
class Pairs:
    """A truth's labels, and the random choices that all its submissions share."""

    genuine: Bools
    units: Units
    _sides: dict[tuple[Group, bool], Group] = field(default_factory=dict)

    def side(self, group: Group, *, genuine: bool) -> Group:
        """The genuine or the impostor pairs of one of the truth's own groups."""
        if (group, genuine) not in self._sides:
            self._sides[group, genuine] = group.where(self.genuine[group.rows] == genuine)
        return self._sides[group, genuine]

    @cached_property
    def weights(self) -> Ints:
        # Truth.digest would change with the order of the rows, and takes seconds on a long list.
        keys = np.append(np.sort(self.units.trials[self.genuine]).astype("<i8"), len(self.genuine))
        return bootstrap.draw_weights(int.from_bytes(hashlib.sha256(keys.tobytes()).digest()))

    @cached_property
    def levels(self) -> Ints:
        return hashing.levels(self.units.trials)


@per_truth
def pairs_of(truth: Truth) -> Pairs:
    return Pairs(truth.table["label"].to_numpy(), layout_of(truth).whole.units)


class Sample(NamedTuple):
    """The pairs that intervals rest on: all of them, unless the list is long."""

    both: Group
    genuine: Group
    impostor: Group
    # How many impostor pairs each one stands for, where they were thinned.
    counts: Ints | None = None


class Curve:
    def __init__(self, values: Floats, pairs: Pairs, group: Group) -> None:
        self._values, self._pairs, self._group = values, pairs, group
        self._scores, self._labels = values[group.rows], pairs.genuine[group.rows]
        self.genuine, self.impostor = self._scores[self._labels], self._scores[~self._labels]
        self.genuine.sort()
        self.impostor.sort()
        self.fars = supported_fars(len(self.impostor)) if len(self.genuine) else {}
        self.roc = Roc.of(self.genuine, self.impostor) if len(self.genuine) and len(self.impostor) else None

    def statistics(self) -> Statistics:
        """AUC, EER and the TARs that the pairs support."""
        if self.roc is None:
            return dict.fromkeys(("auc", "eer"), self._one_sided())
        auc = self.roc.auc()
        return {
            "auc": Statistic(auc, partial(self._auc_sampling_error, auc)),
            "eer": self._eer(self.roc),
            **{key: self._tar(self.roc, key, far) for key, far in self.fars.items()},
        }

    def _eer(self, roc: Roc) -> Statistic:
        eer, pairs = float(roc.eer()), len(self._group)

        def sampling_error() -> SamplingError:
            if self._few_subjects:
                return self._bootstrap("eer", pairs)
            point = self._point(eer, 1 - eer, roc.interpolated_tar)
            return replace(point.eer_error(), trials=pairs)

        # The number of false accepts differs between files, so it cannot choose the kind of error to pair.
        def interval() -> Interval | None:
            few = eer * len(self.impostor) < FEW_ACCEPTS
            error = self._bootstrap("eer", pairs) if few else sampling_error()
            return rate_interval(eer, error) if error.units else None

        return Statistic(eer, sampling_error, interval=interval)

    def _tar(self, roc: Roc, key: str, far: Fraction) -> Statistic:
        tar, accepts = float(roc.tar(far)), far * len(self.impostor)
        point = cache(partial(self._point, float(far), tar, self._tar_at))

        def resampled() -> bool:
            return accepts < FEW_ACCEPTS or self._few_subjects

        def sampling_error() -> SamplingError:
            if resampled():
                return self._bootstrap(key, len(self.genuine))
            error, tied = point().tar_error(), self._tie(point())
            if not tied:
                return error
            # The tie is accepted or not by luck, which at even odds moves TAR half a step up or down.
            signs = np.where(self._values[tied.rows] > self.threshold(far), 1, -1)
            luck = Sums(tied.trials, signs * len(tied) ** 0.5 / (2 * len(self.genuine)))
            return replace(error, parts=error.parts._replace(fitting=luck))

        def interval() -> Interval | None:
            if not resampled():
                return point().tar_interval(len(self._tie(point())) / len(self.genuine))
            error = sampling_error()
            return rate_interval(tar, error) if error.units else None

        return Statistic(tar, sampling_error, weak=accepts < WELL_SUPPORTED, interval=interval)

    def threshold(self, far: float | Fraction) -> float:
        """The highest score that is rejected at this FAR."""
        allowed = int(far * len(self.impostor))
        return float(self.impostor[-1 - allowed]) if allowed < len(self.impostor) else -np.inf

    def error_rate(self, threshold: float, *, genuine: bool) -> Statistic | Undefined:
        """The genuine pairs' FNMR or the impostor pairs' FMR, with scores above the threshold accepted."""
        ascending = self.genuine if genuine else self.impostor
        if not (count := len(ascending)):
            return Undefined(f"There are no {'genuine' if genuine else 'impostor'} pairs.")
        rejected = int(ascending.searchsorted(threshold, "right"))
        value = (rejected if genuine else count - rejected) / count

        def sampling_error() -> SamplingError:
            sample = self.sample
            side, counts = (sample.genuine, None) if genuine else (sample.impostor, sample.counts)
            wrong = (self._values[side.rows] > threshold) != genuine
            influence = (wrong - value) / count * (1 if counts is None else counts)
            return replace(side.clusters.sampling_error(influence), trials=count)

        return Statistic(value, sampling_error)

    def _tar_at(self, far: float) -> float:
        return 1 - int(self.genuine.searchsorted(self.threshold(far), "right")) / len(self.genuine)

    def _tie(self, point: OperatingPoint) -> Group:
        """The most genuine pairs that share one score within the reach of the point's threshold."""
        end, start = self.genuine.searchsorted([self.threshold(far) for far in point.fars], "right")
        scores, counts = np.unique(self.genuine[start:end], return_counts=True)
        tied = scores[counts.argmax()] if counts.max(initial=0) > 1 else np.nan
        return self.sample.genuine.where(self._sampled_scores[0] == tied)

    def unsupported(self) -> Statistics:
        have = f"there are {len(self.impostor):,}"
        return {
            key: Undefined(f"It needs {SUPPORTED * far.denominator:,} impostor pairs; {have}.")
            if len(self.genuine)
            else self._one_sided()
            for key, far in FARS.items()
            if key not in self.fars
        }

    def _one_sided(self) -> Undefined:
        return Undefined(f"There are no {'impostor' if len(self.genuine) else 'genuine'} pairs.")

    @cached_property
    def sample(self) -> Sample:
        genuine = self._pairs.side(self._group, genuine=True)
        if not bootstrap.halvings(len(self.impostor), len(self.genuine)):
            return Sample(self._group, genuine, self._pairs.side(self._group, genuine=False))
        levels = self._pairs.levels[self._group.rows]
        places, counts = bootstrap.thin(self._scores, self._labels, levels, self.impostor)
        labels, kept = self._labels[places], self._group.take(places)
        return Sample(kept, genuine, kept.where(~labels), counts[~labels])

    @cached_property
    def _units(self) -> int:
        """The subjects of the side that has fewer."""
        return min(self.sample.genuine.clusters.units, self.sample.impostor.clusters.units)

    @property
    def _few_subjects(self) -> bool:
        return self._units < FEW_SUBJECTS

    @cached_property
    def _sampled_scores(self) -> tuple[Floats, Floats]:
        return self._values[self.sample.genuine.rows], self._values[self.sample.impostor.rows]

    def _clustered(self, genuine: Floats | float, impostor: Floats | float) -> SamplingError:
        """From the influences of the sample's genuine and impostor pairs."""
        both, _, _, counts = self.sample
        labels, influence = self._pairs.genuine[both.rows], np.empty(len(both))
        influence[labels], influence[~labels] = genuine, impostor if counts is None else impostor * counts
        return both.clusters.sampling_error(influence)

    def _auc_sampling_error(self, auc: float) -> SamplingError:
        genuine, impostor = self._sampled_scores
        above = (placements(genuine, self.impostor) - auc) / len(self.genuine)
        below = (1 - placements(impostor, self.genuine) - auc) / len(self.impostor)
        return replace(self._clustered(above, below), trials=min(len(self.genuine), len(self.impostor)))

    def _point(self, far: float, tar: float, tar_at: Callable[[float], float]) -> OperatingPoint:
        genuine, impostor = self._sampled_scores
        false = self._clustered(0, accept_influence(impostor, self.impostor, far))
        true = self._clustered(accept_influence(genuine, self.genuine, tar), 0)
        return OperatingPoint(
            far,
            tar,
            replace(false, units=self._units, trials=len(self.impostor)),
            replace(true, units=self._units, trials=len(self.genuine)),
            tar_at,
        )

    def _bootstrap(self, key: str, trials: int) -> SamplingError:
        return SamplingError.of_replicates(self._replicates[key], units=self._units, trials=trials)

    @cached_property
    def _replicates(self) -> dict[str, Floats]:
        _, genuine, impostor, counts = self.sample
        sides = (
            bootstrap.Side(self._values[genuine.rows], genuine.subjects[:1] or [genuine.trials]),
            bootstrap.Side(self._values[impostor.rows], impostor.subjects or [impostor.trials], counts),
        )
        batches = [
            [roc.eer(), *map(roc.tar, self.fars.values())]
            for roc in bootstrap.resampled(*sides, self._pairs.weights)
        ]
        return dict(zip(["eer", *self.fars], np.concatenate(batches, axis=1), strict=True))
