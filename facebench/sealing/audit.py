"""The leak audit: how well can the labels be predicted from the issued list alone?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.datasets.truth import Truth
from facebench.scoring.registry import task_of
from facebench.sealing.balance import Numbers, ratings
from facebench.sealing.clues import Features, ends_of, graph_clues, name_clues, neighbour_clues
from facebench.sealing.findings import AUDIT_VERSION, CLEAN, NO_LIST, TOO_FEW, finding
from facebench.sealing.names import ISSUED_IMAGE, image_columns

MOST_ROWS = 8000
MOST_CLASSES = 20
FEWEST_ROWS = 30
FEWEST_IN_CLASS = 5
FOLDS = 6
# A score is flagged when it beats chance by this many standard errors and by its metric's margin.
STANDARD_ERRORS = 4.5
MARGINS = {"balanced accuracy": 0.03, "correlation": 0.1}


@dataclass(frozen=True)
class Audit:
    # `balanced accuracy` or `correlation`.
    metric: str
    # None where the list is too small to audit.
    score: float | None
    chance: float
    flagged: bool
    finding: str
    version: int = AUDIT_VERSION


def audit(truth: Truth) -> Audit:
    """Each kind of clue gets its own model, so that every cause can be named."""
    if truth.brief.embeddings_only:
        return Audit("balanced accuracy", None, 0.5, False, NO_LIST)
    rated = ratings(truth)
    metric = "balanced accuracy" if rated is None else "correlation"
    rows, labels = _sample(truth.table["label"] if rated is None else rated)
    if rated is None:
        sizes = np.unique(labels, return_counts=True)[1]
        chance = 1 / max(len(sizes), 2)
        error = chance * float(np.sqrt(chance * (1 - chance) * (1 / sizes).sum()))
    else:
        chance, error = 0.0, float(max(len(rows), 1) ** -0.5)
    if len(rows) < FEWEST_ROWS or labels.min() == labels.max():
        return Audit(metric, None, chance, False, TOO_FEW)

    trials = truth.trials(sealed=True).table
    clues = {"order": rows.astype(np.float32)[:, None], "names": name_clues(trials[rows])}
    groups = trials[rows].select(pl.struct(image_columns(trials)).rank("dense")).to_series().to_numpy()
    matches_pairs = task_of(truth.brief).matches_pairs
    if "image_a" in trials:
        ends = ends_of(trials)
        clues["graph"], parts = graph_clues(ends, rows)
        if matches_pairs:
            clues["neighbours"] = neighbour_clues(ends, rows, truth.table["label"].to_numpy())
        # A model must not learn a pair's label by heart from a neighbour among its training rows.
        if np.bincount(parts).max() <= len(rows) / FOLDS:
            groups = parts
    if len(np.unique(groups)) < FOLDS:
        return Audit(metric, None, chance, False, TOO_FEW)
    scores = {kind: _score(clue, labels, groups, rated=rated is not None) for kind, clue in clues.items()}
    score, bar = max(scores.values()), chance + max(MARGINS[metric], STANDARD_ERRORS * error)
    causes = [kind for kind in scores if scores[kind] > bar]
    if not causes:
        return Audit(metric, score, chance, False, CLEAN)
    # All that an opaque name can tell is which pairs share an image.
    if "graph" in clues and trials["image_a"][rows].cast(pl.String).str.contains(ISSUED_IMAGE).all():
        causes = list(dict.fromkeys("graph" if cause == "names" else cause for cause in causes))
    found = finding(causes, score=score, chance=chance, matches_pairs=matches_pairs)
    return Audit(metric, score, chance, True, found)


def _sample(labels: pl.Series) -> tuple[Numbers, npt.NDArray[Any]]:
    """Rows and their labels. Each class is sampled apart, so that rare genuine pairs stay in."""
    table = labels.rename("label").to_frame().with_row_index("row")
    if labels.dtype.is_float():
        parts = [table]
    else:
        sizes = table.group_by("label").len().sort("len", "label", descending=True).head(MOST_CLASSES)
        common = sizes.filter(pl.col("len") >= FEWEST_IN_CLASS)["label"]
        parts = [table.filter(label=label).with_columns(label=code) for code, label in enumerate(common)]
    drawn = [part.sample(min(len(part), MOST_ROWS // len(parts)), seed=0) for part in parts]
    sample = pl.concat(drawn or [table.clear()]).sort("row")
    return sample["row"].to_numpy(), sample["label"].to_numpy()


def _score(features: Features, labels: npt.NDArray[Any], groups: Numbers, *, rated: bool) -> float:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
    from sklearn.metrics import recall_score
    from sklearn.model_selection import GroupKFold

    forest = {
        "n_estimators": 16,
        "max_depth": 12,
        "min_samples_leaf": 3,
        "max_features": "sqrt",
        "random_state": 0,
    }
    model = (
        RandomForestRegressor(**forest)
        if rated
        else RandomForestClassifier(**forest, class_weight="balanced")
    )
    folds = [rows for _, rows in GroupKFold(FOLDS, shuffle=True, random_state=0).split(labels, groups=groups)]
    # Each fold is predicted from the earlier ones only. Folds that predict each other count every
    # coincidence twice, and then scores spread wider than their standard error.
    predictions = []
    for at in range(1, FOLDS):
        train = np.concatenate(folds[:at])
        predictions.append(model.fit(features[train], labels[train]).predict(features[folds[at]]))
    true, predicted = labels[np.concatenate(folds[1:])], np.concatenate(predictions)
    if not rated:
        return float(recall_score(true, predicted, labels=np.unique(true), average="macro"))
    return float(np.corrcoef(true, predicted)[0, 1]) if np.ptp(true) and np.ptp(predicted) else 0.0
