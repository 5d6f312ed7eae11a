"""How often intervals hold the true value, and how often the paired test tells equal methods apart.

All scores are synthetic, with a random effect for each subject, so the true values are known exactly.
It exits with 1 if a value misses its goal.

    FACEBENCH_TEST_DATA=folder python tests/simulation/coverage.py [--runs 1000] [--seed 0] [SETTING...]
"""

import argparse
import os
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import norm

from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions
from facebench.datasets.truth import Brief, Truth
from facebench.scoring.curve import FARS
from facebench.scoring.registry import TASKS

# The share of a score's variance that comes from its subjects.
SUBJECT_SHARE = 0.4
# How far genuine scores lie above impostor scores, in standard deviations.
SEPARATION = 3.0
# A prediction's error, in standard deviations of the ratings.
ERROR = 0.5

GOALS = {
    ("ratings", "pc"): (0.93, 0.97),
    ("ratings", "mae"): (0.93, 0.97),
    ("lfw", "accuracy"): (0.93, 0.97),
    ("lfw", "auc"): (0.93, 0.97),
    ("eleven", "accuracy"): (0.90, 1),
}
# The goal for the paired test, in every setting and for every metric.
MOST_FALSE_ALARMS = 0.07


def noise(rng, a, b=None):
    """Standard normal for each trial. A subject's effect on its genuine and its impostor pairs differs."""
    b = a if b is None else b
    own, against = rng.normal(size=(2, max(a.max(), b.max()) + 1))
    effects = np.where(a == b, own[a], (against[a] + against[b]) / np.sqrt(2))
    return np.sqrt(SUBJECT_SHARE) * effects + np.sqrt(1 - SUBJECT_SHARE) * rng.normal(size=len(a))


def equal_methods(rng, *subjects, alike=0.5):
    """The errors of two methods, which correlate by `alike`."""
    shared = np.sqrt(alike) * noise(rng, *subjects)
    return [shared + np.sqrt(1 - alike) * noise(rng, *subjects) for _ in range(2)]


def slices(rng, count, parts):
    names = [str(part) for part in range(parts)]
    return pl.Series(rng.choice(names, count), dtype=pl.Enum(names))


def ratings(rng):
    """SCUT-FBP5500's 5,500 images and five folds, here of 1,100 subjects."""
    subject = np.arange(5500) // 5
    table = pl.DataFrame(
        {"id": range(5500), "subject": subject, "fold": subject % 5, "slice_part": slices(rng, 5500, 4)}
    )
    pc = 1 / np.hypot(1, ERROR)
    metric_values = {
        "pc": pc,
        "mae": ERROR * np.sqrt(2 / np.pi),
        "rmse": ERROR,
        "spearman": 6 / np.pi * np.arcsin(pc / 2),
        "kendall": 2 / np.pi * np.arcsin(pc),
    }
    while True:
        label = noise(rng, subject)
        a, b = (label + ERROR * errors for errors in equal_methods(rng, subject))
        yield Truth(Brief("regression"), table.with_columns(label=label)), a, b, lambda *_: metric_values


def pairs(rng, table, **likeness):
    truth = Truth(Brief("verification"), table)
    genuine = table["label"].to_numpy()
    subjects = np.unique(table.select("subject_a", "subject_b").to_numpy().T, return_inverse=True)[1]
    curve = {"auc": norm.cdf(SEPARATION / np.sqrt(2)), "eer": norm.sf(SEPARATION / 2)}
    curve |= {key: norm.cdf(SEPARATION - norm.isf(float(far))) for key, far in FARS.items()}

    def metric_values(result, rows):
        if "thresholds" not in result.series:
            return curve
        thresholds = np.array(result.series["thresholds"]["threshold"])[table["fold"].to_numpy() - 1]
        right = np.where(genuine, norm.sf(thresholds - SEPARATION), norm.cdf(thresholds))
        return curve | {"accuracy": right[rows].mean()}

    while True:
        a, b = (SEPARATION * genuine + errors for errors in equal_methods(rng, *subjects, **likeness))
        yield truth, a, b, metric_values


def lfw_pairs():
    if "FACEBENCH_TEST_DATA" not in os.environ:
        sys.exit("FACEBENCH_TEST_DATA must name a folder that holds lfw/pairs.txt")
    path = Path(os.environ["FACEBENCH_TEST_DATA"], "lfw", "pairs.txt")
    return read_dataset("lfw", [path], ImportOptions()).protocols[0].truth.table


def lfw(rng):
    """The real pairs of LFW's View 2, with ten slices of about 600 pairs."""
    return pairs(rng, lfw_pairs().with_columns(slice_part=slices(rng, 6000, 10)))


def twins(rng):
    """LFW's pairs again, with two methods that give nearly the same scores."""
    return pairs(rng, lfw_pairs(), alike=0.99)


def drawn_pairs(rng, subjects, genuines, impostors):
    count = genuines + impostors
    a, label = rng.integers(subjects, size=count), np.arange(count) < genuines
    b = np.where(label, a, (a + rng.integers(1, subjects, count)) % subjects)
    return pl.DataFrame({"id": np.arange(count), "label": label, "subject_a": a, "subject_b": b})


def eleven(rng):
    """3,000 genuine and 3,000 impostor pairs of 11 subjects, in ten folds."""
    return pairs(rng, drawn_pairs(rng, 11, 3000, 3000).with_columns(fold=pl.col("id") % 10 + 1))


def long(rng):
    """2,000 genuine and 300,000 impostor pairs of 500 subjects, enough for the impostors to be thinned."""
    return pairs(rng, drawn_pairs(rng, 500, 2000, 300_000))


def probes(rng):
    """Identification of 11 subjects with 400 probes each."""
    subject = np.arange(4400) % 11
    names = tuple(map(str, range(11)))
    table = pl.DataFrame({"id": range(4400), "label": subject.astype(str)})
    truth, own = Truth(Brief("identification", classes=names), table), subject[:, None] == np.arange(11)
    while True:
        a, b = (np.where(own, 1.3 + errors[:, None], 0) for errors in equal_methods(rng, subject))
        yield truth, a, b, lambda *_: {"rank_1": norm.cdf(1.3)}


SETTINGS = {setting.__name__: setting for setting in (ratings, lfw, twins, eleven, long, probes)}


def tally(truth, a, b, metric_values):
    """One run's outcomes, as (metric, column, whether it happened)."""
    task = TASKS[truth.brief.task]
    result, comparison = task.score(a, truth), task.compare(a, b, truth)
    groups = [("interval", result.metrics, slice(None))] + [
        ("slice", part.metrics, (truth.table["slice_part"] == part.value).to_numpy())
        for part in result.slices
    ]
    for column, metrics, rows in groups:
        for key, true in metric_values(result, rows).items():
            if key in metrics and (ci := metrics[key].ci):
                yield key, column, ci[0] <= true <= ci[1]
    for key in metric_values(result, slice(None)):
        if (p := comparison.metrics[key].p) is not None:
            yield key, "test", p < 0.05
        if tested := [part.metrics[key].p for part in comparison.slices if key in part.metrics]:
            yield key, "slice test", min(tested) < 0.05


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", metavar="SETTING", help=", ".join(SETTINGS))
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chosen = arguments.settings or list(SETTINGS)
    if unknown := set(chosen) - set(SETTINGS):
        parser.error(f"there is no setting named {min(unknown)}")
    settings = {name: SETTINGS[name](np.random.default_rng(arguments.seed)) for name in chosen}

    print(
        "| Setting | Metric | Interval holds | On a slice | Test rejects | On any slice |\n"
        + "|---" * 6
        + "|"
    )
    missed = []
    for name, runs in settings.items():
        outcomes = defaultdict(dict)
        for _ in range(arguments.runs):
            for key, column, happened in tally(*next(runs)):
                outcomes[key].setdefault(column, []).append(happened)
        for key, columns in outcomes.items():
            shares = {column: np.mean(happened) for column, happened in columns.items()}
            cells = [
                f"{shares[c]:.1%}" if c in shares else "" for c in ("interval", "slice", "test", "slice test")
            ]
            print(f"| {name} | `{key}` | {' | '.join(cells)} |", flush=True)
            low, high = GOALS.get((name, key), (0, 1))
            if not low <= shares["interval"] <= high or shares["test"] > MOST_FALSE_ALARMS:
                missed.append(f"{name} {key}")
    if missed:
        sys.exit(f"Missed its goal: {', '.join(missed)}")


if __name__ == "__main__":
    main()
