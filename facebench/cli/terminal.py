"""What the commands print."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from facebench.scoring.result import Result


def print_result(result: "Result", *, as_json: bool) -> None:
    click.echo(json.dumps(result.to_json()) if as_json else result)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Note: {note}")
