"""The whole shape, without its place, size and tilt."""

import numpy as np

from facebench.datasets.scut.landmarks import aligned, mean_shape
from facebench.methods.method import Face, Floats, Method
from facebench.methods.regressors import principal, regression, support_vector

COMPONENTS = 50


def _coordinates(face: Face) -> Floats:
    return face.points.view(np.float64)


def _components(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    mean = mean_shape(train.view(np.complex128))
    train, test = (aligned(rows.view(np.complex128), mean).view(np.float64) for rows in (train, test))
    return principal(train, test, COMPONENTS, whiten=True)


SVR = Method(regression(_components, support_vector), _coordinates, needs_landmarks=True)
