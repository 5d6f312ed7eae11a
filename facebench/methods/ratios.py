"""18 ratios of distances between landmarks. The paper does not list its own."""

import numpy as np

from facebench.methods.method import Face, Floats, Method
from facebench.methods.regressors import gaussian, linear, regression, standardised, support_vector

# From the middle of some landmarks to the middle of others, so that both eyes or brows count alike.
DISTANCES = {
    "face height": ([0], [11]),
    "face width": ([5], [17]),
    "temple width": ([3], [19]),
    "jaw width": ([8], [14]),
    "chin width": ([10], [12]),
    "forehead height": ([0], [22, 36]),
    "lower face height": ([66], [11]),
    "chin height": ([82], [11]),
    "pupil distance": ([58], [59]),
    "eye gap": ([42], [54]),
    "eye width": ([46, 54], [42, 50]),
    "eye height": ([44, 52], [48, 56]),
    "brow to eye": ([29, 39], [44, 52]),
    "brow thickness": ([24, 34], [29, 39]),
    "nose length": ([60, 72], [66]),
    "nose width": ([64], [68]),
    "nose to lip": ([66], [76]),
    "mouth width": ([79], [73]),
    "mouth height": ([76], [82]),
}
RATIOS = (
    ("face width", "face height"),
    ("temple width", "face width"),
    ("jaw width", "face width"),
    ("chin width", "jaw width"),
    ("forehead height", "face height"),
    ("nose length", "face height"),
    ("lower face height", "face height"),
    ("chin height", "lower face height"),
    ("nose to lip", "lower face height"),
    ("pupil distance", "face width"),
    ("eye width", "face width"),
    ("eye gap", "eye width"),
    ("eye height", "eye width"),
    ("brow to eye", "eye width"),
    ("brow thickness", "eye width"),
    ("nose width", "face width"),
    ("mouth width", "nose width"),
    ("mouth height", "mouth width"),
)


def measure(face: Face) -> Floats:
    points = face.points
    lengths = {name: abs(points[a].mean() - points[b].mean()) for name, (a, b) in DISTANCES.items()}
    # Two landmarks may have been put on one spot.
    shortest = points.std() / 100
    return np.array([lengths[above] / max(lengths[below], shortest) for above, below in RATIOS])


LR, GR, SVR = (
    Method(regression(standardised, regressor), measure, needs_landmarks=True)
    for regressor in (linear, gaussian, support_vector)
)
