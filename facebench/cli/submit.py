from pathlib import Path
from typing import Any

import click

from facebench.cli.arguments import polarity
from facebench.cli.terminal import print_result
from facebench.cli.upload import client_for, upload_arguments


@click.command()
@upload_arguments
@click.option("--name", metavar="METHOD", required=True, help="The method's name on the board.")
@click.option("--private", is_flag=True, help="Keep it off the board.")
@click.option("--setting", help="The training setting, where the protocol asks for one.")
@click.option("--paper", "paper_url", metavar="URL", help="A link to the paper.")
@click.option("--code", "code_url", metavar="URL", help="A link to the code.")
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
    """Upload a prediction file, wait, and print its result and rank.

    \b
    Example:
      facebench submit lfw/view2 angles.txt --distance --name "My model"
    """
    stated = polarity(distance=distance, similarity=similarity)
    with client_for(protocol, url, token) as client:
        result = client.submit(protocol, file, polarity=stated, **fields)
    print_result(result, as_json=as_json)
