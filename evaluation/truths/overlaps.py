"""The leak audit across a dataset's protocols: which share images, and where that gives labels away."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict
from functools import cache
from itertools import permutations
from typing import NamedTuple

import polars as pl
from django.db.models import Q

from benchmark.models import Dataset, Overlap, Phase, Protocol
from benchmark.storage.files import local_path
from facebench.datasets.truth import Truth
from facebench.sealing.overlap import Contents, Shared
from facebench.tables.problems import counted

# How much of the first protocol is in the second, by their slugs.
Overlaps = dict[tuple[str, str], Shared]
REMEDY = "Take them out of one of the two"
NAMES = "If they are different images, give them different names."


class Lists(NamedTuple):
    truth: Truth
    materials: Collection[pl.DataFrame]


class State(NamedTuple):
    phase: str
    hidden: bool
    # Whether it takes only embeddings, so that nobody knows its pairs.
    withheld: bool = False


def stored_materials(files: Mapping[str, str]) -> list[pl.DataFrame]:
    tables = []
    for name in files.values():
        with local_path(name) as path:
            tables.append(pl.read_csv(path, infer_schema=False))
    return tables


def find(dataset: Dataset, changed: Mapping[str, Lists], together: Collection[str] = ()) -> Overlaps:
    """Of each changed protocol with every other. Slow.

    The protocols of the whole import are sealed `together`, and are taken to share images without a look.
    """
    present = {each.slug: each for each in dataset.protocols.select_related("imported")} if dataset.pk else {}
    whole = {*together, *(slug for slug, each in present.items() if each.imported.whole)}

    @cache
    def contents(slug: str) -> Contents:
        lists = changed.get(slug) or _stored_lists(present[slug])
        return Contents.of(lists.truth, lists.materials, key=dataset.key.encode())

    return {
        (slug, other): contents(slug).shared_with(contents(other))
        for slug, other in permutations(dict.fromkeys([*present, *changed]), 2)
        if {slug, other} & changed.keys() and not {slug, other} <= whole
    }


def _stored_lists(protocol: Protocol) -> Lists:
    return Lists(protocol.latest_truth.load(), stored_materials(protocol.materials))


def save(dataset: Dataset, overlaps: Overlaps) -> None:
    protocols = {protocol.slug: protocol for protocol in dataset.protocols.all()}
    for (slug, other), shared in overlaps.items():
        Overlap.objects.filter(protocol=protocols[slug], other=protocols[other]).delete()
        if shared:
            Overlap.objects.create(protocol=protocols[slug], other=protocols[other], **asdict(shared))


def stored(dataset: Dataset) -> Overlaps:
    rows = Overlap.objects.filter(protocol__dataset=dataset).order_by("protocol", "other")
    fields = rows.values_list("protocol__slug", "other__slug", "images", "pairs", "handed_out")
    return {(slug, other): Shared(*counts) for slug, other, *counts in fields}


def states(dataset: Dataset) -> dict[str, State]:
    protocols = dataset.protocols.select_related("phase", "truth")
    return {
        each.slug: State(each.phase.slug, each.hidden, each.truth.issues_only_images) for each in protocols
    }


def leaks(overlaps: Overlaps, states: Mapping[str, State]) -> list[str]:
    """Hidden protocols of one phase may share images, as they are revealed together."""
    lines, told = [], set()
    for (slug, other), shared in overlaps.items():
        own, theirs = states[slug], states[other]
        if own.hidden and shared.handed_out:
            images = counted(shared.handed_out, "image")
            lines.append(f"{other} hands out {images} of {slug} with labels. {REMEDY}. {NAMES}")
        together = theirs.hidden and own.phase == theirs.phase
        if own.hidden and together and shared.pairs and own.withheld and not theirs.withheld:
            pairs = counted(shared.pairs, "pair")
            lines.append(f"{other} issues {pairs} of {slug}, which is meant to withhold them. {REMEDY}.")
        if own.hidden and shared.images and not together and (other, slug) not in told:
            told.add((slug, other))
            what = counted(shared.images, "image")
            what += f" and {counted(shared.pairs, 'pair')}" if shared.pairs else ""
            cause = f"whose labels are not hidden. {REMEDY}"
            if theirs.hidden:
                cause = f"which is in another phase. {REMEDY}, or put both in one phase"
            lines.append(f"{slug} shares {what} with {other}, {cause}. {NAMES}")
    return lines


def findings(dataset: Dataset) -> list[str]:
    """Every way in which the dataset's lists give labels away."""
    protocols = list(dataset.protocols.select_related("truth", "next_truth", "phase", "imported"))
    versions = {each.slug: each.latest_truth for each in protocols}
    own = [f"{slug}: {version.audit_summary}" for slug, version in versions.items() if version.flagged]
    return own + leaks(stored(dataset), states(dataset)) + _out_early(protocols)


def _out_early(protocols: Iterable[Protocol]) -> list[str]:
    """Of the whole import, whose protocols are taken to share images."""
    whole = [each for each in protocols if each.imported.whole and each.hidden]
    for late, other in permutations(whole, 2):
        opens_at, other_opens_at = late.phase.opens_at, other.phase.opens_at
        if opens_at and not late.phase.has_opened and (not other_opens_at or other_opens_at < opens_at):
            return [
                f"{late.slug} opens after {other.slug}, but came from the same import, so its images are "
                "taken to be out by then. Put both in one phase."
            ]
    return []


def hidden_beside(protocols: Iterable[Protocol]) -> list[Protocol]:
    """The hidden protocols that share images with any of these."""
    protocols = list(protocols)
    sharing = Overlap.objects.filter(other__in=protocols, images__gt=0).values("protocol")
    whole = [each.imported_id for each in protocols if each.imported.whole]
    found = Protocol.objects.filter(Q(id__in=sharing) | Q(imported__in=whole))
    return [each for each in found.select_related("phase", "truth") if each.hidden and each not in protocols]


def revealed_together(phase: Phase) -> list[Phase]:
    """The phase, and those that its reveal would tell labels of."""
    phases = [phase]
    for each in phases:
        hidden = [protocol for protocol in each.protocols.all() if protocol.hidden]
        phases += {other.phase for other in hidden_beside(hidden)} - set(phases)
    return phases
