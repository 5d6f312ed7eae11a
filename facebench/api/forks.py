"""polars' threads do not survive a fork, and a forked child that needs them waits for ever."""

import os

_first_user: int | None = None


def require_own_threads() -> None:
    """Call it before any work with polars."""
    global _first_user
    _first_user = _first_user or os.getpid()
    if _first_user != os.getpid():
        raise RuntimeError(
            "facebench cannot load or score in a fork of a process that has used it. Return the answers to "
            'the parent, or start workers with multiprocessing.get_context("spawn").'
        )
