"""What `check` and `submit` share: their arguments, and a client that shows its progress."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from facebench.cli.arguments import Command, file_argument, file_options
from facebench.cli.embeddings import embedding_options
from facebench.tables.problems import Rejected

if TYPE_CHECKING:
    from facebench.api.client import Client


def upload_arguments(command: Command) -> Command:
    """DATASET/PROTOCOL FILE, the options about the file, [--url URL] and [--token TOKEN]."""
    for option in (
        click.option("--token", help="From your account's page. Default: FACEBENCH_TOKEN."),
        click.option("--url", help="Default: FACEBENCH_URL, or else http://127.0.0.1:8000."),
        embedding_options,
        file_options,
        file_argument,
        click.argument("protocol", metavar="DATASET/PROTOCOL"),
    ):
        command = option(command)
    return command


@contextmanager
def client_for(protocol: str, url: str | None, token: str | None, *, embeddings: bool) -> Iterator["Client"]:
    from rich.console import Console
    from rich.progress import Progress

    from facebench.api.client import DATASET, PROTOCOL, Client, ServerError

    console = Console(stderr=True)
    progress = Progress(console=console, transient=True, disable=not console.is_terminal)
    bar = progress.add_task("Uploading")
    waiting = progress.add_task("Waiting for the result", total=None)

    class Watched(Client):
        def open(self, file: Path) -> IO[bytes]:
            return progress.open(file, "rb", task_id=bar)

        def progress(self, share: float) -> None:
            progress.update(waiting, total=1, completed=share)

    if not (DATASET if embeddings else PROTOCOL).fullmatch(protocol):
        raise click.BadParameter("Give a name such as lfw/view2.", param_hint="DATASET/PROTOCOL")
    try:
        client = Watched(url, token)
    except Rejected as no_token:
        raise click.UsageError(str(no_token)) from None
    try:
        with progress:
            yield client
    except ServerError as error:
        raise click.ClickException(str(error)) from None
