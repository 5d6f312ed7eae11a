"""Keeps a running job's lease alive, and ends the process when the job passes its time or memory cap."""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import psutil
from django.conf import settings
from django.db import Error, connection

from evaluation.jobs.queue import LEASE, release, renew
from evaluation.jobs.reading_slot import own_memory
from evaluation.models import Job

logger = logging.getLogger(__name__)
RENEW_SECONDS = LEASE.total_seconds() / 4
LOOK_SECONDS = 0.05
ALARM_GRACE_SECONDS = 10
running: ContextVar[Job] = ContextVar("running")


@contextmanager
def watched(job: Job) -> Iterator[None]:
    done, earlier = threading.Event(), running.set(job)
    watcher = threading.Thread(target=_watch, args=(job, done), daemon=True)
    watcher.start()
    # Native code that keeps the interpreter's lock stops the watcher too, but not the kernel's alarm.
    signal.alarm(settings.JOB_SECONDS + ALARM_GRACE_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
        running.reset(earlier)
        done.set()
        watcher.join()


def _passed_cap(seconds: float) -> str | None:
    if seconds > settings.JOB_SECONDS:
        return "FACEBENCH_JOB_SECONDS"
    return "FACEBENCH_JOB_MEGABYTES" if own_memory(psutil.Process()) > settings.JOB_MEGABYTES << 20 else None


def _watch(job: Job, done: threading.Event) -> None:
    started = renewed = time.monotonic()
    while not done.wait(LOOK_SECONDS):
        now = time.monotonic()
        if cap := _passed_cap(now - started):
            logger.error("%s passed %s. Ending this worker.", job, cap)
            with suppress(Error):
                release(job)
            # Nothing gentler stops native code.
            os._exit(1)
        if now - renewed > RENEW_SECONDS:
            renewed = now
            with suppress(Error):
                renew(job)
            connection.close()
