"""Synthetic scores of two equal methods, with a random effect for each subject and known true values.

Each setting takes a random generator and yields runs without end.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.integrate import trapezoid
from scipy.special import ndtr, ndtri

from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions
from facebench.datasets.truth import Brief, Truth
from facebench.scoring.curve import FARS

# The share of a score's variance that comes from its subjects.
SUBJECT_SHARE = 0.4
# How far genuine scores lie above impostor scores, in standard deviations.
SEPARATION = 3.0
# A prediction's error, in standard deviations of the ratings.
ERROR = 0.5


class Run(NamedTuple):
    truth: Truth
    files: list
    # The true values, given a file's scorer and the rows that are measured.
    true_values: Callable


def noise(rng, a, b=None):
    """Standard normal for each trial. A subject's effect on its genuine and its impostor pairs differs."""
    b = a if b is None else b
    own, against = rng.normal(size=(2, max(a.max(), b.max()) + 1))
    effects = np.where(a == b, own[a], (against[a] + against[b]) / np.sqrt(2))
    return np.sqrt(SUBJECT_SHARE) * effects + np.sqrt(1 - SUBJECT_SHARE) * rng.normal(size=len(a))


def equal_methods(rng, *subjects, alike=0.5, methods=2):
    """The errors of methods that correlate by `alike`."""
    shared = np.sqrt(alike) * noise(rng, *subjects)
    return [shared + np.sqrt(1 - alike) * noise(rng, *subjects) for _ in range(methods)]


def slices(rng, count, parts):
    names = [str(part) for part in range(parts)]
    return pl.Series(rng.choice(names, count), dtype=pl.Enum(names))


def ratings(rng, images=5500):
    """SCUT-FBP5500's 5,500 images and five folds, here of 1,100 subjects."""
    subject = np.arange(images) // 5
    table = pl.DataFrame(
        {"id": range(images), "subject": subject, "fold": subject % 5, "slice_part": slices(rng, images, 4)}
    )
    pc = 1 / np.hypot(1, ERROR)
    values = {
        "pc": pc,
        "mae": ERROR * np.sqrt(2 / np.pi),
        "rmse": ERROR,
        "spearman": 6 / np.pi * np.arcsin(pc / 2),
        "kendall": 2 / np.pi * np.arcsin(pc),
    }
    while True:
        label = noise(rng, subject)
        files = [label + ERROR * errors for errors in equal_methods(rng, subject)]
        yield Run(Truth(Brief("regression"), table.with_columns(label=label)), files, lambda *_: values)


def curve_values(separation, step):
    """Of normal scores, rounded to multiples of `step` if there is one."""
    if not step:
        tars = {key: ndtr(separation + ndtri(float(far))) for key, far in FARS.items()}
        return {"auc": ndtr(separation / np.sqrt(2)), "eer": ndtr(-separation / 2)} | tars
    thresholds = (np.arange(12 / step, -12 / step, -1) + 0.5) * step
    false, true = ndtr(-thresholds), ndtr(separation - thresholds)
    tars = {key: true[false <= float(far)][-1] for key, far in FARS.items()}
    return {"auc": trapezoid(true, false), "eer": np.interp(1, false + true, false)} | tars


def subjects_of(table):
    names = table.select("subject_a", "subject_b").to_numpy().T
    return np.unique(names, return_inverse=True)[1].reshape(names.shape)


def pairs(rng, table, *, separation=SEPARATION, step=None, named=True, **methods):
    truth = Truth(Brief("verification"), table if named else table.drop("subject_a", "subject_b"))
    genuine, subjects, curve = table["label"].to_numpy(), subjects_of(table), curve_values(separation, step)

    def true_values(scorer, rows):
        if "fold" not in table:
            return curve
        thresholds = np.array(scorer.fitted[0])[table["fold"].to_numpy() - 1]
        right = ndtr(np.where(genuine, separation - thresholds, thresholds))
        return {"accuracy": right[rows].mean()} | curve

    while True:
        files = [separation * genuine + errors for errors in equal_methods(rng, *subjects, **methods)]
        yield Run(truth, [(each / step).round() * step for each in files] if step else files, true_values)


def lfw_pairs():
    if "FACEBENCH_TEST_DATA" not in os.environ:
        sys.exit("FACEBENCH_TEST_DATA must name a folder that holds lfw/pairs.txt")
    path = Path(os.environ["FACEBENCH_TEST_DATA"], "lfw", "pairs.txt")
    return read_dataset("lfw", [path], ImportOptions()).protocols[0].truth.table


def lfw(rng):
    """The real pairs of LFW's View 2, with ten slices of about 600 pairs."""
    return pairs(rng, lfw_pairs().with_columns(slice_part=slices(rng, 6000, 10)))


def twins(rng):
    """LFW's pairs, with two methods that give nearly the same scores."""
    return pairs(rng, lfw_pairs(), alike=0.99)


def ties(rng):
    """LFW's pairs, with scores rounded to a quarter of their deviation."""
    return pairs(rng, lfw_pairs(), step=0.25)


def strong(rng):
    """LFW's pairs, with methods that are right 99.7% of the time."""
    return pairs(rng, lfw_pairs(), separation=5.5)


def drawn_pairs(rng, subjects, genuines, impostors):
    count = genuines + impostors
    a, label = rng.integers(subjects, size=count), np.arange(count) < genuines
    b = np.where(label, a, (a + rng.integers(1, subjects, count)) % subjects)
    return pl.DataFrame({"id": np.arange(count), "label": label, "subject_a": a, "subject_b": b})


def in_folds(table):
    return table.with_columns(fold=pl.col("id") % 10 + 1)


def eleven(rng):
    """3,000 genuine and 3,000 impostor pairs of 11 subjects, in ten folds."""
    return pairs(rng, in_folds(drawn_pairs(rng, 11, 3000, 3000)))


def twenty(rng):
    """The same of 20 subjects, the fewest that need no bootstrap."""
    return pairs(rng, in_folds(drawn_pairs(rng, 20, 3000, 3000)))


def long(rng):
    """2,000 genuine and 300,000 impostor pairs of 500 subjects, enough for the impostors to be thinned."""
    return pairs(rng, drawn_pairs(rng, 500, 2000, 300_000))


def templates(rng, subjects=200, probes=6):
    """As in IJB: every probe against one gallery template of each subject, and no subjects named."""
    probe, gallery = np.divmod(np.arange(subjects * probes * subjects), subjects)
    columns = {"image_a": gallery, "image_b": subjects + probe}
    columns |= {"subject_a": gallery, "subject_b": probe % subjects, "label": gallery == probe % subjects}
    return pairs(rng, pl.DataFrame(columns).with_row_index("id"), named=False)


def probes(rng):
    """Identification of 11 subjects with 400 probes each."""
    subject = np.arange(4400) % 11
    names = tuple(map(str, range(11)))
    table = pl.DataFrame({"id": range(4400), "label": subject.astype(str)})
    truth, own = Truth(Brief("identification", classes=names), table), subject[:, None] == np.arange(11)
    while True:
        files = [np.where(own, 1.3 + errors[:, None], 0) for errors in equal_methods(rng, subject)]
        yield Run(truth, files, lambda *_: {"rank_1": ndtr(1.3)})


def groups(rng, count, subjects, *, shared=False):
    """Equal groups of 1,500 genuine and 1,500 impostor pairs, each of its own subjects unless shared."""
    names = [str(number) for number in range(count)]
    tables = [
        drawn_pairs(rng, subjects, 1500, 1500).with_columns(
            pl.col("subject_a", "subject_b") + (0 if shared else number * subjects),
            slice_group=pl.lit(name, pl.Enum(names)),
        )
        for number, name in enumerate(names)
    ]
    return pairs(rng, in_folds(pl.concat(tables).drop("id").with_row_index("id")), methods=1)


GROUP_SETTINGS = {
    "two": lambda rng: groups(rng, 2, 500),
    "four": lambda rng: groups(rng, 4, 500),
    "few": lambda rng: groups(rng, 2, 15),
    "shared": lambda rng: groups(rng, 3, 100, shared=True),
    "ratings": lambda rng: ratings(rng, images=2000),
}
SCORE_SETTINGS = {
    setting.__name__: setting
    for setting in (ratings, lfw, twins, ties, strong, long, templates, twenty, eleven, probes)
}
