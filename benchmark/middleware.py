"""Refuses oversized requests before they are read, and turns refusals and outages into answers."""

from http import HTTPStatus
from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from benchmark.errors.answers import answer
from benchmark.errors.refusals import as_refusal, is_api, require_body_size
from benchmark.requests import arrivals
from benchmark.requests.confirmation import Unconfirmed

# From the script that sends a file. A redirect would be followed unseen, so it gets only the address.
SCRIPTED = "X-Facebench-Upload"
SIGNED_OUT = "You are signed out, so nothing was uploaded. Sign in, then send the file again."


class RefusalMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        """Runs before the CSRF check, which reads a form's whole body. The API's uploads check themselves."""
        try:
            may_hold_file = is_api(request) or hasattr(view, "file_limit")
            if request.method == "POST" and may_hold_file and "dataset" in kwargs:
                arrivals.begin(request, kwargs["dataset"])
            if request.method != "POST":
                require_body_size(request, 0)
            elif hasattr(view, "file_limit") and not request.user.is_authenticated:
                messages.warning(request, SIGNED_OUT)
                return redirect_to_login(request.get_full_path())
            elif not is_api(request):
                limit = view.file_limit(request, **kwargs) if hasattr(view, "file_limit") else 0
                require_body_size(request, limit)
                # Reads the body here, where a full disk can still be answered.
                request.POST  # noqa: B018
        except Exception as error:
            if response := self.process_exception(request, error):
                return response
            raise
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        arrivals.end(request)
        if request.method == "POST" and "Location" in response and not response.content:
            # After an answer with no body, the web server hangs up on a client that is still sending.
            response.content, response["Content-Length"] = b"\n", "1"
        if SCRIPTED in request.headers and response.status_code == HTTPStatus.FOUND:
            response.status_code = HTTPStatus.OK
        return response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, Unconfirmed):
            return exception.page(request)
        refusal = as_refusal(exception)
        return answer(request, refusal) if refusal else None
