"""Whatever other columns a valid file has, it gives the clean file's answers or a rejection."""

import os
import random
from collections import Counter

import numpy as np
import polars as pl
import pytest

from facebench.datasets.truth import Brief, Truth
from facebench.predictions.format import Options
from facebench.scoring.files import read_file
from facebench.tables.problems import Rejected, Unclear

SIZE = 60
FILES = int(os.environ.get("FACEBENCH_DECOY_FILES", "40"))
CLASSES = ("angry", "happy", "sad")
BINS = ("1", "2", "3")
HEADINGS = [
    *["", "gt", "label", "target", "y_true", "true_score", "truth", "same", "is_same", "actual", "gt_age"],
    *[
        "score",
        "similarity",
        "distance",
        "class",
        "Score",
        "pred",
        "y_pred",
        "prediction",
        "output",
        "pred_2",
    ],
    *["prob", "prob_same", "prob_diff", "confidence", "det_score", "cosine", "l2", "neg_distance", "logit"],
    *["human_score", "rating", "threshold", "verified", "baseline", "seconds", "quality", "x", "age"],
    *["index", "Unnamed: 0", "row", "sample", "pair", "image_id", "subject", "fold", "n", "0", "4", "p4"],
]
# The headings under which each task's answers are valid alone. The first is the one that it asks for.
CLEAN = {
    "regression": ["score", "pred", "resnet", "beauty", "label", ""],
    "verification": ["similarity", "distance", "score", "cosine", "prob_same", "pred", ""],
    "classification": ["class", "pred", "emotion", "label", "", "{}", "{}_prob"],
    "distribution": ["{}", "p{}"],
    "identification": ["{}", "sim_{}", "similarity", "score"],
}
ASKED = {"regression": {"score"}, "classification": {"class"}, "distribution": set()}
TWINS = {"pred", "y_pred", "prediction", "output"}


def made(task, chance):
    """A truth, and a fair model's answers: one for each trial, and one for each class."""
    numbers = np.random.default_rng(chance.getrandbits(32))
    ids = chance.choice([[f"t{n}" for n in range(SIZE)], numbers.permutation(SIZE), np.arange(SIZE) + 1])
    places = numbers.permutation(SIZE) % 3
    shares = numbers.dirichlet(np.ones(3), SIZE) * 0.7 + 0.3 * np.eye(3)[places]
    ratings = numbers.uniform(1.5, 4.5, SIZE).round(2)
    brief, labels, answers = {
        "regression": (Brief(task, scale=(1, 5)), ratings, ratings + numbers.uniform(-0.5, 0.5, SIZE)),
        "verification": (Brief(task), places == 0, shares[:, 0]),
        "classification": (
            Brief(task, classes=CLASSES),
            np.take(CLASSES, places),
            np.take(CLASSES, shares.argmax(axis=1)),
        ),
        "distribution": (Brief(task, classes=BINS), np.eye(3)[places] * 0.7 + 0.1, None),
        "identification": (Brief(task, classes=CLASSES), np.take(CLASSES, places), None),
    }[task]
    return Truth(brief, pl.DataFrame({"id": ids, "label": labels})), answers, shares


def clean_columns(truth, heading, answers, shares):
    ids, classes = truth.table["id"].to_numpy(), truth.brief.classes
    if "{}" in heading:
        return [("id", ids), *((heading.format(name), shares[:, at]) for at, name in enumerate(classes))]
    if answers is None:
        return [("id", ids.repeat(3)), ("subject", np.tile(classes, SIZE)), (heading, shares.ravel())]
    return [("id", ids), (heading, 1 - answers if heading == "distance" else answers)]


def decoy(kind, truth, answers, chance):
    numbers, size = np.random.default_rng(chance.getrandbits(32)), len(answers)
    if kind == "truth":
        labels = truth.table["label"].to_numpy().repeat(size // SIZE, axis=0)
        return (
            labels[:, 0]
            if labels.ndim > 1
            else labels.astype(chance.choice([int, str]))
            if labels.dtype == bool
            else labels
        )
    if kind == "second score":
        is_text = answers.dtype.kind in "UO"
        return np.roll(answers, 1) if is_text else (answers * numbers.uniform(0.8, 1.2, size)).round(4)
    return {
        "noise": numbers.uniform(1, 5, size).round(3),
        "whole noise": numbers.integers(1, 4, size),
        "flags": numbers.random(size) < 0.5,
        "percentages": np.char.add(numbers.integers(1, 99, size).astype(str), "%"),
        "threshold": np.full(size, 0.5),
        "index": np.arange(size) + chance.choice([0, 1]),
    }[kind]


def is_fair(name, kind, heading, task, *, sealed):
    """False for a decoy that the rule, or anybody, must take for the answers: one headed better than they."""
    if kind in ("threshold",) or (kind == "truth" and not sealed and task != "identification"):
        return True
    asked = ASKED.get(task, {"similarity", "distance"})
    if heading in asked:
        return True
    # An open protocol knows from the labels that `label` is not the truth only after it has chosen.
    return name.lower() not in asked | TWINS


def written(columns, order, path):
    rows = zip(*(np.asarray(cells)[order].tolist() for _, cells in columns), strict=True)
    lines = [[name for name, _ in columns], *rows]
    path.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    return path


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize("task", CLEAN)
@pytest.mark.slow
def test_decoy_columns_never_change_the_answers(task, sealed, tmp_path):
    chance, outcomes = random.Random(f"{task} {sealed}"), Counter()
    kinds = ["truth", "noise", "whole noise", "flags", "percentages", "threshold", "second score", "index"]
    for _ in range(FILES):
        truth, answers, shares = made(task, chance)
        heading = chance.choice(CLEAN[task])
        columns = clean_columns(truth, heading, answers, shares)
        order = chance.sample(range(len(columns[0][1])), len(columns[0][1]))
        is_scores = task in ("verification", "identification")
        polarity = ("distance" if heading == "distance" else "similarity") if is_scores else None

        def read(columns, column=None, truth=truth, order=order, polarity=polarity):
            path = written(columns, order, tmp_path / "file")
            return read_file(path, truth, sealed=sealed, name="", options=Options(column, polarity)).values

        clean, cells = read(columns), columns[-1][1]
        for _ in range(chance.choice([1, 1, 2, 3])):
            name, kind = chance.choice(HEADINGS), chance.choice(kinds)
            if is_fair(name, kind, heading, task, sealed=sealed):
                values = decoy(kind, truth, cells, chance)
                if kind == "index":
                    values = values[np.argsort(order)]
                columns.insert(chance.randint(0, len(columns)), (name, values))
        shown = [(name, str(values[0])) for name, values in columns]
        try:
            assert np.array_equal(read(columns), clean), (heading, shown)
            outcomes["scored"] += 1
        except Unclear as unclear:
            # The right column is among the choices, so that one click gives the clean file's answers.
            answers_by_choice = []
            for choice in unclear.question.choices:
                try:
                    answers_by_choice.append(read(columns, choice))
                except Rejected as rejected:
                    answers_by_choice.append(clean if "disagrees" in str(rejected) else None)
            assert any(np.array_equal(each, clean) for each in answers_by_choice), (heading, shown)
            outcomes["asked"] += 1
        except Rejected:
            outcomes["rejected"] += 1
    assert outcomes["scored"] > FILES / 4, outcomes
