"""What a dataset's module makes of its native files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from facebench.datasets.truth import Truth


@dataclass(frozen=True)
class Reported:
    """Values that a paper prints. They stand beside a board and are never ranked."""

    name: str
    citation: str
    metrics: Mapping[str, float]
    note: str = ""


@dataclass(frozen=True)
class ProtocolSpec:
    slug: str
    title: str
    description: str
    truth: Truth
    # True where the dataset's authors define no such protocol and facebench does.
    own: bool = False
    # True where submissions declare one of LFW's six training settings.
    training_settings: bool = False
    # Lists that participants may download, by file name: train.csv, gallery.csv, people.csv.
    materials: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    reported: tuple[Reported, ...] = ()
    # What is asked, with no word of folds or training lists. It stands for the description once sealed.
    # Without it the task's own sentence does.
    question: str = ""


@dataclass(frozen=True)
class SuiteSpec:
    """Protocols that a server ranks together, once it has two of them."""

    # It follows the dataset's slug, as the title follows the dataset's title.
    slug: str
    title: str
    description: str
    # Each column's heading, by its protocol's slug. The files may hold only some of these.
    headings: Mapping[str, str]


@dataclass(frozen=True)
class DatasetSpec:
    title: str
    description: str
    protocols: tuple[ProtocolSpec, ...]
    # The protocol meant when none is named; None where a wrong guess is too easy.
    default: str | None
    citation: str = ""
    bibtex: str = ""
    terms: str = ""
    homepage: str = ""
    # True where the labels are published, so that the dataset is open by default.
    published: bool = True
    # Plain JSON for the dataset's own page sections. It is shown to everyone on an open dataset.
    facts: Mapping[str, Any] = field(default_factory=dict)
    # What was repaired or ignored in the files, for the organiser.
    notes: tuple[str, ...] = ()
    suite: SuiteSpec | None = None


@dataclass(frozen=True)
class ImportOptions:
    """What the files themselves do not say."""

    task: str | None = None
    scale: tuple[float, float] | None = None
    # The protocols needed beside the default, or None for all. A reader may leave out costly others.
    wanted: tuple[str, ...] | None = None
    # Which of a table's columns is which, where its own headings do not say: {"label": "verdict"}.
    headings: Mapping[str, str] = field(default_factory=dict)
    title: str | None = None
    # How many folds to cut a pair list into, where it names none. 1 leaves it whole.
    folds: int | None = None
    # Whether to cut its genuine and its impostor pairs apart.
    stratified: bool = False
