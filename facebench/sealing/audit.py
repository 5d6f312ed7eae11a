"""The leak audit: how well can the labels be predicted from the issued list alone?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.datasets.truth import Truth
from facebench.sealing.balance import Numbers, ratings
from facebench.sealing.clues import Features, graph_clues, name_clues
from facebench.sealing.names import ISSUED_IMAGE, image_columns

MOST_ROWS = 8000
MOST_CLASSES = 20
FEWEST_ROWS = 30
FEWEST_IN_CLASS = 5
FOLDS = 6
# A score is flagged when it beats chance by this many standard errors and by its metric's margin.
STANDARD_ERRORS = 4.5
MARGINS = {"balanced accuracy": 0.03, "correlation": 0.1}
FINDINGS = {
    "order": "The order of the rows gives labels away: seal the dataset, which shuffles them.",
    "names": "The ids or image names give labels away: import without --keep-ids and hand out the images "
    "that `facebench release` writes.",
    "graph": "Which images share a pair gives labels away, whatever they are called: draw a new list with "
    "`facebench pairs`.",
}
CLEAN = "A model that saw only the issued list did not clearly beat chance."
TOO_FEW = "There are too few trials of each label to audit."


@dataclass(frozen=True)
class Audit:
    # `balanced accuracy` or `correlation`.
    metric: str
    # None where the list is too small to audit.
    score: float | None
    chance: float
    flagged: bool
    finding: str


def audit(truth: Truth) -> Audit:
    """Each kind of clue gets its own model, so that the best one names the cause."""
    rated = ratings(truth)
    metric = "balanced accuracy" if rated is None else "correlation"
    rows, labels = _sample(truth.table["label"] if rated is None else rated)
    if rated is None:
        sizes = np.unique_counts(labels).counts
        chance = 1 / max(len(sizes), 2)
        error = chance * float(np.sqrt(chance * (1 - chance) * (1 / sizes).sum()))
    else:
        chance, error = 0.0, float(max(len(rows), 1) ** -0.5)
    if len(rows) < FEWEST_ROWS or labels.min() == labels.max():
        return Audit(metric, None, chance, False, TOO_FEW)

    trials = truth.trials(sealed=True).table
    clues = {"order": rows.astype(np.float32)[:, None], "names": name_clues(trials[rows])}
    groups = trials[rows].select(pl.struct(image_columns(trials)).rank("dense")).to_series().to_numpy()
    if "image_a" in trials:
        clues["graph"], parts = graph_clues(trials, rows)
        # Participants know no label of a neighbouring pair, so neither should the model.
        if np.bincount(parts).max() <= len(rows) / FOLDS:
            groups = parts
    if len(np.unique(groups)) < FOLDS:
        return Audit(metric, None, chance, False, TOO_FEW)
    scores = {kind: _score(clue, labels, groups, rated=rated is not None) for kind, clue in clues.items()}
    cause = max(scores, key=scores.__getitem__)
    score = scores[cause]
    # All that an opaque name can tell is which pairs share an image.
    if (
        cause == "names"
        and "graph" in clues
        and trials["image_a"].cast(pl.String).str.contains(ISSUED_IMAGE).all()
    ):
        cause = "graph"
    flagged = score - chance > max(MARGINS[metric], STANDARD_ERRORS * error)
    return Audit(metric, score, chance, flagged, FINDINGS[cause] if flagged else CLEAN)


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
