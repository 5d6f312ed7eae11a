"""One value from several protocols' values. Each array has a row per method and a column per protocol.

Higher is better throughout, and the weights sum to 1. Protocols count as independent. Their intervals are
joined by the method of variance estimates recovery (Zou and Donner, 2008): each margin is the root of the
weighted sum of the protocols' squared margins, so a lopsided interval stays lopsided.
"""

from typing import NamedTuple

import numpy as np

from facebench.metrics.estimate import Floats
from facebench.metrics.inference import quantile

_ANGLES = np.linspace(0, 2 * np.pi, 128, endpoint=False)[:, None]


class Estimates(NamedTuple):
    """Values, and how far their 95% intervals reach below and above them: NaN where there is none."""

    values: Floats
    below: Floats
    above: Floats

    @property
    def variances(self) -> Floats:
        return ((self.below + self.above) / (2 * quantile(np.inf))) ** 2

    def moved(self, shares: Floats) -> Floats:
        """The values at these shares of their margins, from -1 to 1."""
        return self.values + shares * np.where(shares < 0, self.below, self.above)


def _margins(parts: Estimates, slopes: Floats) -> tuple[Floats, Floats]:
    """Below and above a value that moves with each protocol's by its slope."""
    lowering = slopes * np.where(slopes > 0, parts.below, parts.above)
    raising = slopes * np.where(slopes > 0, parts.above, parts.below)
    return np.linalg.norm(lowering, axis=1), np.linalg.norm(raising, axis=1)


def weighted_mean(parts: Estimates, weights: Floats) -> Estimates:
    return Estimates((parts.values * weights).sum(axis=1), *_margins(parts, weights))


def deviation_slopes(values: Floats) -> Floats:
    """The derivative of the sample deviation by each value. Equal values have none, so each gets a share."""
    count = values.shape[1]
    centred = values - values.mean(axis=1, keepdims=True)
    centred[np.ptp(values, axis=1) == 0] = np.cos(2 * np.pi * np.arange(count) / count)
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) * np.sqrt(count - 1)))


def mean_minus_deviation(parts: Estimates, weights: Floats) -> Estimates:
    """Its limits are the extremes around the ellipse that the mean's and the deviation's margins span.

    Noise alone spreads the protocols' values, so there the deviation is taken without that part.
    """
    mean, variances = weighted_mean(parts, weights), parts.variances
    slopes = deviation_slopes(parts.values)
    deviation = Estimates(parts.values.std(axis=1, ddof=1), *_margins(parts, slopes))
    along = (slopes**2 * variances).sum(axis=1)
    noise = np.maximum(variances.mean(axis=1) - along, 0)
    spread = np.sqrt(along * (weights**2 * variances).sum(axis=1))
    correlation = (slopes * weights * variances).sum(axis=1) / np.where(spread > 0, spread, 1)
    means = mean.moved(np.cos(_ANGLES - np.arccos(correlation.clip(-1, 1))))
    deviations = np.sqrt(np.maximum(np.maximum(deviation.moved(np.cos(_ANGLES)), 0) ** 2 - noise, 0))
    values, around = mean.values - deviation.values, means - deviations
    return Estimates(values, np.maximum(values - around.min(axis=0), 0), around.max(axis=0) - values)


def borda(values: Floats, weights: Floats) -> Floats:
    """The rows beaten on each protocol, ties counting half, times its weight."""
    points = np.zeros(len(values))
    for column, weight in zip(values.T, weights, strict=True):
        ordered = np.sort(column)
        points += weight * (ordered.searchsorted(column) + ordered.searchsorted(column, "right") - 1) / 2
    return points
