"""The worker that runs when no broker is set."""

import os
import select
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from evaluation.jobs.evaluate import work
from evaluation.jobs.orphans import sweep_when_due
from evaluation.jobs.wakeup import pipe_of

SWEEP_SECONDS = 1


def run(queue: str) -> NoReturn:
    # So that a job that is stopped goes back to the queue.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with suppress(FileExistsError):
        os.mkfifo(pipe_of(queue), 0o600)
    # Open for writing too, or the pipe would read as ended whenever no one else has it open.
    pipe = os.open(pipe_of(queue), os.O_RDWR | os.O_NONBLOCK)
    while True:
        if work(queue):
            continue
        sweep_when_due(queue)
        if select.select([pipe], [], [], SWEEP_SECONDS)[0]:
            with suppress(BlockingIOError):
                os.read(pipe, 4096)
