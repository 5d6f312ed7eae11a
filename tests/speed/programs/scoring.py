"""A worker's first job on a truth that it has loaded: `scoring TRUTH PREDICTIONS points|all`."""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

from facebench.datasets.truth import Truth
from facebench.metrics.estimate import Undefined
from facebench.predictions.format import Options
from facebench.scoring.curve import Curve, pairs_of
from facebench.scoring.files import read_file
from facebench.scoring.layout import layout_of
from facebench.scoring.registry import TASKS


def points(statistics):
    return {key: each.value for key, each in statistics.items() if not isinstance(each, Undefined)}


def curve_points(values, truth):
    """AUC, EER and TAR, with no intervals."""
    return points(Curve(values, pairs_of(truth), layout_of(truth).whole).statistics())


def all_values(values, truth):
    return {
        key: metric_value.value
        for key, metric_value in TASKS[truth.brief.task].score(values, truth).metrics.items()
    }


if __name__ == "__main__":
    import_module("scipy.special")
    truth, file = Truth.read(Path(sys.argv[1])), Path(sys.argv[2])
    started = time.perf_counter()
    values = read_file(file, truth, sealed=False, name=file.name, options=Options()).values
    metric_values = {"points": curve_points, "all": all_values}[sys.argv[3]](values, truth)
    print(json.dumps([time.perf_counter() - started, metric_values]))
