"""A pool of database connections. A request gives its connection back while its client is sending.

So hundreds of slow uploads hold up no reader, and a web process never has more than `CONNECTIONS`.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from queue import LifoQueue
from threading import Semaphore
from typing import Any

from django.core.handlers.wsgi import WSGIHandler
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils import timezone

# The key in `request.META` of the time when the request's headers came.
STARTED = "facebench.started"
CONNECTIONS = 16
# Each request has a thread. Those whose client is sending never get all of them.
THREADS = 256
SENDERS = 200
BUSY = b'{"detail": "Too many uploads are under way. Try again in a moment."}'
LINGER_SECONDS = 30


class PooledRequest:
    """One request. It stands in for `wsgi.input`, to see when the request waits for its client."""

    def __init__(self, environ: dict[str, Any], free: "LifoQueue[BaseDatabaseWrapper]") -> None:
        self.free, self.stream = free, environ["wsgi.input"]
        length = environ.get("CONTENT_LENGTH", "")
        self.unread = int(length) if length.isdecimal() else 0
        # Such a client sends its body only if the server starts to read it.
        self.sending = "HTTP_EXPECT" not in environ
        self.connection: BaseDatabaseWrapper | None = None

    def acquire(self) -> None:
        connections[DEFAULT_DB_ALIAS] = self.connection = self.free.get()
        self.connection.close_if_unusable_or_obsolete()

    def release(self) -> None:
        if self.connection:
            del connections[DEFAULT_DB_ALIAS]
            self.free.put(self.connection)
            self.connection = None
        else:
            # Django opens one of its own for a request that stopped half way through its body.
            connections.close_all()

    def read(self, size: int) -> bytes:
        return self._wait_for(self.stream.read, size)

    def readline(self, size: int) -> bytes:
        return self._wait_for(self.stream.readline, size)

    def _wait_for(self, read: Callable[[int], bytes], size: int) -> bytes:
        if self.connection and not self.connection.in_atomic_block:
            self.release()
        self.sending = True
        data = read(size)
        self.unread = self.unread - len(data) if data else 0
        if not self.unread and not self.connection:
            self.acquire()
        return data


class PoolingHandler:
    def __init__(self, handler: WSGIHandler) -> None:
        self.handler, self.senders = handler, Semaphore(SENDERS)
        self.free: LifoQueue[BaseDatabaseWrapper] = LifoQueue()
        for _ in range(CONNECTIONS):
            connection = connections.create_connection(DEFAULT_DB_ALIAS)
            connection.inc_thread_sharing()
            self.free.put(connection)

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        environ[STARTED] = timezone.now()
        environ["wsgi.input"] = request = PooledRequest(environ, self.free)
        has_body = request.unread > 0
        if has_body and not self.senders.acquire(blocking=False):
            start_response(
                "503 Service Unavailable", [("Content-Type", "application/json"), ("Retry-After", "5")]
            )
            return [BUSY]
        try:
            request.acquire()
            response = self.handler(environ, start_response)
        finally:
            request.release()
            if has_body:
                self.senders.release()
        return self._lingering(response, request) if request.unread and request.sending else response

    def _lingering(self, response: Any, request: PooledRequest) -> Iterator[bytes]:
        """Answers, then drops the rest of the body. Closing on a client that is sending loses the answer."""
        with closing(response):
            yield from response
        deadline = time.monotonic() + LINGER_SECONDS
        if self.senders.acquire(blocking=False):
            try:
                while time.monotonic() < deadline and request.stream.read(1 << 16):
                    pass
            finally:
                self.senders.release()
