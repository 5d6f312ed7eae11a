"""The Celery app, used when FACEBENCH_BROKER_URL is set."""

import socket

from celery import Celery, signals
from django.conf import settings

WORK = "facebench.work"
SWEEP_SECONDS = 5

app = Celery("facebench", include=["evaluation.jobs.tasks"])
app.conf.update(
    broker_url=settings.BROKER_URL,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    broker_transport_options={
        # Otherwise an acknowledgement is a write to Redis, and one that fails keeps the worker's only
        # slot for good. All that it buys is a redelivery after an hour; the sweeper is sooner.
        "ack_emulation": False,
        "socket_connect_timeout": 2,
        "socket_timeout": 10,
        # No timeout covers an idle worker's wait, so only this notices a machine that vanished.
        "socket_keepalive": True,
        "socket_keepalive_options": {
            getattr(socket, name): 5 for name in ("TCP_KEEPIDLE", "TCP_KEEPINTVL") if hasattr(socket, name)
        },
    },
    task_acks_late=True,
    task_reject_on_worker_lost=True,
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    # One process to a worker, which the supervisor restarts: polars can hang in a forked child.
    worker_pool="solo",
    # A solo worker notices the loss only between jobs; saying so stops Celery's warning.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_concurrency=1,
    # The sweeper: a message names no job, so one more finds any row whose message or worker was lost.
    # It never expires: that would compare beat's clock with a worker's, and a stale one costs one query.
    beat_schedule={
        queue: {
            "task": WORK,
            "args": [queue],
            "schedule": SWEEP_SECONDS,
            "options": {"queue": queue},
        }
        for queue in settings.QUEUES
    },
    beat_scheduler="celery.beat:Scheduler",
)
# With a receiver here, Celery leaves logging as Django set it.
signals.setup_logging.connect(lambda **_: None, weak=False)
