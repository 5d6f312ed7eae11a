"""Loads a protocol from its dataset's own lists, and scores answers on it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from facebench.api.files import as_file
from facebench.api.forks import require_own_threads
from facebench.api.results import LocalComparison, LocalResult
from facebench.api.rows import Rows
from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec
from facebench.predictions.format import Options, Polarity, Predictions
from facebench.scoring.files import read_file, result_of
from facebench.scoring.registry import task_of
from facebench.tables.problems import Problem, Rejected, quoted

if TYPE_CHECKING:
    from facebench.embeddings.space import MetricName, Progress

PathName = str | os.PathLike[str]


class UnknownProtocol(Rejected):
    """The files are sound, but the call does not name one of their protocols."""


class Protocol:
    """One way to test on a dataset. `load` makes it."""

    def __init__(self, dataset: DatasetSpec, spec: ProtocolSpec) -> None:
        self.dataset, self.spec = dataset, spec
        self._trials = spec.truth.trials(sealed=False)
        # The rows of trials.csv.
        self.trials = Rows(self._trials.table)

    def __repr__(self) -> str:
        return f"<{self.dataset.title}, {self.spec.title}: {len(self.trials):,} trials>"

    @cached_property
    def images(self) -> list[str]:
        """The names of images.csv: each image that needs an embedding, once."""
        from facebench.embeddings.images import images_of

        return list(map(str, images_of(self._trials)))

    def score(
        self,
        answers: object,
        *,
        polarity: Polarity | None = None,
        column: str | None = None,
        in_order: bool = False,
        intervals: bool = True,
    ) -> LocalResult:
        """Scores one answer for each trial, or raises Rejected with the cause.

        `answers` is an array, tensor or list in the order of `trials`, a dict by id, a pandas or polars data
        frame, or a file's path. `polarity` says whether scores are similarities or distances, and `column`
        which of a table's columns holds them. `in_order` says that a column which counts rows holds no ids.
        """
        require_own_threads()
        truth, file = self.spec.truth, as_file(answers)
        others = (other for other in self.dataset.protocols if other is not self.spec)
        try:
            predictions = read_file(
                file,
                truth,
                sealed=False,
                name=file.name if isinstance(file, Path) else "",
                options=Options(column, polarity, in_order),
                siblings={other.slug: partial(other.truth.trials, sealed=False) for other in others},
            )
        except Rejected:
            from facebench.embeddings.mistaken import refuse_embeddings

            refuse_embeddings(file, self._trials)
            raise
        # An array may be a view of the caller's buffer, which the next epoch overwrites.
        kept = predictions.values if isinstance(file, Path) else predictions.values.copy()
        return self._result(replace(predictions, values=kept), intervals=intervals)

    def score_embeddings(
        self,
        vectors: object,
        images: Iterable[object] | None = None,
        *,
        metric: "MetricName" = "cosine",
        intervals: bool = True,
        progress: "Progress | None" = None,
    ) -> LocalResult:
        """Scores one vector for each image, or raises Rejected with the cause.

        `vectors` is an array or tensor, a dict by image, a data frame, or a file's path. `images` names its
        rows. Rows without names follow `self.images`, or are two for each pair. Long work calls `progress`
        with the steps that are done and the steps in all.
        """
        from facebench.api.embeddings import predictions_of

        require_own_threads()
        truth = self.spec.truth
        predictions = predictions_of(
            as_file(vectors), images, truth, self._trials, self.dataset, metric=metric, progress=progress
        )
        return self._result(predictions, intervals=intervals, euclidean=metric == "euclidean")

    def _result(self, predictions: Predictions, *, intervals: bool, euclidean: bool = False) -> LocalResult:
        truth = self.spec.truth
        result = result_of(predictions, truth, intervals=intervals, euclidean=euclidean)
        notes = (*result.notes, *(f"The dataset's files: {note}" for note in self.dataset.notes))
        return LocalResult(**vars(replace(result, notes=notes)), answers=predictions.values, truth=truth)


def load(
    kind: str,
    path: PathName | Iterable[PathName],
    *more: PathName,
    protocol: str | None = None,
    task: str | None = None,
    scale: tuple[float, float] | None = None,
    headings: Mapping[str, str] | None = None,
    title: str | None = None,
    folds: int | None = None,
    stratified: bool = False,
) -> Protocol:
    """A protocol from files, folders or zips as the dataset's authors ship them. By default, its first.

    `task`, `scale` and `headings` are for the kind `table`. `headings` says which column is which, as in
    `{"label": "verdict"}`. `title` names the dataset in reports. A `pair-list` that names no folds is cut
    into `folds` consecutive ones (10); `stratified` cuts its genuine and its impostor pairs apart.
    """
    require_own_threads()
    given = [path] if isinstance(path, str | os.PathLike) else path
    paths = [Path(each).expanduser() for each in (*given, *more)]
    wanted_too = (protocol,) if protocol else ()
    options = ImportOptions(
        task, scale, wanted_too, dict(headings or {}), title=title, folds=folds, stratified=stratified
    )
    dataset = read_dataset(kind, paths, options)
    found = {spec.slug: spec for spec in dataset.protocols}
    wanted = protocol or dataset.default
    if wanted not in found:
        cause = (
            f"These files hold no protocol {quoted(wanted)}." if wanted else "Name a protocol (--protocol)."
        )
        raise UnknownProtocol(Problem(f"{cause} They hold {', '.join(found)}."))
    return Protocol(dataset, found[wanted])


def compare(a: LocalResult, b: LocalResult) -> LocalComparison:
    """A minus B on the same trials: each metric's `difference`, with its `ci` and its two-sided `p`."""
    require_own_threads()
    if not (isinstance(a, LocalResult) and isinstance(b, LocalResult)):
        raise Rejected(Problem("Compare two results that `score` gave."))
    if a.truth is not b.truth and a.truth.digest != b.truth.digest:
        raise Rejected(
            Problem("The results are of different protocols. A paired test needs the same trials.")
        )
    return LocalComparison(**vars(task_of(a.truth.brief).compare(a.answers, b.answers, a.truth)), a=a, b=b)
