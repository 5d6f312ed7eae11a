"""What the commands print."""

import json
import shlex
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from facebench.tables.problems import Rejected, Unclear

if TYPE_CHECKING:
    from facebench.scoring.result import Result

FLAGS = {"column": "--column {}", "polarity": "--{}", "in_order": "--in-order", "headings": "--heading {}"}


def print_result(result: "Result", *, as_json: bool) -> None:
    click.echo(json.dumps(result.to_json()) if as_json else result)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Note: {note}")


def print_rejection(rejected: Rejected) -> None:
    """The causes and, where one option would settle them, the flag to add."""
    for problem in rejected.problems:
        click.echo(problem, err=True)
    if isinstance(rejected, Unclear):
        question = rejected.question
        flags = [FLAGS[question.option].format(shlex.quote(choice)) for choice in question.choices]
        click.echo("\n  ".join(["Add one of:", *flags]) if flags[1:] else f"Add {flags[0]}", err=True)
