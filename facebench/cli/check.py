import json
from pathlib import Path
from typing import Any

import click

from facebench.cli.arguments import polarity
from facebench.cli.embeddings import require_fitting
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
    embeddings: bool,
    metric: Any,
    column: str | None,
    **fields: Any,
) -> None:
    """Ask a server whether a file's format is right. Spends no quota.

    \b
    Example:
      facebench check lfw/view2 scores.csv
    """
    stated = polarity(distance=distance, similarity=similarity)
    require_fitting(embeddings=embeddings, metric=metric, polarity=stated, column=column)
    with client_for(protocol, url, token, embeddings=embeddings) as client:
        if embeddings:
            checks = client.check_embeddings(protocol, file, metric=metric, **fields)
        else:
            checks = [client.check(protocol, file, polarity=stated, column=column, **fields)]
    whole_dataset = "/" not in protocol.rstrip("/")
    if as_json:
        click.echo(json.dumps({"submissions": checks} if whole_dataset else checks[0]))
        return
    for check in checks:
        place = f"{check['protocol']}: " if whole_dataset else ""
        if check["problems"]:
            click.echo(f"{place}{check['problems'][0]['message']}")
            continue
        click.echo(f"{place}The format is right.")
        if check.get("read_as"):
            click.echo(ReadAs(**check["read_as"]))
        print_notes(check["notes"])
    click.echo(next(filter(None, (check.get("not_checked") for check in checks)), ""))
