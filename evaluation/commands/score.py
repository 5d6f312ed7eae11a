import json
from pathlib import Path
from typing import Any

import click

from benchmark.commands.files import KINDS_EPILOG, protocol_arguments, read_protocol, siblings_of
from evaluation.commands.terminal import file_argument, file_options, polarity, print_result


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
    from evaluation.predictions.reader import Options
    from evaluation.scoring.files import score_file

    options = Options(column, polarity(distance=distance, similarity=similarity))
    dataset, protocol = read_protocol(**source)
    siblings = siblings_of(dataset, protocol.truth)
    result = score_file(file, protocol.truth, name=file.name, options=options, siblings=siblings)
    if as_json:
        click.echo(json.dumps(result.to_json()))
    else:
        print_result(result)
