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


def _headings(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    headings = {name: column for name, _, column in (each.partition("=") for each in given) if column}
    if len(headings) < len(given):
        raise click.BadParameter("Give each heading once, as NAME=COLUMN, such as label=verdict.")
    return headings


heading_option = click.option(
    "--heading",
    "headings",
    multiple=True,
    metavar="NAME=COLUMN",
    callback=_headings,
    help="Which column of a table is its id, label, fold and so on.",
)
kind_argument = click.argument("kind", type=click.Choice(list(KINDS)), metavar="KIND")
task_option = click.option("--task", type=click.Choice(TABLE_TASKS), help="The task of a table.")
scale_option = click.option(
    "--scale", type=(float, float), metavar="LOW HIGH", help="The range of a table's ratings."
)
title_option = click.option("--title", metavar="T", help="The dataset's name, for a list of your own.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
KINDS_EPILOG = (
    f"KIND is one of {', '.join(KINDS)}. PATH is a file, a folder or a zip, as its authors ship it."
)


def fold_options(command: Command) -> Command:
    """[--folds N] [--stratified]"""
    folds = click.option(
        "--folds", type=int, metavar="N", help="Cut a pair-list into N consecutive folds. Default: 10."
    )
    stratified = click.option(
        "--stratified/--consecutive",
        default=None,
        help="Cut its genuine and its impostor pairs apart, or not.",
    )
    return folds(stratified(command))


def protocol_arguments(command: Command) -> Command:
    """KIND PATH and the options about its files, to be handed to `load_protocol`."""
    protocol = click.option("--protocol", metavar="P", help="Default: the dataset's first.")
    for option in (title_option, fold_options, heading_option, scale_option, task_option, protocol):
        command = option(command)
    return kind_argument(click.argument("path", type=EXISTING)(command))


def load_protocol(**source: Any) -> "Protocol":
    from facebench.api.protocol import UnknownProtocol, load

    try:
        return load(**source)
    except UnknownProtocol as unknown:
        raise click.UsageError(str(unknown)) from None


def file_options(command: Command) -> Command:
    """[--distance | --similarity] [--column C] [--in-order] [--json]"""
    for option in (
        json_option,
        click.option("--in-order", is_flag=True, help="Rows with no ids follow the order of trials.csv."),
        click.option("--column", metavar="C", help="The predictions' column, by heading or number from 1."),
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
