"""Saves a dataset's files as protocols. The same files change nothing; others correct the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import polars as pl
from django.db import IntegrityError, transaction

from benchmark.accounts.models import User
from benchmark.models import Dataset, Phase, Protocol, TruthVersion, Visibility
from benchmark.storage.files import store
from evaluation.truths.corrections import Correction, previews
from evaluation.truths.default_suite import add_to_own_suite
from evaluation.truths.repairs import is_stored, require_stored, restore_files
from evaluation.truths.versions import answers_all, new_version, own_name, store_files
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
    headings: dict[str, str] | None = None
    folds: int | None = None
    stratified: bool | None = None
    embeddings_only: bool | None = None

    @property
    def options(self) -> ImportOptions:
        headings, stratified = self.headings or {}, bool(self.stratified)
        return ImportOptions(
            self.task, self.scale, headings=headings, folds=self.folds, stratified=stratified
        )


@dataclass(frozen=True)
class Plan:
    """An import that is worked out, of which nothing is stored yet but the files that had been lost."""

    dataset: Dataset
    spec: DatasetSpec
    choices: Choices
    kit: bytes | None
    # By slug: the first version of each new protocol, and the change to each that differs from its files.
    new: dict[str, TruthVersion]
    corrections: dict[str, Correction]
    restored: set[str]

    @property
    def newly_flagged(self) -> bool:
        return any(version.flagged for version in self.new.values()) or any(
            correction.newly_flagged for correction in self.corrections.values()
        )

    def preview(self) -> list[str]:
        lines = previews(self.corrections.values())
        for slug, version in self.new.items():
            lines.append(f"{self.dataset.slug}/{slug}: a new protocol of {version.trials:,} trials.")
            if version.flagged:
                lines.append(f"Leak audit: {version.audit_summary}")
        return lines


def import_dataset(
    dataset: Dataset,
    paths: Sequence[Path],
    choices: Choices,
    *,
    actor: User | None = None,
    correct: bool = False,
    publish: bool = False,
) -> dict[str, str]:
    """Imports all or nothing into `dataset`, which may be unsaved. Gives what happened, by protocol.

    A changed truth needs `correct`. A list that the leak audit flags needs `publish` before anyone but
    the organisers sees it.
    """
    plan = plan_import(dataset, paths, choices)
    remedies = []
    if not correct and any(correction.changes_truth for correction in plan.corrections.values()):
        remedies.append("add --correct to replace the truth, or choose another --slug for a new dataset")
    if plan.newly_flagged and not publish and dataset.visibility != Visibility.DRAFT:
        if dataset.pk:
            remedies.append("add --publish to hand out a list that gives labels away")
        else:
            dataset.visibility = Visibility.DRAFT
    if remedies:
        ending = f"Nothing was imported: {'; '.join(remedies)}."
        raise Rejected(*map(Problem, [*plan.preview(), ending]))
    return save_import(plan, actor)


def plan_import(dataset: Dataset, paths: Sequence[Path], choices: Choices) -> Plan:
    choices = _with_earlier(choices, dataset)
    spec = read_dataset(dataset.kind, paths, choices.options)
    if choices.sealed is None:
        choices = replace(choices, sealed=bool(choices.embeddings_only) or not spec.published)
    if choices.embeddings_only and not choices.sealed:
        raise Rejected(Problem("Only a sealed dataset can withhold its lists. Leave out --open."))
    existing = {protocol.slug: protocol for protocol in dataset.protocols.all()} if dataset.pk else {}
    if any(part.own != existing[part.slug].own for part in spec.protocols if part.slug in existing):
        message = "Official lists and lists that facebench made cannot share a dataset. Use another slug."
        raise Rejected(Problem(message))
    kit = None
    if choices.sealed:
        previous = {slug: kept.load() for slug, protocol in existing.items() if (kept := _fullest(protocol))}
        sealed = seal(
            spec,
            key=dataset.key.encode(),
            keep_ids=bool(choices.keep_ids),
            previous=previous,
            embeddings_only=bool(choices.embeddings_only),
        )
        spec, kit = sealed.spec, sealed.kit
    parts = (_with_earlier_classes(part, existing.get(part.slug)) for part in spec.protocols)
    spec = replace(spec, protocols=tuple(parts))
    primaries = _primaries(spec, choices.primary)
    new, corrections, restored = {}, {}, set()
    for part in spec.protocols:
        truth, primary = part.truth, primaries[part.slug]
        if not (protocol := existing.get(part.slug)):
            new[part.slug] = new_version(truth, sealed=bool(choices.sealed), primary=primary)
            continue
        latest = protocol.latest_truth
        correcting = (latest.digest, latest.primary) != (truth.digest, primary)
        if restore_files(protocol, truth):
            restored.add(part.slug)
        require_stored(protocol, correcting=correcting)
        if correcting:
            # A protocol that its organiser has turned open stays open.
            same = protocol.versions.filter(digest=truth.digest, sealed=latest.sealed).order_by("id")
            version = same.filter(primary=primary).last()
            version = version or new_version(truth, sealed=latest.sealed, primary=primary)
            corrections[part.slug] = Correction(protocol, version, truth, going_back=same.exists())
    return Plan(dataset, spec, choices, kit, new, corrections, restored)


def save_import(plan: Plan, actor: User | None) -> dict[str, str]:
    dataset, parts = plan.dataset, plan.spec.protocols
    # Storing is slow, so it comes before the locks.
    for part in parts:
        if version := plan.new.get(part.slug):
            store_files(dataset, version, part.truth, None)
        elif (correction := plan.corrections.get(part.slug)) and not correction.version.pk:
            store_files(dataset, correction.version, part.truth, correction.earlier)
    kit_file = _store_once(dataset, "kits", plan.kit) if plan.kit else ""
    materials = {part.slug: _store_materials(dataset, part.materials) for part in parts}
    outcomes = {}
    with transaction.atomic():
        _save_dataset(plan, kit_file)
        if actor:
            dataset.organisers.add(actor)
        dataset.lock_protocols()
        for part in parts:
            outcomes[part.slug] = "restored" if part.slug in plan.restored else "unchanged"
            if version := plan.new.get(part.slug):
                _create_protocol(dataset, part, version)
                dataset.log(actor, f"{part.slug}: imported, truth {version}")
                outcomes[part.slug] = "imported"
            elif correction := plan.corrections.get(part.slug):
                correction.make(actor)
                outcomes[part.slug] = "corrected"
            protocol = dataset.protocols.get(slug=part.slug)
            protocol.materials |= materials[part.slug]
            protocol.save(update_fields=["materials"])
            latest = protocol.versions.filter(id=protocol.latest_truth.id)
            latest.update(materials=protocol.materials, kit_file=kit_file)
        add_to_own_suite(dataset, plan.spec.suite, plan.new)
    return outcomes


def _fullest(protocol: Protocol) -> TruthVersion | None:
    """The stored version whose ids and split to keep. Trials that were removed come back as they were."""
    latest = next(filter(is_stored, [protocol.latest_truth, *protocol.versions.order_by("-id")]), None)
    if not latest:
        return None
    longer = protocol.versions.filter(trials__gt=latest.trials).order_by("-trials", "-id")
    return next((version for version in filter(is_stored, longer) if answers_all(version, latest)), latest)


def _with_earlier(choices: Choices, dataset: Dataset) -> Choices:
    earlier = dataset.import_options
    given = {name: value for name, value in asdict(choices).items() if value is not None}
    if earlier and any(
        bool(earlier.get(name)) != given[name]
        for name in ("sealed", "keep_ids", "embeddings_only")
        if name in given
    ):
        was = "sealed" if earlier["sealed"] else "open"
        was += ", with its own ids" if earlier["keep_ids"] else ""
        was += ", for embeddings only" if earlier.get("embeddings_only") else ""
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
        brief, earlier = part.truth.brief, protocol.latest_truth.brief
        if set(brief.classes) < set(earlier.classes) and brief.gallery == earlier.gallery:
            return replace(part, truth=replace(part.truth, brief=earlier))
    return part


def _primaries(spec: DatasetSpec, chosen: str | None) -> dict[str, str]:
    """The chosen metric wherever it applies, and each protocol's default elsewhere."""
    rankable = {part.slug: task_of(part.truth.brief).primaries(part.truth) for part in spec.protocols}
    for slug, keys in rankable.items():
        if not keys:
            raise Rejected(
                Problem(f"No metric can rank {slug}: it has too few trials, or labels of one kind.")
            )
    offered = dict.fromkeys(key for keys in rankable.values() for key in keys)
    if chosen and chosen not in offered:
        raise Rejected(Problem(f"`{chosen}` cannot rank this dataset. Choose from {', '.join(offered)}."))
    return {slug: chosen if chosen and chosen in keys else keys[0] for slug, keys in rankable.items()}


def _store_once(dataset: Dataset, folder: str, content: bytes) -> str:
    return store(f"{folder}/{own_name(dataset, content)}", lambda file: file.write(content))


def _store_materials(dataset: Dataset, materials: Mapping[str, pl.DataFrame]) -> dict[str, str]:
    return {
        name: _store_once(dataset, "materials", table.write_csv().encode())
        for name, table in materials.items()
    }


def _save_dataset(plan: Plan, kit_file: str) -> None:
    dataset, spec, choices = plan.dataset, plan.spec, plan.choices
    if dataset.pk:
        dataset.lock()
    dataset.import_options, dataset.import_notes = asdict(choices), list(spec.notes)
    dataset.facts, dataset.kit_file = dataset.facts | dict(spec.facts), kit_file
    if dataset.pk:
        # The text and the rules are the organiser's to edit from here on.
        dataset.save(update_fields=["import_options", "import_notes", "facts", "kit_file"])
        return
    for name in ("title", "description", "citation", "bibtex", "terms", "homepage"):
        setattr(dataset, name, getattr(dataset, name) or getattr(spec, name))
    dataset.needs_approval = bool(choices.sealed)
    try:
        with transaction.atomic():
            dataset.save()
    except IntegrityError:
        raise Rejected(Problem(f"Another import has just taken the slug `{dataset.slug}`.")) from None


def _running_phase(dataset: Dataset) -> Phase:
    found = dataset.phases.filter(revealed_at=None).last()
    return found or dataset.phases.create(slug=dataset.free_phase_slug("main"))


def _create_protocol(dataset: Dataset, part: ProtocolSpec, version: TruthVersion) -> None:
    if dataset.protocols.filter(slug=part.slug).exists():
        raise Rejected(Problem(f"Another import has just added `{part.slug}`. Try again."))
    version.save()
    protocol = dataset.protocols.create(
        slug=part.slug,
        title=part.title,
        description=part.description,
        own=part.own,
        training_settings=part.training_settings,
        phase=_running_phase(dataset),
        truth=version,
    )
    protocol.versions.add(version)
    for row in part.reported:
        protocol.reported.create(
            name=row.name, citation=row.citation, note=row.note, metrics=dict(row.metrics)
        )
