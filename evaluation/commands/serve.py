import ipaddress
import os
import signal
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from http.client import HTTPConnection, HTTPException

import click

from evaluation.commands.worker import queue_upgrades, worker_roles


@click.command()
@click.option("--demo", is_flag=True, help="Serve synthetic data from a temporary home.")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--processes", type=click.IntRange(1), default=2, show_default=True, help="Web processes.")
@click.option(
    "--worker/--no-worker", default=True, help="Leave it out where `facebench worker` runs elsewhere."
)
def command(demo: bool, host: str, port: int, processes: int, worker: bool) -> None:
    """Migrate, then run the web server and its workers until Ctrl-C.

    \b
    Example:
      facebench serve --demo
    """
    from benchmark.config.startup import start_and_migrate
    from evaluation.jobs.supervisor import supervise

    host, port = _free_address(host, port)
    address = ipaddress.ip_address(host)
    shown = f"[{host}]" if address.version == 6 else host
    public_url = os.environ.get("FACEBENCH_PUBLIC_URL")
    if not public_url:
        # Whoever listens on a network means to be reached there, under whichever name the machine has.
        os.environ.setdefault("FACEBENCH_ALLOWED_HOSTS", shown if address.is_loopback else "*")
    with _demo_home() if demo else nullcontext():
        start_and_migrate()
        from django.conf import settings
        from django.db import connection

        if settings.MAIL and "*" in settings.ALLOWED_HOSTS:
            raise click.ClickException(
                "Set FACEBENCH_PUBLIC_URL, or a visitor could choose where mails link to."
            )
        queue_upgrades()
        details = f"Home: {settings.HOME}"
        if demo:
            from evaluation.demo.load import load_demo

            click.echo("Making the demo's synthetic datasets and entries...")
            details = load_demo(settings.HOME / "samples")
            connection.close()

        def announce() -> bool:
            if ready := _is_ready("localhost" if address.is_unspecified else host, port):
                click.echo(f"facebench is at {public_url or f'http://{shown}:{port}/'}\n{details}")
            return ready

        supervise([["web", host, str(port), str(processes)], *(worker_roles() if worker else [])], announce)


def _free_address(host: str, port: int) -> tuple[str, int]:
    """Granian would share a port with another of its kind, and split the visitors between two homes."""
    try:
        with socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ) as probe:
            return probe.getsockname()[0], probe.getsockname()[1]
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise click.ClickException(
            f"Cannot listen on {host}:{port}. {cause}. Choose another --host or --port."
        ) from None


@contextmanager
def _demo_home() -> Iterator[None]:
    """The demo drops every setting that could point at real data."""
    for name in ("DATABASE_URL", "BROKER_URL", "STORAGE_URL", "EMAIL_URL", "SECRET_KEY"):
        os.environ.pop(f"FACEBENCH_{name}", None)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="facebench-demo-") as folder:
        os.environ.update(FACEBENCH_HOME=folder, FACEBENCH_DEMO="1")
        yield


def _is_ready(host: str, port: int) -> bool:
    connection = HTTPConnection(host, port, timeout=1)
    try:
        connection.request("GET", "/healthz", headers={"Host": "localhost"})
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
