"""Small synthetic truths of every task, and their results from the real scoring."""

from functools import cache

import numpy as np
import polars as pl

from facebench.datasets.truth import Brief, Truth
from facebench.plots.plot import Entry
from facebench.scoring.registry import TASKS

HOSTILE = r"a_b & $x^2$ \input{y} 100%"
TRIALS = 2400
CELLS = ["or-0", *(f"{kind}-{level}" for kind in ("j2", "jp", "wn", "gb", "co") for level in "1234")]
GAPS = ["0", "1-2", "3-4", "5-7", "8-9", "10+"]
CLASSES = tuple("12345")


def truth_of(task, labels, slices=None, **brief):
    rows = np.arange(len(labels))
    table = pl.DataFrame({"id": rows, "label": labels, "fold": rows // 2 % 5 + 1, "subject": rows // 6})
    for name, values in (slices or {}).items():
        column = pl.Series(np.array(values)[rows // 2 % len(values)]).cast(pl.Enum([*dict.fromkeys(values)]))
        table = table.with_columns(column.alias(f"slice_{name}"))
    return Truth(Brief(task, **brief), table)


def verification(random, noise, slices=None, hardness=0.0):
    genuine = np.arange(TRIALS) % 2 == 0
    scores = genuine * (0.6 - np.resize(np.repeat(hardness, 2), TRIALS)) + random.normal(0, noise / 3, TRIALS)
    return truth_of("verification", genuine, slices), scores


def impaired(random, noise):
    slices = {"impairment": [cell[:2] for cell in CELLS], "level": [cell[-1] for cell in CELLS]}
    hardness = [int(cell[-1]) * (place + 12) / 300 for place, cell in enumerate(CELLS)]
    return verification(random, noise, slices | {"impairment_level": CELLS}, hardness)


def aged(random, noise):
    return verification(random, noise, {"age_gap": GAPS}, np.arange(len(GAPS)) / 20)


def _ratings(random, noise):
    true = np.random.default_rng(0).normal(3, 0.7, TRIALS).clip(1, 5)
    return true, (true + random.normal(0, noise, TRIALS)).clip(1, 5)


def regression(random, noise):
    true, predicted = _ratings(random, noise)
    return truth_of("regression", true, {"subset": ["AF", "AM", "CF", "CM"]}), predicted


def classification(random, noise):
    true, predicted = (ratings.round().astype(int) for ratings in _ratings(random, noise))
    return truth_of("classification", true.astype(str), classes=CLASSES, ordered=True), predicted - 1


def distribution(random, noise):
    true, predicted = (np.exp(-((np.arange(1, 6) - each[:, None]) ** 2)) for each in _ratings(random, noise))
    true, predicted = (shares / shares.sum(axis=1, keepdims=True) for shares in (true, predicted))
    return truth_of("distribution", true, classes=CLASSES), predicted


def identification(random, noise, subjects=11):
    own, names = np.arange(TRIALS) % subjects, tuple(map(str, range(subjects)))
    slices, gallery = {"occlusion": ["vanilla", "glasses", "hat"]}, tuple(zip(names, names, strict=True))
    truth = truth_of("identification", own.astype(str), slices, classes=names, gallery=gallery)
    return truth, np.eye(subjects)[own] + random.normal(0, noise, (TRIALS, subjects))


def large_gallery(random, noise):
    return identification(random, noise, subjects=200)


CASES = [
    verification,
    impaired,
    aged,
    regression,
    classification,
    distribution,
    identification,
    large_gallery,
]


def answered(case, place=0):
    """A later place is a worse method."""
    return case(np.random.default_rng(place + 1), 0.4 + place / 10)


def score(truth, values):
    return TASKS[truth.brief.task].score(values, truth)


@cache
def entries(case, *names):
    return [Entry(name, score(*answered(case, place))) for place, name in enumerate(names)]
