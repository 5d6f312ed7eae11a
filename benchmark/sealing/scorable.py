"""Whether each side of a split can be scored from its own rows alone."""

import polars as pl

from benchmark.datasets.truth import Truth


def unscorable(truth: Truth) -> str | None:
    """The first cause, as a sentence without its full stop."""
    for side in ("public", "private"):
        rows = truth.table.select(pl.col("^(label|fold|role)$").filter(pl.col("split") == side))
        if rows.is_empty():
            return f"The {side} split has no trials"
        if truth.brief.task == "regression" and (lack := _ratings_lack(rows, truth.table)):
            return f"The {side} split has {lack}"
        if truth.brief.task == "verification" and (lack := _pairs_lack(rows, truth.table)):
            return f"The {side} split has {lack}"
    return None


def _ratings_lack(rows: pl.DataFrame, whole: pl.DataFrame) -> str | None:
    # Folds of one rating each, such as one subject's age, have no correlation to lose.
    if any(part["label"].n_unique() < 2 for part in _folds(whole).values()):
        return None
    for where, part in _folds(rows).items():
        if part["label"].n_unique() < 2:
            return f"only one rating{where}, and a correlation needs two different ones"
    return None


def _pairs_lack(rows: pl.DataFrame, whole: pl.DataFrame) -> str | None:
    parts = {"": rows}
    if "role" in whole and (whole["role"] == "train").any():
        parts = {f" among its {role} rows": rows.filter(role=role) for role in ("train", "test")}
    elif len(_folds(rows)) < 2 <= len(_folds(whole.select("^(label|fold)$"))):
        return "only one fold, so no other fold of its own can fit a threshold"
    for where, part in parts.items():
        for kind, label in {"genuine": True, "impostor": False}.items():
            if label not in part["label"]:
                return f"no {kind} pair{where}"
    return None


def _folds(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    if "fold" not in rows:
        return {"": rows}
    folds = rows.partition_by("fold", as_dict=True)
    return {f" in fold {fold}": folds[fold,] for (fold,) in sorted(folds)}
