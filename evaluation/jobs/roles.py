"""The processes that the supervisor starts: `web HOST PORT N`, `worker QUEUE` and `beat`."""

import os
import resource
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pkgutil import resolve_name

from benchmark.config.startup import start
from benchmark.storage.files import warm_up

OPEN_FILES = 8192


def web(host: str, port: str, processes: str) -> None:
    from granian.constants import Interfaces
    from granian.log import LogLevels
    from granian.server import Server

    from benchmark.config.connection_pool import THREADS

    # An upload holds a socket and a temporary file, and many systems start at 1,024 or fewer.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, OPEN_FILES), hard))
    server = Server(
        "benchmark.config.wsgi:application",
        address=host,
        port=int(port),
        interface=Interfaces.WSGI,
        workers=int(processes),
        blocking_threads=THREADS,
        respawn_failed_workers=True,
        workers_kill_timeout=3,
        log_level=LogLevels.error,
    )
    # Granian's own loader would put the working folder on the path, where a user's `evaluation` may lie.
    server.serve(target_loader=resolve_name)


def worker(queue: str, *overrun: str) -> None:
    """`overrun` is the job and attempt whose file ended the worker before this one."""
    start()
    from django.conf import settings

    from evaluation.jobs.reading import hand_back_overrun

    if overrun:
        hand_back_overrun(queue, *map(int, overrun))
    warm_up()
    if queue == "small":
        # Scoring loads it late, for the command line's sake; here no first upload should wait for it.
        import_module("scipy.special")
    if not settings.BROKER_URL:
        from evaluation.jobs import builtin

        builtin.run(queue)
    from benchmark.config.celery import app

    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.start(["--quiet", "worker", f"--queues={queue}", f"--hostname={queue}@%h", *quiet])


def beat() -> None:
    start()
    from benchmark.config.celery import app

    app.start(["--quiet", "beat"])


def _end_with_the_supervisor() -> None:
    """Standard input is a pipe from the supervisor, so it closes however the supervisor ends."""
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_supervisor, daemon=True).start()
    role, *arguments = sys.argv[1:]
    {"web": web, "worker": worker, "beat": beat}[role](*arguments)  # type: ignore[operator]
