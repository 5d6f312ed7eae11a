import json
from typing import Any

import click

from evaluation.commands.client import upload, upload_arguments
from evaluation.commands.terminal import print_notes


@click.command()
@upload_arguments
def command(as_json: bool, **arguments: Any) -> None:
    """Ask a server whether a file's format is right. Spends no quota.

    \b
    Example:
      facebench check lfw/view2 scores.csv
    """
    check = upload("checks", **arguments)
    if as_json:
        click.echo(json.dumps(check))
    else:
        click.echo("The format is right.")
        print_notes(check["notes"])
