"""How far several groups' values lie apart.

The largest of many gaps is biased upward: equal groups always differ a little. So its interval comes from
simultaneous intervals (Bonferroni's) for the gaps of every two groups, and can reach down to no gap.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from facebench.metrics.estimate import Floats
from facebench.metrics.inference import ALPHA, Interval, quantile, rate_degrees, rate_interval
from facebench.metrics.sampling_error import Parts, SamplingError, Sums


def gini(rates: Floats) -> float:
    """0 where the rates are equal, and 1 where one group has every error."""
    return float(np.abs(rates[:, None] - rates).sum() / (2 * (len(rates) - 1) * rates.sum()))


def _products(sums: Sequence[Sums]) -> Floats:
    """The inner product of every two sparse vectors, each given as amounts under keys."""
    keys = np.sort(np.concatenate([each.keys for each in sums]))
    shared = np.unique(keys[1:][keys[1:] == keys[:-1]])
    amounts = np.zeros((len(sums), len(shared)))
    for row, each in zip(amounts, sums, strict=True):
        held = np.isin(each.keys, shared) if len(shared) else slice(0)
        row[shared.searchsorted(each.keys[held])] = each.amounts[held]
    products: Floats = np.einsum("ik,jk", amounts, amounts)
    np.fill_diagonal(products, [np.square(each.amounts).sum() for each in sums])
    return products


def _rate_degrees(error: SamplingError) -> float:
    """Fewer still where a few subjects raise the variance above independent trials' (Satterthwaite)."""
    variance, least = error.standard_error() ** 2, np.square(error.parts.trials.amounts).sum()
    if not 0 < least < variance:
        return rate_degrees(error)
    squares = np.square(error.parts.units.amounts)
    unsure = (1 - least / variance) ** 2 * np.square(squares / squares.sum()).sum()
    return min(rate_degrees(error), 1 / max(float(unsure), 1 / error.units))


class Groups:
    """One value for each of two or more groups, which share no trial but may share subjects."""

    def __init__(self, values: Floats, errors: Sequence[SamplingError], *, rates: bool) -> None:
        self._values, self._errors = values, errors
        units, subject_pairs, trials, _ = zip(*(error.parts for error in errors), strict=True)
        self._clustered = _products(units) - _products(subject_pairs)
        self._independent = np.diag([np.square(each.amounts).sum() for each in trials])
        # A rate of 0 or 1 shows no variation. It gets the reach of Wilson's interval on its units.
        extreme = rates & ((values == 0) | (values == 1))
        self._unseen = np.diag(extreme * (2 / np.array([error.units for error in errors])) ** 2)
        self._degrees = [_rate_degrees(error) if rates else error.units - 1 for error in errors]

    def _standard_errors(self, weights: Floats) -> Floats:
        """Of each row's weighted sum of the values."""
        clustered, independent, unseen = (
            np.einsum("mi,ij,mj->m", weights, covariance, weights)
            for covariance in (self._clustered, self._independent, self._unseen)
        )
        return np.asarray(np.sqrt(np.maximum(clustered, independent) + unseen))

    def _gaps(self, points: Floats, slopes: Floats) -> tuple[Floats, Floats]:
        """Bounds on the distance of every two points, a function of the values with these slopes."""
        pairs = list(combinations(range(len(points)), 2))
        first, second = np.transpose(pairs)
        weights = np.diag(slopes)[first] - np.diag(slopes)[second]
        quantiles = [quantile(min(self._degrees[i], self._degrees[j]), ALPHA / len(pairs)) for i, j in pairs]
        gaps, reach = np.abs(points[first] - points[second]), self._standard_errors(weights) * quantiles
        return np.maximum(gaps - reach, 0), gaps + reach

    def gap_interval(self) -> Interval:
        """Of the highest value minus the lowest."""
        low, high = self._gaps(self._values, np.ones(len(self._values)))
        return float(low.max()), float(high.max())

    def ratio_interval(self) -> Interval:
        """Of the highest value over the lowest, which must be above 0."""
        low, high = self._gaps(np.log(self._values), 1 / self._values)
        return float(np.exp(low.max())), float(np.exp(high.max()))

    def deviation_interval(self) -> Interval:
        """Of the sample deviation, whose square is half the mean squared gap of two groups."""
        low, high = self._gaps(self._values, np.ones(len(self._values)))
        return float(np.sqrt(np.mean(low**2) / 2)), float(np.sqrt(np.mean(high**2) / 2))

    def mean_interval(self) -> Interval:
        """Of the plain mean of rates."""
        count = len(self._values)
        error = SamplingError(
            Parts(Sums(np.arange(1), self._standard_errors(np.full((1, count), 1 / count)))),
            units=min(error.units for error in self._errors),
            trials=sum(error.trials for error in self._errors),
        )
        return rate_interval(float(self._values.mean()), error)
