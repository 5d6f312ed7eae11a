"""How the supervisor holds a worker to the cap on reading a file.

The worker cannot do that itself: a parser may keep the interpreter's lock, start a child or abort.
So it writes what it is reading into a small file that both have open, and the supervisor measures.
"""

import os
import signal
import struct
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

# The environment variable that gives a worker the file's descriptor.
DESCRIPTOR = "READING_SLOT_DESCRIPTOR"
LAYOUT = struct.Struct("qqq")
# Finding a process's children reads the whole process table.
CHILDREN_SECONDS = 0.2


class Reading(NamedTuple):
    job: int
    attempt: int
    # The most bytes that the worker and its children may hold.
    ceiling: int


NOTHING = Reading(0, 0, 0)


def own_memory(process: psutil.Process) -> int:
    """Resident bytes, without mapped files where the system tells them apart."""
    memory = process.memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))


def announce(reading: Reading) -> None:
    """The worker's side. Without a supervisor there is nobody to tell."""
    if descriptor := os.environ.get(DESCRIPTOR):
        os.pwrite(int(descriptor), LAYOUT.pack(*reading), 0)


class Slot:
    """The supervisor's side, for one process after another."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as the supervisor
        self.descriptor = self.file.fileno()
        self.clear()

    def clear(self) -> None:
        os.pwrite(self.descriptor, LAYOUT.pack(*NOTHING), 0)
        self.children: list[psutil.Process] = []
        self.looked = 0.0

    def _read(self) -> Reading:
        return Reading(*LAYOUT.unpack(os.pread(self.descriptor, LAYOUT.size, 0)))

    def overrun(self, pid: int, returncode: int | None) -> Reading | None:
        """What the worker is reading, if that has passed its cap."""
        reading = self._read()
        if reading == NOTHING:
            return None
        if returncode is not None:
            # Rust aborts when it is refused memory.
            return reading if returncode == -signal.SIGABRT else None
        # Read again, since the memory may have been measured after the reading had ended.
        return reading if self._memory(pid) > reading.ceiling and self._read() == reading else None

    def _memory(self, pid: int) -> int:
        total = 0
        with suppress(psutil.Error):
            worker = psutil.Process(pid)
            total = own_memory(worker)
            if time.monotonic() > self.looked + CHILDREN_SECONDS:
                self.looked = time.monotonic()
                # Between its fork and its exec, a child shows all of its parent's memory.
                self.children = [
                    child for child in worker.children(recursive=True) if child.cmdline() != worker.cmdline()
                ]
        for child in self.children:
            with suppress(psutil.Error):
                total += own_memory(child)
        return total
