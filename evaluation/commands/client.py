"""Uploads a file to a server and waits for the worker's answer."""

import re
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchmark.commands.files import Command
from benchmark.tables.problems import Problem, Rejected
from evaluation.commands.terminal import file_argument, file_options, polarity

if TYPE_CHECKING:
    import httpx

TRIES = 6
UNAVAILABLE = (502, 503, 504)


def upload_arguments(command: Command) -> Command:
    """What `upload` takes, and --json."""
    for option in (
        click.option("--token", envvar="FACEBENCH_TOKEN", show_envvar=True, help="From your account's page."),
        click.option(
            "--url",
            envvar="FACEBENCH_URL",
            default="http://127.0.0.1:8000",
            show_envvar=True,
            show_default=True,
        ),
        file_options,
        file_argument,
        click.argument("protocol", metavar="DATASET/PROTOCOL"),
    ):
        command = option(command)
    return command


def upload(
    endpoint: str,
    *,
    protocol: str,
    file: Path,
    url: str,
    token: str | None,
    distance: bool,
    similarity: bool,
    **fields: str | bool | None,
) -> dict[str, Any]:
    """The scored submission. Raises Rejected with the server's problems."""
    import httpx
    from rich.console import Console
    from rich.progress import Progress

    slugs = re.fullmatch(r"([\w-]+)/([\w-]+)/?", protocol)
    if not slugs:
        raise click.UsageError("Name the protocol as DATASET/PROTOCOL, such as lfw/view2.")
    if not token or not (token := token.strip()).isalnum() or not token.isascii():
        raise click.UsageError(f"Set FACEBENCH_TOKEN to a token from {url.rstrip('/')}/account/.")
    fields["polarity"] = polarity(distance=distance, similarity=similarity)
    data = {name: value for name, value in fields.items() if value}
    # The same key on every try, so that a lost answer cannot make a second submission.
    key = {"Idempotency-Key": uuid.uuid4().hex}
    console = Console(stderr=True)
    with (
        httpx.Client(
            headers={"Authorization": f"Bearer {token}"}, timeout=httpx.Timeout(120, connect=10)
        ) as client,
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
    ):
        api = f"{url.rstrip('/')}/api/v1"
        bar = progress.add_task("Uploading", total=file.stat().st_size)

        def post() -> httpx.Response:
            with progress.open(file, "rb", task_id=bar) as stream:
                address = f"{api}/datasets/{slugs[1]}/protocols/{slugs[2]}/{endpoint}/"
                return client.post(address, data=data, files={"file": (file.name, stream)}, headers=key)

        # Asking first names a wrong address, token or size before a large file is sent.
        described = _ask(lambda: client.get(f"{api}/datasets/{slugs[1]}/protocols/{slugs[2]}/"), url, tries=1)
        if file.stat().st_size > described["upload_bytes"]:
            raise Rejected(
                Problem(f"The file is over this protocol's limit of {described['upload_bytes']:,} bytes.")
            )
        submission = _ask(post, url)
        progress.remove_task(bar)
        bar = progress.add_task("Waiting for the result", total=None)
        pause = 0.01
        address = f"{api}/submissions/{submission['id']}/"
        while submission["status"] in ("queued", "running"):
            time.sleep(pause)
            pause = min(pause * 1.2, 2)
            submission = _ask(lambda: client.get(address), address)
    if submission["status"] != "scored":
        raise Rejected(*(Problem(**problem) for problem in submission["problems"]))
    return submission


def _ask(request: Callable[[], "httpx.Response"], url: str, tries: int = TRIES) -> dict[str, Any]:
    import httpx

    for attempt in range(tries):
        time.sleep(2**attempt - 1)
        try:
            response = request()
        except (httpx.TransportError, httpx.InvalidURL) as error:
            message = f"No facebench server answers at {url} ({str(error) or type(error).__name__})."
            continue
        message = f"No facebench server answers at {url} (status {response.status_code})."
        if response.has_redirect_location:
            message = f"{url} redirects to {response.headers['Location']}. Set FACEBENCH_URL to that server."
        elif response.headers.get("Content-Type") == "application/json":
            answer: dict[str, Any] = response.json()
            if response.is_success:
                return answer
            message = answer.get("detail", message)
        if response.status_code not in UNAVAILABLE:
            break
    raise click.ClickException(message)
