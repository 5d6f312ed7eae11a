"""Tells workers that a job waits. A lost signal only delays it, since workers also poll."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

logger = logging.getLogger(__name__)
# A broker that hangs costs one upload its timeout, not every upload.
QUIET_SECONDS = 5
_quiet_until = 0.0


def pipe_of(queue: str) -> Path:
    return settings.HOME / f"wakeup-{queue}"


def wake_workers(queue: str) -> None:
    if settings.BROKER_URL:
        _wake_celery(queue)
        return
    # No pipe, no reader or a full pipe: the worker is down or has plenty to wake it.
    with suppress(OSError), os.fdopen(os.open(pipe_of(queue), os.O_WRONLY | os.O_NONBLOCK), "wb", 0) as pipe:
        pipe.write(b".")


def _wake_celery(queue: str) -> None:
    from benchmark.config.celery import WORK, app

    global _quiet_until
    if time.monotonic() < _quiet_until:
        return
    try:
        with app.connection_for_write(
            transport_options={"max_retries": 0, "socket_timeout": 2}
        ) as connection:
            app.send_task(WORK, [queue], queue=queue, connection=connection, retry=False)
    except Exception as error:
        _quiet_until = time.monotonic() + QUIET_SECONDS
        logger.warning("The broker is down (%s). The job waits in the database.", type(error).__name__)
