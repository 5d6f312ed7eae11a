import json
from pathlib import Path
from typing import Any

import click

from facebench.cli.arguments import polarity
from facebench.cli.embeddings import require_fitting
from facebench.cli.terminal import print_result
from facebench.cli.upload import client_for, upload_arguments


def _by_key(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    declared: dict[str, str] = {}
    for key, equals, value in (each.partition("=") for each in given):
        if not (key.strip() and equals):
            raise click.BadParameter("Write KEY=VALUE, such as parameters=1.2.")
        if declared.setdefault(key.strip(), value) != value:
            raise click.BadParameter(f"{key} is given twice.")
    return declared


@click.command()
@upload_arguments
@click.option("--name", metavar="METHOD", required=True, help="The method's name on the board.")
@click.option("--private", is_flag=True, help="Keep it off the board.")
@click.option("--setting", help="The training setting, where the protocol asks for one.")
@click.option("--paper", "paper_url", metavar="URL", help="A link to the paper.")
@click.option("--code", "code_url", metavar="URL", help="A link to the code.")
@click.option(
    "--declare",
    "declared",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_by_key,
    help="A field that the protocol's track asks for. Repeat it for each.",
)
@click.option("--baseline", is_flag=True, help="For organisers: it stands outside the ranks and the quota.")
def command(
    protocol: str,
    file: Path,
    url: str | None,
    token: str | None,
    distance: bool,
    similarity: bool,
    as_json: bool,
    embeddings: bool,
    metric: Any,
    column: str | None,
    **fields: Any,
) -> None:
    """Upload a prediction file, wait, and print its result and rank.

    Embeddings go to every open protocol of a DATASET that they cover.

    \b
    Examples:
      facebench submit lfw/view2 angles.txt --distance --name "My model"
      facebench submit qlfw features.npz --embeddings --name "My model"
      facebench submit contest/final scores.csv --name "My model" --declare parameters=1.2
    """
    stated = polarity(distance=distance, similarity=similarity)
    require_fitting(embeddings=embeddings, metric=metric, polarity=stated, column=column)
    with client_for(protocol, url, token, embeddings=embeddings) as client:
        if not embeddings:
            result = client.submit(protocol, file, polarity=stated, column=column, **fields)
        else:
            results = client.submit_embeddings(protocol, file, metric=metric, **fields)
            result = next(iter(results.values()))
    if embeddings and "/" not in protocol.rstrip("/"):
        click.echo(json.dumps(results.to_json()) if as_json else repr(results))
    else:
        print_result(result, as_json=as_json)
