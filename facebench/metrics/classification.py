"""Agreement between true and predicted classes, each given as its place in the list of classes."""

import numpy as np

from facebench.metrics.estimate import Estimate, Ints, Undefined, mean


def macro_f1(true: Ints, predicted: Ints) -> Estimate:
    """The mean F1 over the classes that occur on either side."""
    right = true == predicted
    sizes = np.bincount(np.concatenate([true, predicted]))
    classes = np.count_nonzero(sizes)
    sizes = np.maximum(sizes, 1)
    f1 = 2 * np.bincount(true[right], minlength=len(sizes)) / sizes
    influence = (2 * right - f1[true]) / sizes[true] - f1[predicted] / sizes[predicted]
    return Estimate(float(f1.sum() / classes), influence / classes)


def quadratic_kappa(true: Ints, predicted: Ints) -> Estimate | Undefined:
    """One minus the mean squared distance in classes, over that of independent guesses."""
    x, y = true.astype(np.float64), predicted.astype(np.float64)
    x_mean, y_mean = x.mean(), y.mean()
    observed = mean((x - y) ** 2)
    chance = mean((x - x_mean) ** 2 + (y - y_mean) ** 2 + (x_mean - y_mean) ** 2)
    if not chance.value:
        return Undefined("Truth and predictions hold one and the same class, so chance agrees fully.")
    chance_influence = chance.influence + 2 * (x_mean - y_mean) * (x - x_mean - y + y_mean) / len(x)
    ratio = observed.value / chance.value
    return Estimate(1 - ratio, (ratio * chance_influence - observed.influence) / chance.value)
