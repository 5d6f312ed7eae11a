"""Folds for a pair list that names none."""

import numpy as np
import polars as pl

from facebench.datasets.spec import DatasetSpec, ImportOptions
from facebench.metrics.estimate import Bools, Ints
from facebench.tables.problems import Problem, Rejected

USUAL_FOLDS = 10


def consecutive(count: int, folds: int) -> Ints:
    """Each row's fold, from 1. If the folds cannot be equal the first are one longer, as in KFold."""
    numbers = np.arange(1, folds + 1, dtype=np.int16)
    return np.repeat(numbers, count // folds + (numbers <= count % folds))


def stratified(genuine: Bools, folds: int) -> Ints:
    """Fold k is the k-th block of the genuine pairs and the k-th block of the impostor pairs."""
    numbers = np.empty(len(genuine), np.int16)
    for side in (genuine, ~genuine):
        numbers[side] = consecutive(int(side.sum()), folds)
    return numbers


def with_one_class(pairs: pl.DataFrame) -> str | None:
    """Names the first fold that lacks genuine or impostor pairs, if there is one."""
    shares = pairs.group_by("fold").agg(pl.col("label").mean()).sort("fold")
    for fold, share in shares.iter_rows():
        if share in (0, 1):
            return f"Fold {fold} has only {'genuine' if share else 'impostor'} pairs"
    return None


def require_folds(spec: DatasetSpec, options: ImportOptions) -> None:
    """Folds that were asked for and not made must not pass in silence."""
    if options.folds is None and not options.stratified:
        return
    for table in (protocol.truth.table for protocol in spec.protocols):
        count = table["fold"].n_unique() if "fold" in table else 1
        is_stratified = (
            count > 1
            and table["label"].dtype == pl.Boolean
            and np.array_equal(table["fold"], stratified(table["label"].to_numpy(), count))
        )
        if options.folds not in (None, count) or (options.stratified and not is_stratified):
            raise Rejected(
                Problem(
                    f"These files have {f'{count} folds of their own' if count > 1 else 'no folds to cut'}. "
                    "Leave out --folds and --stratified, which cut a pair-list that names no folds."
                )
            )
