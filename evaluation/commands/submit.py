import json
from typing import Any

import click

from evaluation.commands.client import upload, upload_arguments
from evaluation.commands.terminal import print_result


@click.command()
@upload_arguments
@click.option("--name", metavar="METHOD", required=True, help="The method's name on the board.")
@click.option("--private", is_flag=True, help="Keep it off the board.")
@click.option("--setting", help="The training setting, where the protocol asks for one.")
@click.option("--paper", "paper_url", metavar="URL", help="A link to the paper.")
@click.option("--code", "code_url", metavar="URL", help="A link to the code.")
def command(as_json: bool, **arguments: Any) -> None:
    """Upload a prediction file, wait, and print its result and rank.

    \b
    Example:
      facebench submit lfw/view2 angles.txt --distance --name "My model"
    """
    submission = upload("submissions", **arguments)
    if as_json:
        click.echo(
            json.dumps(
                submission["result"] | {key: submission[key] for key in ("id", "status", "rank", "url")}
            )
        )
        return
    from evaluation.scoring.result import Result

    print_result(Result.from_json(submission["result"]), submission["decimals"])
    click.echo(
        f"Rank {submission['rank']}" if submission["rank"] else f"Not ranked: {submission['unranked']}"
    )
    click.echo(submission["url"])
