"""An organiser's downloads that the pages and the API both give."""

import io

from django.http import FileResponse, Http404

from benchmark.accounts.models import User
from benchmark.models import Dataset
from evaluation.challenges.exporting import challenge_file
from evaluation.truths.kits import open_kit


def kit_response(dataset: Dataset, actor: User) -> FileResponse:
    if not (file := open_kit(dataset)):
        raise Http404
    dataset.log(actor, "Downloaded the release kit")
    return FileResponse(file, as_attachment=True, filename=f"{dataset.slug}-kit.zip")


def challenge_response(dataset: Dataset) -> FileResponse:
    file, kind = io.BytesIO(challenge_file(dataset).encode()), "application/toml; charset=utf-8"
    return FileResponse(file, as_attachment=True, filename=f"{dataset.slug}.toml", content_type=kind)
