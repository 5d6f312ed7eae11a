"""The arguments that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facebench.datasets.registry import KINDS, TABLE_TASKS

if TYPE_CHECKING:
    from facebench.api.protocol import Protocol
    from facebench.predictions.format import Polarity

EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
Command = Callable[..., Any]

kind_argument = click.argument("kind", type=click.Choice(list(KINDS)), metavar="KIND")
task_option = click.option("--task", type=click.Choice(TABLE_TASKS), help="The task of a table.")
scale_option = click.option(
    "--scale", type=(float, float), metavar="LOW HIGH", help="The range of a table's ratings."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
KINDS_EPILOG = (
    f"KIND is one of {', '.join(KINDS)}. PATH is a file, a folder or a zip, as its authors ship it."
)


def protocol_arguments(command: Command) -> Command:
    """KIND PATH [--protocol P] [--task TASK] [--scale LOW HIGH], to be handed to `load_protocol`."""
    protocol = click.option("--protocol", metavar="P", help="Default: the dataset's first.")
    return kind_argument(click.argument("path", type=EXISTING)(protocol(task_option(scale_option(command)))))


def load_protocol(**source: Any) -> "Protocol":
    from facebench.api.protocol import UnknownProtocol, load

    try:
        return load(**source)
    except UnknownProtocol as unknown:
        raise click.UsageError(str(unknown)) from None


def file_options(command: Command) -> Command:
    """[--distance | --similarity] [--column C] [--json]"""
    for option in (
        json_option,
        click.option("--column", metavar="C", help="The column that holds the predictions."),
        click.option("--similarity", is_flag=True, help="Higher scores are more alike."),
        click.option("--distance", is_flag=True, help="Lower scores are more alike."),
    ):
        command = option(command)
    return command


file_argument = click.argument("file", type=EXISTING_FILE)


def polarity(*, distance: bool, similarity: bool) -> "Polarity | None":
    if distance and similarity:
        raise click.UsageError("Give --distance or --similarity, not both.")
    return "distance" if distance else "similarity" if similarity else None
