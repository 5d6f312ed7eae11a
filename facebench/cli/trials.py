from typing import Any

import click

from facebench.cli.arguments import KINDS_EPILOG, json_option, load_protocol, protocol_arguments


@click.command(epilog=KINDS_EPILOG)
@protocol_arguments
@click.option("--images", is_flag=True, help="Print images.csv: the images to embed, in order.")
@json_option
def command(images: bool, as_json: bool, **source: Any) -> None:
    """Print a protocol's trials.csv, with no server.

    \b
    Example:
      facebench trials lfw pairs.txt > trials.csv
    """
    trials = load_protocol(**source).spec.truth.trials(sealed=False)
    table = trials.table
    if images:
        from facebench.embeddings.images import images_of

        table = images_of(trials).to_frame()
    click.echo(table.write_json() if as_json else table.write_csv(), nl=as_json)
