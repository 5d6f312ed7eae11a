"""Ramanathan and Chellappa's Bayesian classifier, on the differences of the better-lit halves of faces."""

from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.methods.densities import log_density
from facebench.methods.eigenfaces import thumbnail
from facebench.methods.method import Floats, Fold, Method, images_in, levelled, require_training
from facebench.tables.problems import quoted

EXTRA_PERSONAL_GAUSSIANS = 3
FEWEST_PAIRS = 8
# The share of the training faces that count as evenly lit.
EVENLY_LIT = 0.25


def optimal_curve(faces: Floats) -> Floats:
    """The mean intensity curve of the faces whose two halves agree best."""
    left, right = (half.mean(axis=1) for half in _halves(faces))
    unevenness = np.linalg.norm(left - right, axis=1)
    return np.asarray(((left + right) / 2)[unevenness <= np.quantile(unevenness, EVENLY_LIT)].mean(axis=0))


def better_halves(faces: Floats, optimal: Floats) -> Floats:
    """Of each face, the half whose mean intensity, column by column, is nearer to the optimal curve."""
    left, right = _halves(faces)
    left_off, right_off = (np.linalg.norm(half.mean(axis=1) - optimal, axis=1) for half in (left, right))
    return np.where((left_off <= right_off)[:, None, None], left, right)


def _halves(faces: Floats) -> tuple[Floats, Floats]:
    """The right one is flipped, so that either can stand for the face."""
    left, right = np.split(faces, 2, axis=2)
    return left, right[:, :, ::-1]


def _differences(fold: Fold) -> tuple[Floats, Floats]:
    """Of the training pairs and of the test pairs."""
    require_training(len(fold.train), FEWEST_PAIRS, "pairs")
    optimal = optimal_curve(fold.features(images_in(fold.train)))

    def of(pairs: pl.DataFrame) -> Floats:
        a, b = (levelled(better_halves(fold.features(pairs[f"image_{side}"]), optimal)) for side in "ab")
        return a - b

    return of(fold.train), of(fold.test)


def _likelihood(train: Floats, test: Floats, pairs: str, gaussians: int = 1) -> Floats:
    require_training(len(train), FEWEST_PAIRS, pairs)
    return log_density(train, test, gaussians=gaussians)


def _verify(fold: Fold) -> Floats:
    """The first stage, as the logarithm of the ratio of the intra- to the extra-personal likelihood."""
    train, test = _differences(fold)
    genuine = fold.train["label"].to_numpy()
    intra = _likelihood(train[genuine], test, "genuine pairs")
    return intra - _likelihood(train[~genuine], test, "impostor pairs", EXTRA_PERSONAL_GAUSSIANS)


def _classify(fold: Fold) -> npt.NDArray[Any]:
    """The second stage: one intra-personal density for each age gap, and the most probable gap."""
    train, test = _differences(fold)
    labels = fold.train["label"].to_numpy()
    gaps, counts = np.unique(labels, return_counts=True)
    likelihoods = [_likelihood(train[labels == gap], test, f"pairs of class {quoted(gap)}") for gap in gaps]
    return np.asarray(gaps[(np.column_stack(likelihoods) + np.log(counts)).argmax(axis=1)], str)


BAYES = Method(
    {"verification": _verify, "classification": _classify}, thumbnail, needs_images=True, on_pairs=True
)
