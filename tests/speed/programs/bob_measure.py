"""bob.measure on saved arrays, timed once its functions are compiled: `bob_measure LABELS SCORES [auc]`."""

import json
import sys
import time

import bob.measure
import numpy as np


def metric_values(labels, scores):
    impostor, genuine = np.sort(scores[~labels]), np.sort(scores[labels])
    threshold = bob.measure.far_threshold(impostor, genuine, 1e-3, is_sorted=True)
    area = {"auc": bob.measure.roc_auc_score(impostor, genuine)} if "auc" in sys.argv else {}
    return area | {
        "eer": bob.measure.eer(impostor, genuine, is_sorted=True),
        "tar_at_far_1e-3": 1 - bob.measure.farfrr(impostor, genuine, threshold)[1],
    }


labels, scores = map(np.load, sys.argv[1:3])
metric_values(np.arange(10_000) % 2 == 0, scores[:10_000])
started = time.perf_counter()
found = metric_values(labels, scores)
print(json.dumps([time.perf_counter() - started, found]))
