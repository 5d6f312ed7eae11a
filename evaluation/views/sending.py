"""What the pages that take scores and embeddings share: starting from an earlier upload, and its file."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest

from benchmark.errors.refusals import over_limit
from benchmark.models import Dataset
from evaluation.forms import Sending
from evaluation.models import UNNAMED_CHECK, Submission
from evaluation.submissions.rules import sent_at
from evaluation.submissions.storage import drop_files, kept_file

T = TypeVar("T")


def earlier_upload(request: HttpRequest, dataset: Dataset) -> list[Submission]:
    """The submissions of the team's upload that `?like=` names, the one that holds its file first."""
    if request.user.is_authenticated:
        with suppress(ValueError, Submission.DoesNotExist):
            own = Submission.objects.owned_by(request.user).filter(protocol__dataset=dataset)
            found = own.get(id=UUID(request.GET.get("like", "")))
            return list(found.siblings()) if found.upload else [found]
    return []


def name_limit(form: Sending, limit: int) -> None:
    """So that the page's script can refuse a file before a byte of it is sent."""
    form.fields["file"].widget.attrs |= {"data-limit": limit, "data-over": over_limit(limit)}


def send(request: HttpRequest, form: Sending, take: Callable[[Submission, "UploadedFile[bytes]"], T]) -> T:
    """Hands a valid form's draft to `take`, with the chosen file or else with the one that was kept."""
    draft = form.instance
    draft.name, draft.created_at = draft.name or UNNAMED_CHECK, sent_at(request)
    if chosen := form.cleaned_data["file"]:
        return take(draft, chosen)
    assert form.kept
    with kept_file(form.kept) as file:
        taken = take(draft, file)
    # The new upload has its own copy, and an old page must not send the file a second time.
    drop_files(Submission.objects.filter(id=form.kept.id))
    return taken
