"""Distances and similarities between two distributions, one row per trial."""

import numpy as np

from facebench.metrics.estimate import Floats

KL_FLOOR = 1e-12


def kl(true: Floats, predicted: Floats) -> Floats:
    ratios = np.where(true > 0, true / np.maximum(predicted, KL_FLOOR), 1)
    return np.maximum(_total(true * np.log(ratios)), 0)


def chebyshev(true: Floats, predicted: Floats) -> Floats:
    return np.asarray(np.abs(true - predicted).max(axis=1))


def clark(true: Floats, predicted: Floats) -> Floats:
    return np.sqrt(_total(_relative_gaps(true, predicted) ** 2))


def canberra(true: Floats, predicted: Floats) -> Floats:
    return _total(_relative_gaps(true, predicted))


def cosine(true: Floats, predicted: Floats) -> Floats:
    return np.minimum(_total(true * predicted) / np.sqrt(_total(true**2) * _total(predicted**2)), 1)


def intersection(true: Floats, predicted: Floats) -> Floats:
    return np.minimum(_total(np.minimum(true, predicted)), 1)


def _relative_gaps(true: Floats, predicted: Floats) -> Floats:
    sums = true + predicted
    return np.abs(true - predicted) / np.where(sums > 0, sums, 1)


def _total(terms: Floats) -> Floats:
    return np.asarray(terms.sum(axis=1))
