"""Errors and correlations of predicted ratings. The correlations need two sides that both vary."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from facebench.metrics.estimate import Estimate, Floats, Ints, average, mean, normalised


def mae(true: Floats, predicted: Floats) -> Estimate:
    return mean(np.abs(predicted - true))


def rmse(true: Floats, predicted: Floats) -> Estimate:
    errors, exponent = normalised(predicted - true)
    squares = mean(errors**2)
    root = np.sqrt(squares.value)
    influence = squares.influence / (2 * root) if root else squares.influence
    return Estimate(float(np.ldexp(root, exponent)), np.ldexp(influence, exponent))


def pearson(true: Floats, predicted: Floats) -> Estimate:
    x, y = _centred(true), _centred(predicted)
    xx, yy = average(x * x), average(y * y)
    scale = np.sqrt(xx * yy)
    value = float(np.clip(average(x * y) / scale, -1, 1))
    return Estimate(value, (x * y / scale - value / 2 * (x * x / xx + y * y / yy)) / len(x))


def _centred(numbers: Floats) -> Floats:
    scaled = normalised(numbers)[0]
    # Numbers that differ only in their last bits have no representable mean until they are shifted.
    scaled -= scaled.min()
    return scaled - average(scaled)


@dataclass(frozen=True, eq=False)
class Ranks:
    # Each number's place among the distinct numbers, and how often each of those occurs.
    dense: Ints
    counts: Ints

    @classmethod
    def of(cls, numbers: Floats | Ints) -> Self:
        return cls(*np.unique(numbers, return_inverse=True, return_counts=True)[1:])

    @property
    def ties(self) -> Ints:
        """How many numbers equal each one, itself included."""
        return self.counts[self.dense]

    def below(self, weights: Floats | None = None) -> Floats:
        """The weight of the numbers below each one, with equal ones counting half."""
        totals = np.bincount(self.dense, weights)
        below: Floats = totals.cumsum() - totals / 2
        return below[self.dense]


def spearman(true: Ranks, predicted: Ranks) -> Estimate:
    x, y = true.below(), predicted.below()
    linear = pearson(x, y)
    count = len(x)
    x, y = x - count / 2, y - count / 2
    sx, sy = x.std(), y.std()
    # A trial also moves the rank of every trial above it.
    shifts = true.below((y / sy - linear.value * x / sx) / sx)
    shifts += predicted.below((x / sx - linear.value * y / sy) / sy)
    return Estimate(linear.value, linear.influence - shifts / count)


def kendall(true: Ranks, predicted: Ranks) -> Estimate:
    """Tau-b, from each trial's concordant and discordant partners."""
    count = len(true.dense)
    both = Ranks.of(true.dense * count + predicted.dense)
    order = _order(both.dense)
    discordant = np.empty(count, np.int64)
    discordant[order] = _inversions(predicted.dense[order])
    untied_x, untied_y = count - true.ties, count - predicted.ties
    balance = untied_x + untied_y - (count - both.ties) - 2 * discordant
    pairs_x, pairs_y = float(untied_x.sum()), float(untied_y.sum())
    scale = np.sqrt(pairs_x * pairs_y)
    value = float(np.clip(balance.sum() / scale, -1, 1))
    return Estimate(value, 2 * balance / scale - value * (untied_x / pairs_x + untied_y / pairs_y))


def _order(ranks: Ints) -> Ints:
    """A stable `argsort`, by way of `sort`, which is several times quicker."""
    return np.sort(ranks << 32 | np.arange(len(ranks))).astype(np.int32)


def _inversions(numbers: Ints) -> Ints:
    """For each number, the greater ones before it plus the smaller ones after it."""
    count = len(numbers)
    places = np.arange(count, dtype=np.int32)
    # A radix sort of this permutation, top bit first, moves each item past exactly those it is inverted with.
    items = _order(numbers)
    passed = np.zeros_like(places)
    for bit in reversed(range((count - 1).bit_length())):
        high = (items >> bit) & 1
        start = places & -(2 << bit)
        highs_before = high.cumsum(dtype=np.int32) - high - (start >> 1)
        moved = np.where(high, start + (1 << bit) + highs_before, places - highs_before)
        passed += np.abs(moved - places)
        moved = moved.astype(np.intp)
        passed[moved] = passed.copy()
        items[moved] = items.copy()
    return passed
