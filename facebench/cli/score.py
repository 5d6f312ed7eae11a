from pathlib import Path
from typing import Any

import click

from facebench.cli.arguments import (
    KINDS_EPILOG,
    file_argument,
    file_options,
    load_protocol,
    polarity,
    protocol_arguments,
)
from facebench.cli.terminal import print_result


@click.command(epilog=KINDS_EPILOG)
@protocol_arguments
@file_argument
@file_options
def command(
    file: Path, distance: bool, similarity: bool, column: str | None, as_json: bool, **source: Any
) -> None:
    """Score a prediction file against a dataset's own lists, with no server.

    \b
    Example:
      facebench score lfw pairs.txt angles.txt --distance
    """
    stated = polarity(distance=distance, similarity=similarity)
    print_result(load_protocol(**source).score(file, polarity=stated, column=column), as_json=as_json)
