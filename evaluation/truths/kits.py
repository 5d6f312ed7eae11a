"""The release kits of a dataset: one for each phase, with no list or image of another."""

import io
from collections.abc import Sequence
from typing import IO

import polars as pl
from django.core.files.storage import default_storage

from benchmark.models import Dataset, Phase, Protocol
from evaluation.embeddings.images import images_csv
from facebench.sealing.kit import IMAGES, Kit, csv, pack_phases
from facebench.sealing.names import IMAGE_SUFFIX, distinct, image_columns


def open_kit(dataset: Dataset) -> IO[bytes] | None:
    """None where nothing is sealed."""
    found = dataset.protocols.select_related("phase", "truth", "next_truth")
    protocols = [protocol for protocol in found if protocol.latest_truth.kit_file]
    phases: dict[Phase, list[Protocol]] = {}
    for protocol in protocols:
        phases.setdefault(protocol.phase, []).append(protocol)
    if len(phases) > 1:
        return io.BytesIO(pack_phases({phase.slug: _kit_of(own) for phase, own in phases.items()}))
    stored = {protocol.latest_truth.kit_file for protocol in protocols}
    if len(stored) > 1:
        return io.BytesIO(_kit_of(protocols).pack())
    return default_storage.open(stored.pop()) if stored else None


def _kit_of(protocols: Sequence[Protocol]) -> Kit:
    """Each import has a kit of its own, which may also hold the protocols of other phases."""
    maps: list[pl.DataFrame] = []
    lists: dict[str, bytes] = {}
    for stored in dict.fromkeys(protocol.latest_truth.kit_file for protocol in protocols):
        with default_storage.open(stored) as file:
            kit = Kit.unpack(file, name=stored)
        slugs = {protocol.slug for protocol in protocols if protocol.latest_truth.kit_file == stored}
        maps.append(kit.images)
        lists |= {path: content for path, content in kit.lists.items() if path.rpartition("/")[0] in slugs}
    versions = (each.contest_truth or each.latest_truth for each in protocols)
    if embedded := [version for version in versions if version.issues_only_images]:
        lists[IMAGES] = csv(images_csv(embedded).to_frame())
    tables = [pl.read_csv(content, infer_schema=False) for content in lists.values()]
    named = distinct(table[name] for table in tables for name in image_columns(table) if name in table)
    # A column of ids has the issued names without their ending.
    issued = named.str.strip_suffix(IMAGE_SUFFIX) + IMAGE_SUFFIX
    return Kit(
        pl.concat(maps).filter(pl.col("issued").is_in(issued.implode())).unique().sort("issued"), lists
    )
