"""Similarity as the correlation of two faces' principal components."""

from collections.abc import Callable, Iterable

import numpy as np
from sklearn.decomposition import PCA

from facebench.methods.method import Face, Floats, Fold, Method, images_in, levelled, unit_rows
from facebench.methods.pixels import grey_square, read_image

SIDE = 48
VARIANCE = 0.95


def thumbnail(face: Face) -> Floats:
    return grey_square(read_image(face.path, at_least=4 * SIDE), SIDE)


def _embedding(fold: Fold) -> Callable[[Iterable[str]], Floats]:
    # Needing no label, the components may come from the trials where there is nothing else.
    faces = levelled(fold.features(images_in(fold.train if len(fold.train) else fold.test)))
    pca = PCA(VARIANCE, svd_solver="covariance_eigh" if len(faces) > SIDE**2 else "full").fit(faces)
    return lambda images: unit_rows(pca.transform(levelled(fold.features(images))))


def _verify(fold: Fold) -> Floats:
    embedded, images = _embedding(fold), images_in(fold.test)
    vectors = dict(zip(images, embedded(images), strict=True))
    return np.array([vectors[a] @ vectors[b] for a, b in fold.test.select("image_a", "image_b").iter_rows()])


def _identify(fold: Fold) -> Floats:
    embedded, owners = _embedding(fold), fold.train["label"].to_numpy()
    similarities = embedded(fold.test["image"]) @ embedded(fold.train["image"]).T
    return np.column_stack([similarities[:, owners == owner].max(axis=1) for owner in fold.brief.classes])


EIGENFACES = Method(
    {"verification": _verify, "identification": _identify}, thumbnail, needs_images=True, on_pairs=None
)
