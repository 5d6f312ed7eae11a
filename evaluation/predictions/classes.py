"""Files of classes."""

import polars as pl

from benchmark.datasets.truth import Trials
from benchmark.tables.table import Table
from evaluation.predictions.reader import Options, Predictions, Reader


def read(table: Table, trials: Trials, options: Options) -> Predictions:
    ids = trials.table.select(pl.col("id").cast(pl.String))
    rows = ids.join(table.frame, left_on="id", right_on=table.frame.columns[0], maintain_order="left")
    return Predictions(
        rows["class"].cast(pl.Enum(trials.brief.classes)).to_physical().cast(pl.Int64).to_numpy()
    )


def sample(trials: Trials) -> pl.DataFrame:
    return trials.table.select("id", pl.lit(trials.brief.classes[0]).alias("class"))


CLASSES = Reader(False, lambda trials: "One row per trial.", sample, read, lambda predictions, truth: None)
