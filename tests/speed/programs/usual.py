"""The usual script, with no intervals: `usual TRUTH PREDICTIONS`."""

import json
import sys

import numpy as np
import pandas as pd
from sklearn.metrics import auc, mean_absolute_error, roc_curve, root_mean_squared_error


def curve_values(labels, scores):
    far, tar, _ = roc_curve(labels, scores, drop_intermediate=False)
    eer = np.interp(0, far + tar - 1, far)
    at_far = tar[far.searchsorted(1e-3, side="right") - 1]
    return {"auc": auc(far, tar), "eer": eer, "tar_at_far_1e-3": at_far}


def fold_accuracy(labels, scores, folds):
    """Each fold at the best threshold on the others: the lower median, where several are best."""
    accuracies = []
    for fold in np.unique(folds):
        test, train = folds == fold, folds != fold
        far, tar, thresholds = roc_curve(labels[train], scores[train], drop_intermediate=False)
        right = np.rint(tar * labels[train].sum() - far * (~labels[train]).sum())
        best = np.flatnonzero(right == right.max())
        chosen = best[len(best) // 2]
        accuracies.append(np.mean((scores[test] >= thresholds[chosen : chosen + 2].mean()) == labels[test]))
    return np.mean(accuracies)


def pair_values(labels, scores, folds=None):
    accuracy = {} if folds is None else {"accuracy": fold_accuracy(labels, scores, folds)}
    return curve_values(labels, scores) | accuracy


def rating_values(labels, scores, folds):
    measures = {
        "pc": lambda true, predicted: np.corrcoef(true, predicted)[0, 1],
        "mae": mean_absolute_error,
        "rmse": root_mean_squared_error,
    }
    tests = [folds == fold for fold in np.unique(folds)]
    return {key: np.mean([of(labels[test], scores[test]) for test in tests]) for key, of in measures.items()}


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1]).merge(pd.read_csv(sys.argv[2]), on="id")
    labels, scores = table["label"].to_numpy(), table["score"].to_numpy()
    folds = table["fold"].to_numpy() if "fold" in table else None
    is_rated = labels.dtype == float
    metric_values = (
        rating_values(labels, scores, folds) if is_rated else pair_values(labels == 1, scores, folds)
    )
    print(json.dumps(metric_values))
