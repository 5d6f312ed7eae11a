"""Long work, with a progress bar."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import click

T = TypeVar("T")


def tracked(steps: Iterable[T], count: int, label: str) -> Iterator[T]:
    """Shows a bar while the steps are taken, if a person is watching."""
    hidden = not sys.stderr.isatty()
    with click.progressbar(steps, count, label, hidden=hidden, show_pos=True, file=sys.stderr) as bar:
        yield from bar


def on_all_cores(work: Callable[..., None], jobs: Sequence[tuple[Any, ...]], label: str) -> None:
    """Calls `work` with each job's arguments. In processes, as some of Pillow's codecs hold the GIL."""
    from joblib import Parallel, delayed

    done = Parallel(n_jobs=-1, return_as="generator_unordered")(delayed(work)(*job) for job in jobs)
    for _ in tracked(done, len(jobs), label):
        pass
