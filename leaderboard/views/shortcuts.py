"""What the pages, plots and exports of results share."""

from uuid import UUID

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from evaluation.models import Submission
from evaluation.results.disclosure import Disclosure, Report, disclose
from facebench.exports.context import Context


def stamp() -> str:
    return "Synthetic data" if settings.DEMO else ""


def find_submission(request: HttpRequest, id: UUID) -> tuple[Submission, Disclosure, Report | None]:
    submission = get_object_or_404(Submission.objects.visible_to(request.user), id=id)
    disclosure = disclose(submission.protocol, request.GET.get("split"))
    return submission, disclosure, disclosure.report_of(submission, request.user)


def find_report(request: HttpRequest, id: UUID) -> tuple[Submission, Disclosure, Report]:
    submission, disclosure, report = find_submission(request, id)
    if report is None:
        raise Http404
    return submission, disclosure, report


def split_query(request: HttpRequest, disclosure: Disclosure) -> str:
    """What a link needs to stay on the split that was asked for."""
    return f"?split={disclosure.split}" if request.GET.get("split") else ""


def context_of(disclosure: Disclosure) -> Context:
    protocol = disclosure.protocol
    return Context(
        dataset=protocol.dataset.title,
        protocol=protocol.title + (f" ({disclosure.split} split)" if disclosure.truth.sealed else ""),
        primary=disclosure.primary.key,
        bibtex=protocol.dataset.bibtex,
        own=protocol.own,
        decimals=disclosure.decimals,
        truth_digest=disclosure.truth_digest,
        stamp=stamp(),
    )


def download(content: bytes | str, media_type: str, name: str, *, attach: bool = True) -> HttpResponse:
    return HttpResponse(
        content, media_type, headers={"Content-Disposition": content_disposition_header(attach, name)}
    )
