"""Ridge regression, with the penalty that has the least leave-one-out error on the training rows.

It gives what scikit-learn's RidgeCV does. That multiplies whole matrices for each penalty, which on
thousands of features takes minutes. In the principal axes, a penalty costs two products with a vector.
"""

import numpy as np

from facebench.methods.method import Floats

PENALTIES = np.logspace(0, 6, 25)


def ridge(train: Floats, targets: Floats, test: Floats) -> Floats:
    """Each column of `train` must have a mean of 0. `targets` has a column for each output."""
    train, test = _in_principal_axes(train, test)
    mean, squares = targets.mean(axis=0), train**2
    eigenvalues, products = squares.sum(axis=0), train.T @ (targets - mean)

    def weights(penalty: float) -> Floats:
        return np.asarray(products / (eigenvalues + penalty)[:, None])

    def error(penalty: float) -> float:
        leverages = 1 / len(train) + squares @ (1 / (eigenvalues + penalty))
        return float(np.mean(((targets - mean - train @ weights(penalty)) / (1 - leverages)[:, None]) ** 2))

    return np.asarray(mean + test @ weights(min(PENALTIES, key=error)))


def _in_principal_axes(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    """From the covariance matrix or the Gram matrix, whichever is smaller."""
    if len(train) > train.shape[1]:
        axes = np.linalg.eigh(train.T @ train).eigenvectors
        return train @ axes, test @ axes
    eigenvalues, vectors = np.linalg.eigh(train @ train.T)
    kept = eigenvalues > 1e-10 * max(eigenvalues[-1], 1)
    lengths, vectors = np.sqrt(eigenvalues[kept]), vectors[:, kept]
    return vectors * lengths, test @ train.T @ vectors / lengths
