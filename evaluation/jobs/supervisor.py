"""Runs the server's processes, restarts those that die, and leaves none behind."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from evaluation.jobs.reading_slot import DESCRIPTOR, Slot

logger = logging.getLogger(__name__)
GRACE_SECONDS = 5
RESTART_SECONDS = 1
# A parser fills about 50 MB in this time.
LOOK_SECONDS = 0.025


class Child:
    def __init__(self, role: Sequence[str]) -> None:
        self.role, self.slot = role, Slot()
        self.start()

    def start(self, *arguments: int) -> None:
        self.slot.clear()
        self.started = time.monotonic()
        # -P keeps the working folder off the path: a researcher's own `evaluation.py` may lie there.
        command = [sys.executable, "-P", "-m", "evaluation.jobs.roles", *self.role, *map(str, arguments)]
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            start_new_session=True,
            pass_fds=[self.slot.descriptor],
            env=os.environ | {DESCRIPTOR: str(self.slot.descriptor)},
        )

    def revive(self) -> None:
        returncode = self.process.poll()
        if reading := self.slot.overrun(self.process.pid, returncode):
            self.kill()
            logger.warning("A file passed the cap on reading. Starting `%s` again.", " ".join(self.role))
            self.start(reading.job, reading.attempt)
        elif returncode is not None and time.monotonic() > self.started + RESTART_SECONDS:
            logger.warning(
                "`%s` ended with %s. Starting it again.", " ".join(self.role), self.process.returncode
            )
            self.kill()
            self.start()

    def send(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def kill(self) -> None:
        """Ends the process and all that it started."""
        self.send(signal.SIGKILL)
        self.process.communicate()


def supervise(roles: Sequence[Sequence[str]], announce: Callable[[], bool] = lambda: True) -> None:
    """Returns on Ctrl-C or SIGTERM. `announce` is called until it says that it is done."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    children = [Child(role) for role in roles]
    announced = False
    try:
        while not stopping.is_set():
            time.sleep(LOOK_SECONDS)
            announced = announced or announce()
            for child in children:
                child.revive()
    finally:
        for child in children:
            child.send(signal.SIGTERM)
        deadline = time.monotonic() + GRACE_SECONDS
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(max(deadline - time.monotonic(), 0))
            child.kill()
