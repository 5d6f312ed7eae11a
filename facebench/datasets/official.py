"""Published pair lists, known by their content. Another list in the same format is not passed off as one."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from facebench.datasets.spec import DatasetSpec
from facebench.datasets.truth import Truth


def pairs_digest(truth: Truth) -> str:
    """SHA-256 of which images are paired in which fold or half, whatever the order of the lines."""
    part = "fold" if "fold" in truth.table else "role"
    lines = truth.table.select(pl.concat_str(part, "image_a", "image_b", separator=" ")).to_series()
    return hashlib.sha256("\n".join(sorted(lines.to_list())).encode()).hexdigest()


def as_official_or_not(spec: DatasetSpec, digests: Mapping[str, str]) -> DatasetSpec:
    """`digests` holds the published list's for each protocol."""
    others = [each for each in spec.protocols if pairs_digest(each.truth) != digests[each.slug]]
    if not others:
        return spec
    mark = f"not the official {spec.title}"
    warning = (
        f"The list of {' and '.join(each.title for each in others)} is {mark}: its pairs or folds differ, "
        "so its values do not compare with published ones."
    )
    protocols = tuple(
        replace(each, title=f"{each.title} ({mark})", reported=())
        if any(each is other for other in others)
        else each
        for each in spec.protocols
    )
    spec = replace(spec, protocols=protocols, notes=(*spec.notes, warning))
    if len(others) < len(protocols):
        return spec
    return replace(
        spec,
        title=f"Pairs in {spec.title}'s format",
        description=f"Do two photographs show the same person? {warning}",
        citation="",
        bibtex="",
        homepage="",
    )
