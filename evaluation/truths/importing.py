"""Saves a dataset's files as protocols. The same files change nothing; others correct the truth."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import polars as pl
from django.db import transaction

from benchmark.accounts.models import User
from benchmark.models import Dataset, Protocol, TruthVersion
from benchmark.storage.files import store
from evaluation.truths.versions import adopt, require_answered, store_version
from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec
from facebench.scoring.registry import task_of
from facebench.sealing.seal import seal
from facebench.tables.problems import Problem, Rejected


@dataclass(frozen=True)
class Choices:
    """What the organiser says about the files. None means as before, or else the default."""

    task: str | None = None
    scale: tuple[float, float] | None = None
    sealed: bool | None = None
    keep_ids: bool | None = None
    primary: str | None = None


def import_dataset(
    dataset: Dataset, paths: Sequence[Path], choices: Choices, *, actor: User | None = None
) -> dict[str, str]:
    """Imports all or nothing into `dataset`, which may be unsaved. Gives what happened, by protocol."""
    choices = _with_earlier(choices, dataset)
    spec = read_dataset(dataset.kind, paths, ImportOptions(choices.task, choices.scale))
    if choices.sealed is None:
        choices = replace(choices, sealed=not spec.published)
    existing = {protocol.slug: protocol for protocol in dataset.protocols.all()} if dataset.pk else {}
    if any(part.own != existing[part.slug].own for part in spec.protocols if part.slug in existing):
        message = "Official lists and lists that facebench made cannot share a dataset. Use another slug."
        raise Rejected(Problem(message))
    latest = {slug: protocol.truths[-1] for slug, protocol in existing.items()}
    if choices.sealed:
        previous = {slug: version.load() for slug, version in latest.items()}
        sealed = seal(spec, key=dataset.key.encode(), keep_ids=bool(choices.keep_ids), previous=previous)
        spec = sealed.spec
        dataset.kit_file = _store_once("kits", sealed.kit)
    parts = (_with_earlier_classes(part, existing.get(part.slug)) for part in spec.protocols)
    spec = replace(spec, protocols=tuple(parts))
    primaries = _primaries(spec, choices.primary)
    versions = {}
    for part in spec.protocols:
        earlier = latest.get(part.slug)
        if not earlier or (earlier.digest, earlier.primary) != (part.truth.digest, primaries[part.slug]):
            if earlier:
                require_answered(existing[part.slug], part.truth)
            # A protocol that its organiser has turned open stays open.
            is_sealed = earlier.sealed if earlier else bool(choices.sealed)
            versions[part.slug] = store_version(part.truth, sealed=is_sealed, primary=primaries[part.slug])
    materials = {part.slug: _store_materials(part.materials) for part in spec.protocols}
    with transaction.atomic():
        _save_dataset(dataset, spec, choices)
        if actor:
            dataset.organisers.add(actor)
        outcomes = {
            part.slug: _save_protocol(dataset, part, versions.get(part.slug), materials[part.slug])
            for part in spec.protocols
        }
        for slug in versions:
            dataset.log(actor, f"{slug}: {outcomes[slug]}, truth {versions[slug]}")
    return outcomes


def _with_earlier(choices: Choices, dataset: Dataset) -> Choices:
    earlier = dataset.import_options
    given = {name: value for name, value in asdict(choices).items() if value is not None}
    if earlier and any(
        bool(earlier[name]) != given[name] for name in ("sealed", "keep_ids") if name in given
    ):
        was = ("sealed" if earlier["sealed"] else "open") + (
            ", with its own ids" if earlier["keep_ids"] else ""
        )
        message = (
            f"{dataset.slug} was imported {was}, and its lists stay as issued. Import under another slug."
        )
        raise Rejected(Problem(message))
    merged = Choices(**(earlier | given))
    return replace(merged, scale=merged.scale and (merged.scale[0], merged.scale[1]))


def _with_earlier_classes(part: ProtocolSpec, protocol: Protocol | None) -> ProtocolSpec:
    """Mending a mistyped label removes its class, which submissions may have predicted."""
    if (
        protocol
        and part.truth.table["label"].dtype == pl.String
        and protocol.submissions.spending_quota().exists()
    ):
        brief, earlier = part.truth.brief, protocol.truths[-1].brief
        if set(brief.classes) < set(earlier.classes) and brief.gallery == earlier.gallery:
            return replace(part, truth=replace(part.truth, brief=earlier))
    return part


def _primaries(spec: DatasetSpec, chosen: str | None) -> dict[str, str]:
    """The chosen metric wherever it applies, and each protocol's default elsewhere."""
    rankable = {part.slug: task_of(part.truth.brief).rankable(part.truth) for part in spec.protocols}
    for slug, keys in rankable.items():
        if not keys:
            raise Rejected(
                Problem(f"No metric can rank {slug}: it has too few trials, or labels of one kind.")
            )
    offered = dict.fromkeys(key for keys in rankable.values() for key in keys)
    if chosen and chosen not in offered:
        raise Rejected(Problem(f"`{chosen}` cannot rank this dataset. Choose from {', '.join(offered)}."))
    return {slug: chosen if chosen and chosen in keys else keys[0] for slug, keys in rankable.items()}


def _store_once(folder: str, content: bytes) -> str:
    return store(f"{folder}/{hashlib.sha256(content).hexdigest()}", lambda file: file.write(content))


def _store_materials(materials: Mapping[str, pl.DataFrame]) -> dict[str, str]:
    return {name: _store_once("materials", table.write_csv().encode()) for name, table in materials.items()}


def _save_dataset(dataset: Dataset, spec: DatasetSpec, choices: Choices) -> None:
    dataset.import_options, dataset.import_notes = asdict(choices), list(spec.notes)
    dataset.facts = dataset.facts | dict(spec.facts)
    if dataset.pk:
        # The text and the rules are the organiser's to edit from here on.
        dataset.save(update_fields=["import_options", "import_notes", "facts", "kit_file"])
        return
    for name in ("title", "description", "citation", "bibtex", "terms", "homepage"):
        setattr(dataset, name, getattr(dataset, name) or getattr(spec, name))
    dataset.needs_approval = bool(choices.sealed)
    dataset.save()


def _save_protocol(
    dataset: Dataset, part: ProtocolSpec, version: TruthVersion | None, materials: dict[str, str]
) -> str:
    protocol = dataset.protocols.select_for_update(no_key=True).filter(slug=part.slug).first()
    if protocol:
        Protocol.objects.filter(id=protocol.id).update(materials=protocol.materials | materials)
        if version:
            adopt(protocol, version)
        return "corrected" if version else "unchanged"
    assert version
    version.save()
    protocol = dataset.protocols.create(
        slug=part.slug,
        title=part.title,
        description=part.description,
        own=part.own,
        training_settings=part.training_settings,
        materials=materials,
        truth=version,
    )
    for row in part.reported:
        protocol.reported.create(
            name=row.name, citation=row.citation, note=row.note, metrics=dict(row.metrics)
        )
    return "imported"
