"""A metric's sampling error, as the sums behind a cluster-robust variance.

Trials that share a subject are a cluster. Pairs have two subjects, and so take the two-way variance of
Cameron, Gelbach and Miller (2011). Intervals, paired tests and rank intervals all use this one form.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np
import numpy.typing as npt
from threadpoolctl import threadpool_limits

from facebench.metrics.distinct import distinct_with_places
from facebench.metrics.estimate import Floats, Ints, normalised
from facebench.metrics.hashing import BUCKETS, buckets, signs
from facebench.metrics.version import SCORING_VERSION

Packed = npt.NDArray[np.float32]
# A packed array begins with the negated version of the scoring, which version 1 left out. Its header follows:
# the units, the amounts' power of two and the sizes of all parts but the last.
_HEADER = 5


@dataclass(frozen=True, eq=False)
class Sums:
    """Trials' influences on a metric, summed under distinct keys."""

    keys: Ints
    amounts: Floats

    def __sub__(self, other: "Sums") -> "Sums":
        if np.array_equal(self.keys, other.keys):
            return Sums(self.keys, self.amounts - other.amounts)
        keys, places = np.unique(np.concatenate([self.keys, other.keys]), return_inverse=True)
        return Sums(keys, _totals(places, np.concatenate([self.amounts, -other.amounts])))

    def count_sketch(self) -> Floats:
        """A count sketch (Charikar et al., 2002): it keeps sums of squares, also of differences, to 2%."""
        return _totals(buckets(self.keys), np.where(signs(self.keys), self.amounts, -self.amounts), BUCKETS)


def _totals(places: Ints, amounts: Floats, size: int = 0) -> Floats:
    return np.asarray(np.bincount(places, amounts, size), np.float64)


NOTHING = Sums(np.empty(0, np.int64), np.empty(0))


class Parts(NamedTuple):
    # By subject, by trial where there are no subjects, or by draw of a bootstrap.
    units: Sums = NOTHING
    # By pair of different subjects. Both subjects' sums hold these trials, so they are subtracted once.
    subject_pairs: Sums = NOTHING
    # By trial, for the least variance that there can be.
    trials: Sums = NOTHING
    # By trial, for noise that comes from fitting thresholds and not from sampling.
    fitting: Sums = NOTHING


def _variance(units: Any, subject_pairs: Any, trials: Any, fitting: Any) -> Any:
    """From each part's sum of squares."""
    return np.maximum(units - subject_pairs, trials) + fitting


def _correction(units: int, *, two_way: bool) -> float | None:
    """The factor that makes up for the bias of a variance from few units, unless they are too few."""
    if two_way:
        return units * (units - 1) / ((units - 2) * (units - 3)) if units > 3 else None
    return units / (units - 1) if units > 1 else None


@dataclass(frozen=True, eq=False)
class SamplingError:
    """It is linear: subtracting B's from A's gives the sampling error of A minus B."""

    parts: Parts = field(default_factory=Parts)
    # Independent units, or 0 where they are too few to tell the error.
    units: int = 0
    # A rate is never surer than one from this many independent trials.
    trials: int = 0

    @classmethod
    def of_replicates(cls, replicates: Floats, *, units: int, trials: int) -> Self:
        """From a bootstrap of pairs."""
        if not (factor := _correction(units, two_way=True)):
            return cls()
        # Exponential weights on S units give S / (S + 1) of the variance that the formula does.
        scale = np.sqrt(factor * (units + 1) / units / (len(replicates) - 1))
        deviations = Sums(np.arange(len(replicates)), (replicates - replicates.mean()) * scale)
        return cls(Parts(deviations), units, trials)

    def __sub__(self, other: Self) -> Self:
        parts = Parts(*(ours - theirs for ours, theirs in zip(self.parts, other.parts, strict=True)))
        return replace(self, parts=parts, units=min(self.units, other.units))

    def scaled(self, factor: float) -> Self:
        """The sampling error of the value times the factor."""
        return replace(self, parts=Parts(*(Sums(sums.keys, sums.amounts * factor) for sums in self.parts)))

    def standard_error(self) -> float:
        amounts, exponent = normalised(np.concatenate([sums.amounts for sums in self.parts]))
        squares = (part.sum() for part in _split(amounts**2, [len(sums.keys) for sums in self.parts]))
        return float(np.ldexp(np.sqrt(_variance(*squares)), exponent))

    def packed(self, *, sketched: bool) -> Packed:
        """One array for `paired_errors`. Unless sketched, it can be paired only on the same trials."""
        parts = [sums.count_sketch() if sketched and len(sums.keys) else sums.amounts for sums in self.parts]
        amounts, exponent = normalised(np.concatenate(parts))
        if not np.isfinite(amounts).all():
            return SamplingError().packed(sketched=False)
        header = [-SCORING_VERSION, self.units, exponent, *map(len, parts[:-1])]
        return np.concatenate([header, amounts], dtype=np.float32)


def version_of(packed: Packed) -> int:
    """The version of the scoring that packed it."""
    return int(-packed[0]) if packed[0] < 0 else 1


def _split(amounts: Floats, sizes: Sequence[int]) -> list[Floats]:
    a, b, c = accumulate(sizes[:3])
    return [amounts[:a], amounts[a:b], amounts[b:c], amounts[c:]]


def paired_errors(sampling_errors: Sequence[Packed]) -> tuple[Floats, Ints]:
    """For every two of the packed arrays, all of one version, the difference's standard error and units."""
    sampling_errors = [packed[1:] if version_of(packed) > 1 else packed for packed in sampling_errors]
    units, exponents, *sizes = np.array(
        [sampling_error[:_HEADER] for sampling_error in sampling_errors], np.int64
    ).T
    amounts = np.zeros((len(sampling_errors), max(map(len, sampling_errors)) - _HEADER))
    for row, sampling_error in zip(amounts, sampling_errors, strict=True):
        row[: len(sampling_error) - _HEADER] = sampling_error[_HEADER:]
    common = np.maximum.outer(exponents, exponents)
    scales = np.ldexp(1.0, exponents[:, None] - common)
    squares = []
    # On a busy machine BLAS's threads wait for each other, and take thirty times as long as one.
    with threadpool_limits(1):
        grams = [part.T @ part for part in _split(amounts.T, [size.max() for size in sizes])]
    for products in grams:
        own = products.diagonal()[:, None] * scales**2
        squares.append(np.maximum(own + own.T - 2 * products * scales * scales.T, 0))
    return np.ldexp(np.sqrt(_variance(*squares)), common), np.minimum.outer(units, units)


class Clusters:
    """Which trials share a subject. A trial has no subject (and is its own unit), one, or two."""

    def __init__(self, trials: Ints, subjects: Sequence[Ints]) -> None:
        self._trials = trials
        self._named = bool(subjects)
        self.units = len(trials)
        if subjects:
            low, high = np.minimum(subjects[0], subjects[-1]), np.maximum(subjects[0], subjects[-1])
            self._mixed = np.flatnonzero(low != high)
            named = np.concatenate([low, high[self._mixed]])
            self._subjects, self._subject_places = distinct_with_places(named)
            subject_pairs = low[self._mixed].astype(np.int64) << 32 | high[self._mixed]
            self._subject_pairs, self._pair_places = np.unique(subject_pairs, return_inverse=True)
            self.units = len(self._subjects)

    def sampling_error(self, influence: Floats) -> SamplingError:
        units = self.units
        if not (factor := _correction(units, two_way=self._named and len(self._subject_pairs) > 0)):
            return SamplingError()
        scaled = influence * factor**0.5
        if not self._named:
            return SamplingError(Parts(Sums(self._trials, scaled)), units, units)
        mixed = scaled[self._mixed]
        by_subject = Sums(self._subjects, _totals(self._subject_places, np.concatenate([scaled, mixed])))
        by_subject_pair = Sums(self._subject_pairs, _totals(self._pair_places, mixed))
        return SamplingError(
            Parts(by_subject, by_subject_pair, Sums(self._trials, influence)), units, len(influence)
        )
