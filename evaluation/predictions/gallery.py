"""Files of gallery."""

import polars as pl

from benchmark.datasets.truth import Trials
from benchmark.tables.table import Table
from evaluation.predictions.reader import Options, Predictions, Reader


def read(table: Table, trials: Trials, options: Options) -> Predictions:
    ids = trials.table.select(pl.col("id").cast(pl.String))
    rows = ids.join(table.frame, left_on="id", right_on=table.frame.columns[0], maintain_order="left")
    return Predictions(rows[:, -len(trials.brief.classes) :].cast(pl.Float64).to_numpy())


def sample(trials: Trials) -> pl.DataFrame:
    return trials.table.select(
        "id", *(pl.lit(1 / len(trials.brief.classes)).alias(name) for name in trials.brief.classes)
    )


GALLERY_SCORES = Reader(
    True, lambda trials: "One row per trial.", sample, read, lambda predictions, truth: None
)
