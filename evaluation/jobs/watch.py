"""Keeps a running job's lease alive, and ends the process when the job passes its time or memory cap."""

import logging
import os
import resource
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection

from evaluation.jobs.queue import LEASE, release, renew
from evaluation.models import Job

logger = logging.getLogger(__name__)
RENEW_SECONDS = LEASE.total_seconds() / 4
LOOK_SECONDS = 0.1


@contextmanager
def watched(job: Job) -> Iterator[None]:
    done = threading.Event()
    watcher = threading.Thread(target=_watch, args=(job, done), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _watch(job: Job, done: threading.Event) -> None:
    started = renewed = time.monotonic()
    while not done.wait(LOOK_SECONDS):
        now = time.monotonic()
        if now - started > settings.JOB_SECONDS or _peak_megabytes() > settings.JOB_MEGABYTES:
            logger.error(
                "Submission %s passed its time or memory cap. Ending this worker.", job.submission_id
            )
            with suppress(Error):
                release(job)
            # Nothing gentler stops native code.
            os._exit(1)
        if now - renewed > RENEW_SECONDS:
            renewed = now
            with suppress(Error):
                renew(job)
            connection.close()
