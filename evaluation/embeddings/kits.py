"""The release kit of a dataset that issues only images, which holds back those of later phases."""

import io
from typing import IO

from django.core.files.storage import default_storage
from django.utils import timezone

from benchmark.models import Dataset
from evaluation.embeddings.images import images_csv, opened_protocols
from facebench.sealing.kit import Kit
from facebench.tables.problems import Problem, Rejected

NOT_OPEN = "No phase has opened, so no image is issued yet. The organiser's page has the kit of every phase."


def holds_back_images(dataset: Dataset) -> bool:
    later = dataset.protocols.filter(phase__opens_at__gt=timezone.now()).select_related("truth")
    return any(protocol.truth.issues_only_images for protocol in later)


def issued_kit(dataset: Dataset) -> IO[bytes]:
    if not holds_back_images(dataset):
        return default_storage.open(dataset.kit_file)
    if not (opened := opened_protocols(dataset, timezone.now())):
        raise Rejected(Problem(NOT_OPEN))
    with default_storage.open(dataset.kit_file) as stored:
        kit = Kit.unpack(stored, name=dataset.slug)
    issued = images_csv([protocol.truth for protocol in opened])
    return io.BytesIO(kit.of_images(issued).pack())
