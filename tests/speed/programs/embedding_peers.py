"""The usual scripts for embeddings, and the bare products: `embedding_peers WORK FOLDER`."""

import json
import sys
import time
from pathlib import Path

import numpy as np

BLOCK = 2048


def units(matrix):
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


def tars(labels, scores, digits):
    from sklearn.metrics import roc_curve

    far, tar, _ = roc_curve(labels, scores, drop_intermediate=False)
    return {f"tar_at_far_1e-{n}": tar[far.searchsorted(10.0**-n, side="right") - 1] for n in digits}


def ijb(folder):
    """Pools in a loop, gathers pairs in batches, and takes the ROC."""
    import pandas as pd

    def read(name):
        return pd.read_csv(folder / f"meta/ijbc_{name}.txt", sep=" ", header=None)

    members, pairs = read("face_tid_mid"), read("template_pair_label").to_numpy()
    images = np.load(folder / "embeddings.npy") * read("name_5pts_score")[11].to_numpy(np.float32)[:, None]
    templates, media = members[1].to_numpy(), members[2].to_numpy()
    names = np.unique(templates)
    pooled = np.zeros((len(names), images.shape[1]))
    for place, name in enumerate(names):
        (rows,) = np.where(templates == name)
        pooled[place] = sum(images[rows[media[rows] == each]].mean(axis=0) for each in np.unique(media[rows]))
    pooled, (a, b) = units(pooled), names.searchsorted(pairs[:, :2]).T
    batches = (slice(start, start + 100_000) for start in range(0, len(a), 100_000))
    scores = np.concatenate([(pooled[a[batch]] * pooled[b[batch]]).sum(axis=1) for batch in batches])
    return tars(pairs[:, 2], scores, (2, 3, 4))


def whole_matrix(folder):
    vectors, subjects = units(np.load(folder / "embeddings.npy")), np.load(folder / "subjects.npy")
    upper = np.triu(np.ones((len(vectors), len(vectors)), bool), 1)
    return tars((subjects[:, None] == subjects)[upper], (vectors @ vectors.T)[upper], (3, 4))


def products(folder):
    vectors, out = units(np.load(folder / "embeddings.npy")), np.empty((BLOCK, BLOCK), np.float32)
    started = time.perf_counter()
    for row in range(0, len(vectors), BLOCK):
        for column in range(row, len(vectors), BLOCK):
            a, b = vectors[row : row + BLOCK], vectors[column : column + BLOCK]
            np.matmul(a, b.T, out=out[: len(a), : len(b)])
    return time.perf_counter() - started, None


def faiss_search(folder):
    """The gallery is the first rows, and the probes' subjects are their places in it."""
    import faiss

    vectors, subjects = units(np.load(folder / "embeddings.npy")), np.load(folder / "subjects.npy")
    enrolled = subjects.max() + 1
    started = time.perf_counter()
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors[:enrolled])
    hits = index.search(vectors[enrolled:], 5)[1] == subjects[enrolled:, None]
    return time.perf_counter() - started, np.where(hits.any(axis=1), hits.argmax(axis=1) + 1, 6).tolist()


def grid_accuracy(vectors, same):
    """Ten folds, with 400 thresholds for accuracy and 4,000 for TAR, as training loops have it."""
    vectors = units(vectors)
    distances, folds = (
        ((vectors[::2] - vectors[1::2]) ** 2).sum(axis=1),
        np.arange(len(same)) * 10 // len(same),
    )

    def rates(threshold, rows):
        accepted, genuine = distances[rows] < threshold, same[rows]
        return (accepted == genuine).mean(), accepted[~genuine].mean()

    accuracies = []
    for train, test in ((folds != fold, folds == fold) for fold in range(10)):
        best = max(np.arange(0, 4, 0.01), key=lambda threshold: rates(threshold, train)[0])
        accuracies.append(rates(best, test)[0])
        rates(
            np.interp(
                1e-3, [rates(each, train)[1] for each in np.arange(0, 4, 0.001)], np.arange(0, 4, 0.001)
            ),
            test,
        )
    return np.mean(accuracies)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](Path(sys.argv[2]))))
