"""A figure's sampling error, in the one form that intervals, paired tests and rank intervals all use."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np
import numpy.typing as npt
from threadpoolctl import threadpool_limits

from evaluation.metrics.estimate import Floats, Ints, normalised
from evaluation.metrics.hashing import BUCKETS, buckets, coins

Packed = npt.NDArray[np.float32]
# A packed spread begins with its units, its amounts' power of two and the sizes of all parts but the last.
_HEADER = 5


@dataclass(frozen=True, eq=False)
class Sums:
    """Amounts of error under distinct keys."""

    keys: Ints
    amounts: Floats

    def __sub__(self, other: "Sums") -> "Sums":
        if np.array_equal(self.keys, other.keys):
            return Sums(self.keys, self.amounts - other.amounts)
        keys, places = np.unique(np.concatenate([self.keys, other.keys]), return_inverse=True)
        return Sums(keys, _totals(places, np.concatenate([self.amounts, -other.amounts])))

    def sketch(self) -> Floats:
        """A fixed number of amounts that keep sums of squares, also of differences, to about 2%."""
        return _totals(buckets(self.keys), np.where(coins(self.keys), self.amounts, -self.amounts), BUCKETS)


def _totals(places: Ints, amounts: Floats, size: int = 0) -> Floats:
    return np.asarray(np.bincount(places, amounts, size), np.float64)


NOTHING = Sums(np.empty(0, np.int64), np.empty(0))


class Parts(NamedTuple):
    # By subject, by trial where there are no subjects, or by draw of a bootstrap.
    units: Sums = NOTHING
    # By couple of different subjects. Both subjects' sums hold these trials, which must count once.
    couples: Sums = NOTHING
    # By trial, for the least variance that there can be.
    trials: Sums = NOTHING
    # By trial, for noise that comes from fitting thresholds and not from sampling.
    fitting: Sums = NOTHING


def _variance(units: Any, couples: Any, trials: Any, fitting: Any) -> Any:
    """From each part's sum of squares."""
    return np.maximum(units - couples, trials) + fitting


def _correction(units: int, *, two_way: bool) -> float | None:
    """The factor that makes up for the bias of a variance from few units, unless they are too few."""
    if two_way:
        return units * (units - 1) / ((units - 2) * (units - 3)) if units > 3 else None
    return units / (units - 1) if units > 1 else None


@dataclass(frozen=True, eq=False)
class Spread:
    """It is linear in the figure, so the spread of A minus B is A's spread minus B's."""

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

    def error(self) -> float:
        """The standard error."""
        amounts, exponent = normalised(np.concatenate([sums.amounts for sums in self.parts]))
        squares = (part.sum() for part in _split(amounts**2, [len(sums.keys) for sums in self.parts]))
        return float(np.ldexp(np.sqrt(_variance(*squares)), exponent))

    def packed(self, *, sketched: bool) -> Packed:
        """One array for `paired_errors`. Unless sketched, it lines up only with the same trials' spreads."""
        parts = [sums.sketch() if sketched and len(sums.keys) else sums.amounts for sums in self.parts]
        amounts, exponent = normalised(np.concatenate(parts))
        if not np.isfinite(amounts).all():
            return Spread().packed(sketched=False)
        return np.concatenate([[self.units, exponent, *map(len, parts[:-1])], amounts], dtype=np.float32)


def _split(amounts: Floats, sizes: Sequence[int]) -> list[Floats]:
    a, b, c = accumulate(sizes[:3])
    return [amounts[:a], amounts[a:b], amounts[b:c], amounts[c:]]


def paired_errors(spreads: Sequence[Packed]) -> tuple[Floats, Ints]:
    """The standard error of the difference, and its units, for every two of the packed spreads."""
    units, exponents, *sizes = np.array([spread[:_HEADER] for spread in spreads], np.int64).T
    amounts = np.zeros((len(spreads), max(map(len, spreads)) - _HEADER))
    for row, spread in zip(amounts, spreads, strict=True):
        row[: len(spread) - _HEADER] = spread[_HEADER:]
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
            present = np.bincount(named) > 0
            self._subjects, self._subject_places = np.flatnonzero(present), (present.cumsum() - 1)[named]
            couples = low[self._mixed].astype(np.int64) << 32 | high[self._mixed]
            self._couples, self._couple_places = np.unique(couples, return_inverse=True)
            self.units = len(self._subjects)

    def spread(self, influence: Floats) -> Spread:
        units = self.units
        if not (factor := _correction(units, two_way=self._named and len(self._couples) > 0)):
            return Spread()
        scaled = influence * factor**0.5
        if not self._named:
            return Spread(Parts(Sums(self._trials, scaled)), units, units)
        mixed = scaled[self._mixed]
        by_subject = Sums(self._subjects, _totals(self._subject_places, np.concatenate([scaled, mixed])))
        by_couple = Sums(self._couples, _totals(self._couple_places, mixed))
        return Spread(Parts(by_subject, by_couple, Sums(self._trials, influence)), units, len(influence))
