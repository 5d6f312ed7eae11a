"""The state of an unfinished run, kept so that the same command goes on from it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from facebench.tables.problems import Problem, Rejected

SUFFIX = ".checkpoint"


class Checkpoint:
    """One file, named by a digest of all that its content depends on. With no folder it keeps nothing."""

    def __init__(self, folder: Path | None, digest: str) -> None:
        self.path = folder / f"{digest}{SUFFIX}" if folder else None

    def load(self) -> dict[str, Any] | None:
        import torch

        if not (self.path and self.path.is_file()):
            return None
        try:
            return dict(torch.load(self.path, "cpu", weights_only=True))
        except Exception as error:
            cause = "This checkpoint is damaged. Delete it, and its fold will start again."
            raise Rejected(Problem(cause, file=str(self.path))) from error

    def save(self, state: dict[str, Any]) -> None:
        import torch

        if not self.path:
            return
        temporary = self.path.with_suffix(f".part{SUFFIX}")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            torch.save(state, temporary)
            temporary.replace(self.path)
        # torch reports a full disk as a RuntimeError.
        except (OSError, RuntimeError) as error:
            raise Rejected(Problem(f"The file cannot be written: {error}", file=str(self.path))) from error


def remove_checkpoints(folder: Path) -> None:
    """Leaves any other file, and then the folder too."""
    for path in folder.glob(f"*{SUFFIX}"):
        path.unlink()
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C or SIGTERM only sets the event, so that a step can end whole. A second one acts at once."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.getsignal(number) for number in numbers}

    def restore() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def request(*_: object) -> None:
        stop.set()
        restore()

    for number, handler in handlers.items():
        if handler != signal.SIG_IGN:
            signal.signal(number, request)
    try:
        yield stop
    finally:
        restore()
    if stop.is_set():
        raise KeyboardInterrupt
