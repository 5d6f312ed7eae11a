"""Moghaddam and Pentland's density of difference images: a principal subspace, and a sphere outside it."""

import numpy as np
from scipy.stats import norm
from sklearn.mixture import GaussianMixture
from sklearn.utils.extmath import randomized_svd

from facebench.methods.method import Floats

DIMENSIONS = 20
PAIRS_PER_DIMENSION = 4
# Keeps the density finite where all training pairs are copies of one image.
LEAST_VARIANCE = 1e-9


def log_density(train: Floats, test: Floats, *, gaussians: int) -> Floats:
    """Of each `test` row, under a mixture of `gaussians` inside the subspace of the `train` rows."""
    count = min(DIMENSIONS, len(train) // PAIRS_PER_DIMENSION)
    basis, outside = _basis(train, count), train.shape[1] - count
    # Either image of a pair may come first.
    inside = np.vstack([train, -train]) @ basis.T
    mixture = GaussianMixture(gaussians, reg_covar=_ridge(inside), random_state=0).fit(inside)
    within = np.logaddexp(*(mixture.score_samples(sign * test @ basis.T) for sign in (1, -1))) - np.log(2)
    # A subspace fits its own rows too well, and more so the fewer they are. So each half tries the other's.
    first, second = np.array_split(train, 2)
    missed = np.r_[_residuals(first, _basis(second, count)), _residuals(second, _basis(first, count))]
    variance = max(missed.mean() / outside, LEAST_VARIANCE)
    beyond = outside * norm.logpdf(np.sqrt(_residuals(test, basis) / outside), scale=np.sqrt(variance))
    return np.asarray(within + beyond)


def _basis(rows: Floats, count: int) -> Floats:
    return np.asarray(randomized_svd(rows, count, random_state=0)[2])


def _residuals(rows: Floats, basis: Floats) -> Floats:
    """Each row's squared distance from the subspace."""
    return np.asarray(np.square(rows - rows @ basis.T @ basis).sum(axis=1))


def _ridge(inside: Floats) -> float:
    """A Gaussian of the mixture may get fewer rows than it has dimensions."""
    return float(max(inside.var(axis=0).min() / 10, LEAST_VARIANCE))
