"""How a request waits for something that another process does."""

import time
from collections.abc import Callable, Mapping
from threading import Semaphore

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from benchmark.config.connection_pool import SENDERS, THREADS, PooledRequest

# The key in `request.META` of a function to call in place of sleeping, for a site with no worker process.
SLEEP = "facebench.sleep"
# A page waits so long for its work before it shows progress instead.
PAGE_SECONDS = 2
LONGEST_PAUSE = 0.25
# Some threads stay free for requests that neither send nor wait.
_waiters = Semaphore(THREADS - SENDERS - 8)


def pause(request: HttpRequest, seconds: float) -> None:
    """Without a database connection, or a few who wait would keep all other requests waiting."""
    pooled = request.META.get("wsgi.input")
    if isinstance(pooled, PooledRequest):
        pooled.release()
    request.META.get(SLEEP, time.sleep)(seconds)
    if isinstance(pooled, PooledRequest):
        pooled.acquire()


def wait_until(request: HttpRequest, ready: Callable[[], object], seconds: float) -> bool:
    """For a GET. False once the time is up, and at once while too many requests wait."""
    if ready():
        return True
    if not _waiters.acquire(blocking=False):
        return False
    started = time.monotonic()
    try:
        while (waited := time.monotonic() - started) < seconds:
            pause(request, min(0.005 + waited / 10, LONGEST_PAUSE))
            if ready():
                return True
    finally:
        _waiters.release()
    return False


def until_ready(
    request: HttpRequest, ready: Callable[[], object], progress: Callable[[], Mapping[str, object]]
) -> HttpResponse | None:
    """None when the page can be shown. Until then, one that shows `progress` and asks again by itself."""
    polling = "HX-Request" in request.headers
    if wait_until(request, ready, 0 if polling else PAGE_SECONDS):
        return HttpResponseClientRefresh() if polling else None
    return render(request, "progress.html", progress(), status=202)
