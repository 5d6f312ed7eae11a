"""Makes every form idempotent: one that is sent again gets the first answer, and its view does not run.

Django masks the CSRF token anew on each page, so the token with the address, the fields and the files is an
idempotency key that no template has to add. An answer may hold a password or a session's cookie. It is
stored encrypted under that key, and the key is not stored.
"""

import base64
import hashlib
import json
import logging
import time
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.contrib import messages
from django.contrib.messages.storage.cookie import CookieStorage
from django.db import DatabaseError, connection, transaction
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.crypto import salted_hmac

from benchmark.accounts.models import SentForm
from benchmark.errors.answers import SentBack, answer
from benchmark.errors.refusals import Refused, as_refusal, is_api
from benchmark.requests.waiting import pause

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

logger = logging.getLogger(__name__)
WAIT_SECONDS = 60
# A repeat within this time of the answer is a double click, and needs no explaining.
DOUBLE_CLICK = timedelta(seconds=5)
SENT_ALREADY = "This form had been sent already, so nothing was done again."
UNANSWERED = (
    "This form was sent already, and is not done yet. Reload this page to get its answer. If none comes, the "
    "server was stopped: see whether the form had its effect, and if not, open it again."
)


def _key(request: HttpRequest) -> bytes:
    files = []
    for field, uploads in request.FILES.lists():
        for file in uploads:
            digest = hashlib.sha256()
            for chunk in file.chunks(1 << 20):
                digest.update(chunk)
            file.seek(0)
            files.append((field, file.name, digest.hexdigest()))
    sent = json.dumps([request.get_full_path(), list(request.POST.lists()), files])
    return salted_hmac(__name__, sent, algorithm="sha256").digest()


def _browser(cookies: dict[str, str]) -> list[str]:
    return [cookies.get(name, "") for name in (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)]


class Sending:
    """One POST of a form."""

    def __init__(self, request: HttpRequest) -> None:
        self.request, self.key = request, _key(request)
        self.digest = hashlib.sha256(self.key).hexdigest()
        self.row = SentForm.objects.filter(digest=self.digest)
        self.is_first = self.wrote = False

    def claim(self) -> HttpResponse | None:
        """None if this request is to run the view. Otherwise the first one's answer, once there is one."""
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            sent = self.row.first()
            if not sent:
                with transaction.atomic():
                    # Outside a browser's session no answer is given again, so none is kept for longer.
                    oldest = timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)
                    SentForm.objects.filter(saved_at__lt=oldest).delete()
                    sent, self.is_first = SentForm.objects.get_or_create(digest=self.digest)
            if self.is_first:
                return None
            if sent.answer:
                return self._replay(sent)
            if time.monotonic() > deadline:
                raise Refused(UNANSWERED, status=HTTPStatus.CONFLICT)
            pause(self.request, 0.1)

    def note_writes(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        self.wrote |= sql.startswith(("INSERT", "UPDATE", "DELETE"))
        return execute(sql, *rest)

    def finish(self, response: HttpResponse) -> None:
        """A form that was turned down, or that changed nothing, may be tried again."""
        # allauth shows a form's errors with status 200.
        form = (getattr(response, "context_data", None) or {}).get("form")
        refused = response.status_code >= HTTPStatus.BAD_REQUEST or isinstance(response, SentBack)
        if refused or (form and form.errors) or not self.wrote or response.streaming:
            self.row.delete()
            return
        cookies = self.request.COOKIES | {name: cookie.value for name, cookie in response.cookies.items()}
        record = {
            "browsers": [_browser(self.request.COOKIES), _browser(cookies)],
            "status": response.status_code,
            "headers": dict(response.headers),
            "cookies": {name: cookie.OutputString() for name, cookie in response.cookies.items()},
            "content": response.content.decode("latin-1"),
        }
        encrypted = self._cipher().encrypt(zlib.compress(json.dumps(record).encode()))
        self.row.update(answer=encrypted.decode(), saved_at=timezone.now())

    def _replay(self, sent: SentForm) -> HttpResponse:
        record = json.loads(zlib.decompress(self._cipher().decrypt(sent.answer)))
        # After signing out, the Back button must not bring a secret back.
        if _browser(self.request.COOKIES) not in record["browsers"]:
            raise Refused(f"{SENT_ALREADY} To repeat it, open its page again.", status=HTTPStatus.CONFLICT)
        content, cookies = record["content"].encode("latin-1"), record["cookies"]
        response = HttpResponse(content, status=record["status"], headers=record["headers"])
        if "Location" in response and timezone.now() - sent.saved_at > DOUBLE_CLICK:
            cookies.pop(CookieStorage.cookie_name, None)
            messages.info(self.request, SENT_ALREADY)
        for cookie in cookies.values():
            response.cookies.load(cookie)
        return response

    def _cipher(self) -> "Fernet":
        from cryptography.fernet import Fernet

        return Fernet(base64.urlsafe_b64encode(self.key))


class ReplayMiddleware:
    """Stands outside the session's and the CSRF middleware, so that an answer is kept with its cookies."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponse:
        request.first_sending = None
        with ExitStack() as request.while_answering:
            response = self.get_response(request)
        if request.first_sending:
            try:
                request.first_sending.finish(response)
            except DatabaseError as error:
                # The user still gets this answer, and the claim keeps a repeat from running.
                logger.warning("A form's answer could not be kept (%s).", type(error).__name__)
        return response

    def process_view(self, request: Any, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        if request.method != "POST" or is_api(request):
            return None
        # A script may send the cookie's bare token, which does not tell one page from another.
        if len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
            return None
        try:
            sending = Sending(request)
            if earlier := sending.claim():
                return earlier
        except Exception as error:
            if refusal := as_refusal(error):
                return answer(request, refusal)
            raise
        request.first_sending = sending
        request.while_answering.enter_context(connection.execute_wrapper(sending.note_writes))
        return None
