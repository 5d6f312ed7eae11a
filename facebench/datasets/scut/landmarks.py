"""The release's landmark files, and shapes without their place, size and tilt."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from facebench.datasets.scut.labels import image_name
from facebench.datasets.sources import Source, matching

# Points as x + iy in pixels, with y downwards. Turning and scaling a shape is then one multiplication.
Shape = npt.NDArray[np.complex128]

POINTS = 86
NO_POINTS: Shape = np.zeros(0, np.complex128)
HEADER = POINTS.to_bytes(4, "little")
FILE_BYTES = len(HEADER) + 8 * POINTS
# The mean has settled to six digits by then.
ROUNDS = 4
# Each line of a drawn face, by its landmarks. The pupils, 58 and 59, are on none.
OUTLINES = {
    "face": (*range(22), 0),
    "left brow": (*range(22, 32), 22),
    "right brow": (*range(32, 42), 32),
    "left eye": (*range(42, 50), 42),
    "right eye": (*range(50, 58), 50),
    "nose": tuple(range(60, 73)),
    "mouth": (*range(73, 86), 73),
}


def read_landmarks(sources: Sequence[Source]) -> dict[str, Shape]:
    """By image, for each file named like AF1.pts. An empty file, as the release has one, has no points."""
    shapes: dict[str, Shape] = {}
    for source in matching(sources, r".*\.pts"):
        if image := image_name(source.name[:-4]):
            shape = _read(source)
            if not np.array_equal(shapes.setdefault(image, shape), shape):
                raise source.rejected(f"Another file has other landmarks for {image}. Name only one set.")
    return shapes


def _read(source: Source) -> Shape:
    with source.blamed(), source.open() as file:
        content = file.read(FILE_BYTES + 1)
    if not any(content):
        return NO_POINTS
    if len(content) != FILE_BYTES or not content.startswith(HEADER):
        raise source.rejected(
            f"Expected the release's binary format: the number {POINTS} and as many points, in {FILE_BYTES} "
            "bytes. Download the landmarks again."
        )
    shape = np.frombuffer(content, "<c8", offset=len(HEADER))
    if not np.isfinite(shape).all() or (shape == shape[0]).all():
        raise source.rejected("The points form no shape. Download the landmarks again, or empty this file.")
    return shape.astype(np.complex128)


def aligned(shapes: Shape, reference: Shape) -> Shape:
    """Each row centred, at size 1, and turned to lie nearest to the reference (Procrustes)."""
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    turns = np.exp(1j * np.angle(centred.conj() @ reference)) / np.linalg.norm(centred, axis=1)
    return np.asarray(centred * turns[:, None])


def mean_shape(shapes: Shape) -> Shape:
    """It is tilted as the faces are on average."""
    mean: Shape = shapes.mean(axis=0)
    for _ in range(ROUNDS):
        mean = aligned(shapes, mean).mean(axis=0)
    return mean
