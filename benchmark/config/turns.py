"""Requests take turns on a few database connections, and give theirs up while their client is sending.

So hundreds of slow uploads hold up no reader, and a web process never has more than `TURNS` connections.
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

TURNS = 16
# Each request has a thread. Those whose client is sending never get all of them.
THREADS = 256
SENDERS = 200
BUSY = b'{"detail": "Too many uploads are under way. Try again in a moment."}'
LINGER_SECONDS = 30


class Visit:
    """One request. It stands in for `wsgi.input`, to see when the request waits for its client."""

    def __init__(self, environ: dict[str, Any], free: "LifoQueue[BaseDatabaseWrapper]") -> None:
        self.free, self.stream = free, environ["wsgi.input"]
        length = environ.get("CONTENT_LENGTH", "")
        self.unread = int(length) if length.isdecimal() else 0
        # Such a client sends its body only if the server starts to read it.
        self.sending = "HTTP_EXPECT" not in environ
        self.turn: BaseDatabaseWrapper | None = None

    def take_turn(self) -> None:
        connections[DEFAULT_DB_ALIAS] = self.turn = self.free.get()
        self.turn.close_if_unusable_or_obsolete()

    def end_turn(self) -> None:
        if self.turn:
            del connections[DEFAULT_DB_ALIAS]
            self.free.put(self.turn)
            self.turn = None
        else:
            # Django opens one of its own for a request that stopped half way through its body.
            connections.close_all()

    def read(self, size: int) -> bytes:
        return self._wait_for(self.stream.read, size)

    def readline(self, size: int) -> bytes:
        return self._wait_for(self.stream.readline, size)

    def _wait_for(self, read: Callable[[int], bytes], size: int) -> bytes:
        if self.turn and not self.turn.in_atomic_block:
            self.end_turn()
        self.sending = True
        data = read(size)
        self.unread = self.unread - len(data) if data else 0
        if not self.unread and not self.turn:
            self.take_turn()
        return data


class TakingTurns:
    def __init__(self, handler: WSGIHandler) -> None:
        self.handler, self.senders = handler, Semaphore(SENDERS)
        self.free: LifoQueue[BaseDatabaseWrapper] = LifoQueue()
        for _ in range(TURNS):
            connection = connections.create_connection(DEFAULT_DB_ALIAS)
            connection.inc_thread_sharing()
            self.free.put(connection)

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        environ["wsgi.input"] = visit = Visit(environ, self.free)
        has_body = visit.unread > 0
        if has_body and not self.senders.acquire(blocking=False):
            start_response(
                "503 Service Unavailable", [("Content-Type", "application/json"), ("Retry-After", "5")]
            )
            return [BUSY]
        try:
            visit.take_turn()
            response = self.handler(environ, start_response)
        finally:
            visit.end_turn()
            if has_body:
                self.senders.release()
        return self._lingering(response, visit) if visit.unread and visit.sending else response

    def _lingering(self, response: Any, visit: Visit) -> Iterator[bytes]:
        """Answers, then drops the rest of the body. Closing on a client that is sending loses the answer."""
        with closing(response):
            yield from response
        deadline = time.monotonic() + LINGER_SECONDS
        if self.senders.acquire(blocking=False):
            try:
                while time.monotonic() < deadline and visit.stream.read(1 << 16):
                    pass
            finally:
                self.senders.release()
