from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facebench.cli.arguments import (
    KINDS_EPILOG,
    file_argument,
    file_options,
    load_protocol,
    polarity,
    protocol_arguments,
)
from facebench.cli.embeddings import embedding_options, file_scorer
from facebench.cli.terminal import print_result

if TYPE_CHECKING:
    from facebench.embeddings.space import MetricName


@click.command(epilog=KINDS_EPILOG)
@protocol_arguments
@file_argument
@file_options
@embedding_options
def command(
    file: Path,
    distance: bool,
    similarity: bool,
    column: str | None,
    in_order: bool,
    embeddings: bool,
    metric: "MetricName | None",
    as_json: bool,
    **source: Any,
) -> None:
    """Score predictions or embeddings against a dataset's own lists, with no server.

    \b
    Examples:
      facebench score lfw pairs.txt angles.txt --distance
      facebench score lfw pairs.txt features.npz --embeddings
    """
    stated = polarity(distance=distance, similarity=similarity)
    score = file_scorer(
        embeddings=embeddings, metric=metric, polarity=stated, column=column, in_order=in_order
    )
    print_result(score(load_protocol(**source), file), as_json=as_json)
