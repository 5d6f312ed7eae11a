"""The magnitudes of 40 Gabor filters, at the 86 landmarks or on a grid of 64 points."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facebench.datasets.scut.landmarks import Shape
from facebench.methods.method import Face, Floats, Method
from facebench.methods.pixels import grey_square, read_image
from facebench.methods.regressors import gaussian, principal, regression, standardised, support_vector

# In pixels, on an image of SCUT-FBP5500's size.
SIDE = 350
WAVELENGTHS = 4 * np.sqrt(2) ** np.arange(5)
RADIUS = 48
ANGLES = np.pi * np.arange(8) / 8
GRID_LINES = (np.arange(8) + 0.5) * SIDE / 8
GRID = np.array([complex(x, y) for y in GRID_LINES for x in GRID_LINES])
COMPONENTS = 100


@cache
def _filters() -> Floats:
    """Two columns for each filter, its real and its imaginary part. An envelope's sigma is its wavelength."""
    y, x = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1].reshape(2, -1)
    filters = []
    for wavelength in WAVELENGTHS:
        envelope = np.exp(-(x**2 + y**2) / (2 * wavelength**2))
        for angle in ANGLES:
            wave = np.exp(2j * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength)
            # Without its mean, a filter is blind to brightness.
            filters.append((wave - np.average(wave, weights=envelope)) * envelope / envelope.sum())
    return np.column_stack(filters).view(np.float64)


def magnitudes(grey: Floats, points: Shape) -> Floats:
    """By point, then wavelength, then angle. Filtering only there is far quicker than making whole maps."""
    rows, columns = (values.round().clip(0, SIDE - 1).astype(int) for values in (points.imag, points.real))
    windows = sliding_window_view(np.pad(grey, RADIUS, "reflect"), (2 * RADIUS + 1,) * 2)
    responses = windows[rows, columns].reshape(len(points), -1) @ _filters()
    return np.asarray(np.abs(responses.view(np.complex128)).ravel())


def _at_landmarks(face: Face) -> Floats:
    image = read_image(face.path)
    points = SIDE * (face.points.real / image.width + 1j * face.points.imag / image.height)
    return magnitudes(grey_square(image, SIDE), points.astype(np.complex128))


def _on_grid(face: Face) -> Floats:
    return magnitudes(grey_square(read_image(face.path, at_least=SIDE), SIDE), GRID)


def _components(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    return principal(*standardised(train, test), COMPONENTS, whiten=False)


KEYPOINTS_GR, KEYPOINTS_SVR, GRID_GR, GRID_SVR = (
    Method(regression(_components, regressor), measure, needs_images=True, needs_landmarks=needs_landmarks)
    for measure, needs_landmarks in ((_at_landmarks, True), (_on_grid, False))
    for regressor in (gaussian, support_vector)
)
