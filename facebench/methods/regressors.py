"""SCUT-FBP5500's three shallow predictors. Each takes training features, their labels and test features."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from facebench.methods.method import Floats, Fold, require_training
from facebench.tables.problems import Problem, Rejected

Regressor = Callable[[Floats, Floats, Floats], Floats]
# Learns from the training features alone, and gives both sets transformed.
Preparation = Callable[[Floats, Floats], tuple[Floats, Floats]]

FEWEST_FACES = 10
# A Gaussian process takes time by the cube of its rows, at each step of the search for its kernel.
KERNEL_FACES = 600
# It also holds several square matrices: 1.8 GB each at this size.
MOST_GAUSSIAN_FACES = 15_000


def linear(train: Floats, labels: Floats, test: Floats) -> Floats:
    return np.asarray(LinearRegression().fit(train, labels).predict(test))


def support_vector(train: Floats, labels: Floats, test: Floats) -> Floats:
    return np.asarray(SVR().fit(train, labels).predict(test))


def gaussian(train: Floats, labels: Floats, test: Floats) -> Floats:
    if len(train) > MOST_GAUSSIAN_FACES:
        cause = f"Gaussian regression takes up to {MOST_GAUSSIAN_FACES:,} training faces, not {len(train):,}."
        raise Rejected(Problem(f"{cause} Use the method that ends in -svr."))
    some = np.random.default_rng(0).permutation(len(train))[:KERNEL_FACES]
    kernel = ConstantKernel() * RBF(np.sqrt(train.var(axis=0).sum()) or 1.0) + WhiteKernel(0.5)
    # The search warns when it ends at a bound, as it rightly does where the features say nothing.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        search = GaussianProcessRegressor(kernel, normalize_y=True).fit(train[some], labels[some])
    model = GaussianProcessRegressor(search.kernel_, optimizer=None, normalize_y=True)
    return np.asarray(model.fit(train, labels).predict(test))


def standardised(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    scaler = StandardScaler().fit(train)
    return scaler.transform(train), scaler.transform(test)


def principal(train: Floats, test: Floats, count: int, *, whiten: bool) -> tuple[Floats, Floats]:
    pca = PCA(min(count, len(train) - 1), whiten=whiten, random_state=0).fit(train)
    return pca.transform(train), pca.transform(test)


def regression(prepare: Preparation, regressor: Regressor) -> dict[str, Callable[[Fold], Floats]]:
    return {"regression": partial(_rate, prepare, regressor)}


def _rate(prepare: Preparation, regressor: Regressor, fold: Fold) -> Floats:
    usable, known = (rows["image"].is_in(list(fold.measured)) for rows in (fold.train, fold.test))
    train, test = fold.train.filter(usable), fold.test.filter(known)
    require_training(len(train), FEWEST_FACES, "faces")
    labels = train["label"].to_numpy()
    ratings = np.full(len(fold.test), labels.mean())
    if len(test):
        seen, unseen = prepare(fold.features(train["image"]), fold.features(test["image"]))
        ratings[known.to_numpy()] = regressor(seen, labels, unseen)
    return ratings
