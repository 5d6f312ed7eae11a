"""The Celery worker's one task."""

import signal
from typing import NoReturn

from celery.exceptions import WorkerShutdown
from celery.signals import worker_ready

from benchmark.config.celery import WORK, app
from evaluation.jobs.evaluate import work
from evaluation.jobs.orphans import sweep_when_due
from evaluation.jobs.queue import waiting
from evaluation.jobs.wakeup import wake_workers


@app.task(name=WORK)  # type: ignore[untyped-decorator]
def work_once(queue: str) -> None:
    if not work(queue):
        sweep_when_due(queue)
    elif waiting(queue).exists():
        # Passing the message on drains a backlog whose own messages were lost.
        wake_workers(queue)


def _stop(*_: object) -> NoReturn:
    raise WorkerShutdown(0)


@worker_ready.connect  # type: ignore[untyped-decorator]
def stop_at_once(**_: object) -> None:
    """Celery would wait for the job, be killed for it, and so cost the file an attempt."""
    signal.signal(signal.SIGTERM, _stop)
