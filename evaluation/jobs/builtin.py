"""The worker that runs when no broker is set."""

import os
import select
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from evaluation.jobs.bell import pipe_of
from evaluation.jobs.evaluate import work

SWEEP_SECONDS = 1


def run(queue: str) -> NoReturn:
    # So that a job that is stopped goes back to the queue.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with suppress(FileExistsError):
        os.mkfifo(pipe_of(queue), 0o600)
    # Open for writing too, or the pipe would read as ended whenever no one rings.
    bell = os.open(pipe_of(queue), os.O_RDWR | os.O_NONBLOCK)
    while True:
        if not work(queue) and select.select([bell], [], [], SWEEP_SECONDS)[0]:
            with suppress(BlockingIOError):
                os.read(bell, 4096)
