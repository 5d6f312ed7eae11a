"""The definitions, in float64 and on the whole matrix, and synthetic vectors that are hard for a filter."""

import numpy as np

KINDS = ("normal", "binary", "duplicates", "nearly equal", "equal", "far from zero", "one huge")


def awkward(random, kind, subjects, width=12):
    """A vector for each of the subjects' images, of which a few are zeros."""
    shape = len(subjects), width
    vectors = random.normal(size=(subjects.max() + 1, width))[subjects] + random.normal(size=shape)
    if kind == "binary":
        vectors = np.sign(vectors)
    elif kind == "duplicates":
        vectors = vectors[random.integers(0, max(len(vectors) // 4, 2), len(vectors))]
    elif kind == "nearly equal":
        vectors = 1 + 1e-2 * vectors
    elif kind == "equal":
        vectors = np.full(shape, 0.3)
    elif kind == "far from zero":
        vectors = (vectors + 6) * 1e4
    elif kind == "one huge":
        vectors[0] *= 1e6
    vectors[1:][random.random(len(vectors) - 1) < 0.03] = 0
    return vectors.astype(random.choice([np.float32, np.float64]))


def all_scores(vectors, metric):
    vectors = vectors.astype(np.float64)
    a, b, found = vectors[:, None], vectors[None], vectors.any(axis=1)
    with np.errstate(invalid="ignore"):
        if metric == "cosine":
            # Cosines that differ by rounding alone are ties.
            scores = np.rint((a * b).sum(-1) / np.sqrt((a * a).sum(-1) * (b * b).sum(-1)) * 2.0**36) / 2.0**36
        else:
            scores = -np.sqrt(((a - b) ** 2).sum(-1))
    return np.where(found[:, None] & found, scores, -np.inf)


def tar(genuine, impostor, digits):
    return (genuine > np.sort(impostor)[::-1][len(impostor) // 10**digits]).mean()
