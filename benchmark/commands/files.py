"""The arguments of the commands that read a dataset's own files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchmark.datasets.registry import KINDS, TABLE_TASKS, read_dataset

if TYPE_CHECKING:
    from benchmark.datasets.spec import DatasetSpec, ProtocolSpec
    from benchmark.datasets.truth import Trials, Truth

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
    """KIND PATH [--protocol P] [--task TASK] [--scale LOW HIGH], to be handed to `read_protocol`."""
    protocol = click.option("--protocol", metavar="P", help="Default: the dataset's first.")
    return kind_argument(click.argument("path", type=EXISTING)(protocol(task_option(scale_option(command)))))


def read_protocol(
    kind: str, path: Path, protocol: str | None, task: str | None, scale: tuple[float, float] | None
) -> tuple["DatasetSpec", "ProtocolSpec"]:
    from benchmark.datasets.spec import ImportOptions

    dataset = read_dataset(kind, [path], ImportOptions(task, scale, wanted=(protocol,) if protocol else ()))
    found = {part.slug: part for part in dataset.protocols}
    wanted = protocol or dataset.default
    if wanted not in found:
        cause = f"These files hold no protocol `{wanted}`." if wanted else "Name a protocol with --protocol."
        raise click.UsageError(f"{cause} They hold {', '.join(found)}.")
    return dataset, found[wanted]


def siblings_of(dataset: "DatasetSpec", truth: "Truth") -> dict[str, Callable[[], "Trials"]]:
    """The other protocols' trials, by which a rejection can say whose file it is."""
    others = (other for other in dataset.protocols if other.truth is not truth)
    return {other.slug: partial(other.truth.trials, sealed=False) for other in others}
