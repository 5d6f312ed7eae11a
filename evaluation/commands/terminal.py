"""What `score`, `check` and `submit` share: the options about a file, and the result as a table."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from benchmark.commands.files import EXISTING_FILE, Command, json_option

if TYPE_CHECKING:
    from evaluation.predictions.reader import Polarity
    from evaluation.scoring.result import Result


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


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Note: {note}")


def print_result(result: "Result", decimals: int | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from evaluation.scoring.display import heading, interval, number, remark
    from evaluation.scoring.registry import TASKS

    task = TASKS[result.task]
    console = Console(markup=False, emoji=False, highlight=False)
    figures = Table("Metric", Column("Value", justify="right"), "", box=box.SIMPLE_HEAD)
    remarks = []
    for key, figure in result.metrics.items():
        metric = task.metric(key)
        if figure.value is not None:
            beside = [
                figure.ci and f"95% interval {interval(metric, figure.ci)}",
                figure.se is not None and f"standard error {number(metric, figure.se)}",
            ]
            value = number(metric, figure.value, decimals)
            figures.add_row(heading(metric), value, ", ".join(text for text in beside if text))
        if remark(figure):
            remarks.append(f"{metric.title}: {remark(figure)}")
    console.print(figures)
    parts = [(f"fold {fold.fold}", fold.trials, fold.metrics) for fold in result.folds]
    parts += [(f"{part.by} = {part.value}", part.trials, part.metrics) for part in result.slices]
    if parts:
        shown = [
            metric
            for metric in task.metrics
            if metric.headline
            and any(metric.key in row and row[metric.key].value is not None for *_, row in parts)
        ][:4]
        columns = [Column(title, justify="right") for title in ("Trials", *map(heading, shown))]
        table = Table("", *columns, box=box.SIMPLE_HEAD)
        for title, trials, row in parts:
            cells = [number(metric, row[metric.key].value) if metric.key in row else "" for metric in shown]
            table.add_row(title, f"{trials:,}", *cells)
        console.print(table)
    failures = f", {result.failures:,} of them FAIL" if result.failures else ""
    click.echo(f"{result.trials:,} trials{failures}.")
    print_notes([*remarks, *result.notes])
