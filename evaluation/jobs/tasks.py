"""The Celery worker's one task."""

from benchmark.config.celery import WORK, app
from evaluation.jobs.bell import ring
from evaluation.jobs.evaluate import work
from evaluation.jobs.queue import waiting


@app.task(name=WORK)  # type: ignore[untyped-decorator]
def work_once(queue: str) -> None:
    # Passing the message on drains a backlog whose own messages were lost.
    if work(queue) and waiting(queue).exists():
        ring(queue)
