from typing import Any

import click

from benchmark.commands.files import KINDS_EPILOG, json_option, protocol_arguments, read_protocol


@click.command(epilog=KINDS_EPILOG)
@protocol_arguments
@json_option
def command(as_json: bool, **source: Any) -> None:
    """Print a protocol's trials.csv, with no server.

    \b
    Example:
      facebench trials lfw pairs.txt > trials.csv
    """
    table = read_protocol(**source)[1].truth.trials(sealed=False).table
    click.echo(table.write_json() if as_json else table.write_csv(), nl=as_json)
