"""What every kind of prediction file has in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy.typing as npt
import polars as pl

from facebench.datasets.truth import Trials, Truth
from facebench.predictions.read_as import Polarity as Polarity
from facebench.predictions.read_as import ReadAs
from facebench.tables.problems import Problem, Rejected, quoted
from facebench.tables.table import Table

# One answer per trial, in the order of the trials:
#   regression      float64 (n,); NaN in the folds that the file leaves out
#   verification    float64 (n,) similarities, so distances negated; -inf for FAIL
#   classification  int64 (n,) places in `brief.classes`
#   distribution    float64 (n, bins), each row summing to 1
#   identification  float64 (n, subjects) similarities in the order of `brief.classes`; -inf for FAIL
Answers = npt.NDArray[Any]


@dataclass(frozen=True)
class Options:
    """What the submitter says about the file."""

    column: str | None = None
    polarity: Polarity | None = None
    # Rows or columns that name nothing follow the protocol's own order.
    in_order: bool = False
    # A sealed protocol then takes one answer for every trial, as from a baseline that predicts the mean.
    may_be_constant: bool = False

    def __post_init__(self) -> None:
        if self.polarity not in (None, *get_args(Polarity)):
            raise Rejected(
                Problem(f"The polarity is `similarity` or `distance`, not {quoted(self.polarity)}.")
            )


@dataclass(frozen=True, eq=False)
class Predictions:
    values: Answers
    # What was repaired or ignored in the file.
    notes: tuple[str, ...] = ()
    # True where only the order of the file's rows or columns says which answer is whose.
    by_position: bool = False
    # What the file's own columns of ground truth say, by heading and in the order of the trials.
    # NaN where they say nothing.
    labels: Mapping[str, Answers] = field(default_factory=dict)
    read_as: ReadAs | None = None


@dataclass(frozen=True)
class PredictionFormat:
    """How one task's files are read."""

    # The heading of the answers' column. None where each class has a column of its own.
    heading: str | None
    # Whether scores can be similarities or distances.
    has_polarity: bool
    # Plain sentences that describe the expected file.
    describe: Callable[[Trials], str]
    # A valid file of seeded random answers.
    sample: Callable[[Trials], pl.DataFrame]
    # Is given the truth only on an open protocol, so a rejection tells nothing about a sealed one's.
    read: Callable[[Table, Trials, Options, Truth | None], Predictions]
    # Rejects answers that the labels show to be a mistake, and notes what they make suspicious.
    # Only for open protocols.
    vet: Callable[[Predictions, Truth], tuple[str, ...]]
    # What `vet` looks at beside the order, to follow "whether".
    vetted: tuple[str, ...] = ()
