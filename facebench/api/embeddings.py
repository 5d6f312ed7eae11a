"""Embeddings, as a path or in memory, to the answers of an open protocol in this process."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from facebench.datasets.spec import DatasetSpec
from facebench.datasets.truth import Trials, Truth
from facebench.embeddings.answers import answers_of, notes_of
from facebench.embeddings.files import embeddings_of, named, read_embeddings
from facebench.embeddings.images import dataset_images, names_of, require_embeddings
from facebench.embeddings.limits import limits_for
from facebench.embeddings.plausibility import check_order
from facebench.embeddings.space import MetricName, Progress, silently
from facebench.embeddings.vectors import check_embeddings
from facebench.predictions.format import Predictions


def predictions_of(
    data: object,
    images: Iterable[object] | None,
    truth: Truth,
    trials: Trials,
    dataset: DatasetSpec,
    *,
    metric: MetricName,
    progress: Progress | None,
) -> Predictions:
    def all_images() -> pl.Series:
        return dataset_images(each.truth.trials(sealed=False) for each in dataset.protocols)

    require_embeddings(trials)
    limits = limits_for(len(names_of(trials).known))
    found = (
        read_embeddings(data, name=data.name, limits=limits)
        if isinstance(data, Path)
        else embeddings_of(data, limits)
    )
    vectors = check_embeddings(
        found if images is None else named(found, images), trials, metric=metric, dataset_images=all_images
    )
    check_order(vectors, truth)
    answers = answers_of(vectors, truth, progress=progress or silently)
    return Predictions(answers, notes_of(vectors, truth), read_as=vectors.read_as)
