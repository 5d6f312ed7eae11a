from typing import Any

import click

from facebench.cli.arguments import KINDS_EPILOG, json_option, load_protocol, protocol_arguments


@click.command(epilog=KINDS_EPILOG)
@protocol_arguments
@json_option
def command(as_json: bool, **source: Any) -> None:
    """Print a protocol's trials.csv, with no server.

    \b
    Example:
      facebench trials lfw pairs.txt > trials.csv
    """
    table = load_protocol(**source).spec.truth.trials(sealed=False).table
    click.echo(table.write_json() if as_json else table.write_csv(), nl=as_json)
