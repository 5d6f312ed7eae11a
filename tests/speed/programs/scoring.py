"""A worker's first job on a truth that it has loaded: `scoring TRUTH PREDICTIONS points|all`."""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

from benchmark.datasets.truth import Truth
from evaluation.metrics.estimate import Undefined
from evaluation.predictions.reader import Options
from evaluation.scoring.curve import Curve, pairs_of
from evaluation.scoring.files import read_file
from evaluation.scoring.layout import layout_of
from evaluation.scoring.registry import TASKS


def points(readings):
    return {key: each.value for key, each in readings.items() if not isinstance(each, Undefined)}


def curve_points(values, truth):
    """AUC, EER and TAR, with no intervals."""
    return points(Curve(values, pairs_of(truth), layout_of(truth).whole).readings())


def all_figures(values, truth):
    return {key: figure.value for key, figure in TASKS[truth.brief.task].score(values, truth).metrics.items()}


if __name__ == "__main__":
    import_module("scipy.special")
    truth, file = Truth.read(Path(sys.argv[1])), Path(sys.argv[2])
    started = time.perf_counter()
    values = read_file(file, truth, sealed=False, name=file.name, options=Options()).values
    figures = {"points": curve_points, "all": all_figures}[sys.argv[3]](values, truth)
    print(json.dumps([time.perf_counter() - started, figures]))
