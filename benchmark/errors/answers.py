"""How a refusal reaches its user: as JSON, on the page that they came from, or on a page of its own."""

from http import HTTPStatus

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.template.loader import render_to_string
from django.utils.http import url_has_allowed_host_and_scheme

from benchmark.errors.refusals import NOT_FOUND, Refused, is_api

# The field in which a form names the page to go back to, where its own page answered a POST.
BACK = "back_to_page"


class SentBack(HttpResponseRedirect):
    """A redirect that stands for a refusal."""

    status_code = HTTPStatus.SEE_OTHER


def opens_page(request: HttpRequest) -> bool:
    """Whether a browser will show the answer as a page. Scripts, images and API clients ask otherwise."""
    return "application/xhtml+xml" in request.headers.get("Accept", "")


def answer(request: HttpRequest, refusal: Refused) -> HttpResponse:
    if is_api(request) and not opens_page(request):
        return JsonResponse({"detail": str(refusal)}, status=refusal.status, headers=refusal.headers)
    # In an outage the earlier page would fail too, and from this one a reload sends the form again.
    is_outage = refusal.status == HTTPStatus.SERVICE_UNAVAILABLE
    if not is_outage and (origin := _origin(request)):
        messages.error(request, str(refusal))
        return SentBack(origin)
    return _page(None if is_outage else request, refusal)


def _page(request: HttpRequest | None, refusal: Refused) -> HttpResponse:
    """With a request, the page looks its user up in the database."""
    context: dict[str, object] = {
        "title": HTTPStatus(refusal.status).phrase.capitalize(),
        "message": str(refusal),
    }
    if request:
        context["messages"] = [each for each in messages.get_messages(request) if str(each) != str(refusal)]
    page = render_to_string("refusal.html", context, request)
    return HttpResponse(page, status=refusal.status, headers=refusal.headers)


def _origin(request: HttpRequest) -> str | None:
    """The page of this site on which the user pressed the button or followed the link."""
    origin = request.headers.get("Referer", "")
    if request.method == "POST":
        # A body that is too long is never read.
        origin = origin and getattr(request, "_post", {}).get(BACK, origin)
    elif not opens_page(request) or messages.get_messages(request):
        # A message that is still unread means that the earlier page only led here again.
        return None
    return origin if url_has_allowed_host_and_scheme(origin, {request.get_host()}) else None


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.method == "POST" and not is_api(request):
        message = "That is no longer there, or it is not yours to change. Nothing was done."
        return answer(request, Refused(message, status=HTTPStatus.NOT_FOUND))
    refusal = Refused(NOT_FOUND, status=HTTPStatus.NOT_FOUND)
    is_program = is_api(request) and not opens_page(request)
    return answer(request, refusal) if is_program else _page(request, refusal)


def expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    """For a form that failed the CSRF check."""
    if settings.CSRF_COOKIE_NAME not in request.COOKIES:
        return _page(request, Refused("This site needs its cookies. Go back, reload the page and try again."))
    return answer(request, Refused("The form had expired, so nothing was done. Fill it in again."))


def too_many(request: HttpRequest) -> HttpResponse:
    message = "There have been too many attempts. Wait a few minutes, then try again."
    return answer(request, Refused(message, status=HTTPStatus.TOO_MANY_REQUESTS))
