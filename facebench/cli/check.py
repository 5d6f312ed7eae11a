import json
from pathlib import Path
from typing import Any

import click

from facebench.cli.arguments import polarity
from facebench.cli.terminal import print_notes
from facebench.cli.upload import client_for, upload_arguments
from facebench.predictions.read_as import ReadAs


@click.command()
@upload_arguments
def command(
    protocol: str,
    file: Path,
    url: str | None,
    token: str | None,
    distance: bool,
    similarity: bool,
    as_json: bool,
    **fields: Any,
) -> None:
    """Ask a server whether a file's format is right. Spends no quota.

    \b
    Example:
      facebench check lfw/view2 scores.csv
    """
    stated = polarity(distance=distance, similarity=similarity)
    with client_for(protocol, url, token) as client:
        check = client.check(protocol, file, polarity=stated, **fields)
    if as_json:
        click.echo(json.dumps(check))
    else:
        click.echo("The format is right.")
        if check.get("read_as"):
            click.echo(ReadAs(**check["read_as"]))
        print_notes(check["notes"])
        if check.get("not_checked"):
            click.echo(check["not_checked"])
