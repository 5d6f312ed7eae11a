"""Saves a dataset's files as protocols. The same files change nothing; others correct the truth."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from django.db import IntegrityError, transaction

from benchmark.accounts.models import User
from benchmark.models import Dataset, Phase, Visibility, title_from
from benchmark.storage.files import store
from evaluation.truths import overlaps
from evaluation.truths.choices import Choices, Named
from evaluation.truths.corrections import Correction
from evaluation.truths.default_suite import add_to_own_suite
from evaluation.truths.planning import Part, Plan, plan_import
from evaluation.truths.versions import store_files
from facebench.tables.problems import Problem, Rejected, quoted


@dataclass(frozen=True)
class Batch:
    """Plans for one dataset, which are audited against each other and saved all or none."""

    dataset: Dataset
    plans: Sequence[Plan]
    shared: overlaps.Overlaps
    # The slugs of the stored protocols that the audit saw.
    audited: set[str]

    @classmethod
    def of(cls, dataset: Dataset, *plans: Plan) -> "Batch":
        audited = set(dataset.protocols.values_list("slug", flat=True)) if dataset.pk else set()
        changed = {slug: lists for plan in plans for slug, lists in plan.changed_lists.items()}
        together = [part.spec.slug for plan in plans if plan.record.whole for part in plan.parts]
        return cls(dataset, plans, overlaps.find(dataset, changed, together), audited)

    @property
    def parts(self) -> list[Part]:
        return [part for plan in self.plans for part in plan.parts]

    @property
    def corrections(self) -> list[Correction]:
        return [correction for plan in self.plans for correction in plan.corrections]

    @cached_property
    def new_leaks(self) -> list[str]:
        """Across protocols, with each in the phase that it has or will join."""
        states = overlaps.states(self.dataset) if self.dataset.pk else {}
        before = overlaps.stored(self.dataset) if states else {}
        running = _running_phase(self.dataset)
        for part in self.parts:
            if part.new:
                phase = part.named.phase or (running.slug if running else "")
                states[part.spec.slug] = overlaps.State(phase, part.new.sealed, part.new.issues_only_images)
        changed = {pair: shared for pair, shared in self.shared.items() if shared != before.get(pair)}
        return overlaps.leaks(changed, states)

    @property
    def newly_flagged(self) -> bool:
        return bool(self.new_leaks) or any(plan.newly_flagged for plan in self.plans)

    def preview(self) -> list[str]:
        lines = [line for plan in self.plans for line in plan.preview()]
        return lines + [f"Leak audit: {line}" for line in self.new_leaks]

    def without_corrections(self) -> "Batch":
        """All that can be recorded while no file is stored."""
        plans = [
            replace(plan, parts=[part for part in plan.parts if not part.correction]) for plan in self.plans
        ]
        return replace(self, plans=plans)

    def store_files(self) -> None:
        """Slow, so it comes before the locks."""
        for plan in self.plans:
            for name, content in plan.contents.items():
                _store(name, content)
        for part in self.parts:
            if part.new:
                store_files(self.dataset, part.new, part.spec.truth, None)
            elif part.correction:
                part.correction.store_files()

    def record(self, actor: User | None) -> None:
        """Inside a transaction, with the dataset saved and locked."""
        if {protocol.slug for protocol in self.dataset.lock_protocols()} != self.audited:
            raise Rejected(Problem("Another import has just added a protocol. Try again."))
        for plan in self.plans:
            _record(plan, actor)
        overlaps.save(self.dataset, self.shared)


def import_dataset(
    dataset: Dataset,
    paths: Sequence[Path],
    choices: Choices,
    *,
    kind: str = "",
    named: Sequence[Named] = (),
    actor: User | None = None,
    correct: bool = False,
    publish: bool = False,
) -> dict[str, str]:
    """Imports all or nothing into `dataset`, which may be unsaved. Gives what happened, by protocol.

    A changed truth needs `correct`. A list that the leak audit flags needs `publish` before anyone but
    the organisers sees it.
    """
    batch = Batch.of(dataset, plan_import(dataset, paths, choices, kind=kind, named=named))
    remedies = []
    if not correct and any(correction.needs_consent for correction in batch.corrections):
        remedies.append("add --correct to replace the truth, or choose another --slug for a new dataset")
    if batch.newly_flagged and not publish and dataset.visibility != Visibility.DRAFT:
        if dataset.pk:
            remedies.append("add --publish to hand out a list that gives labels away")
        else:
            dataset.visibility = Visibility.DRAFT
    if remedies:
        ending = f"Nothing was imported: {'; '.join(remedies)}."
        raise Rejected(*map(Problem, [*batch.preview(), ending]))
    return save_import(batch, actor)


def save_import(batch: Batch, actor: User | None) -> dict[str, str]:
    batch.store_files()
    with transaction.atomic():
        lock_or_create(batch, actor)
        batch.record(actor)
    return {part.spec.slug: part.outcome for part in batch.parts}


def lock_or_create(batch: Batch, actor: User | None) -> None:
    """Inside a transaction. The text and the rules of a stored dataset are the organiser's to edit."""
    dataset = batch.dataset
    if dataset.pk:
        dataset.lock()
        return
    whole = next((plan for plan in batch.plans if plan.record.whole), None)
    for name in ("title", "description", "citation", "bibtex", "terms", "homepage") if whole else ():
        setattr(dataset, name, getattr(dataset, name) or getattr(batch.plans[0].spec, name))
    dataset.title = dataset.title or title_from(dataset.slug)
    dataset.kind = whole.record.kind if whole else ""
    dataset.needs_approval = any(plan.choices.sealed for plan in batch.plans)
    try:
        with transaction.atomic():
            dataset.save()
    except IntegrityError:
        raise Rejected(Problem(f"Another import has just taken the slug `{dataset.slug}`.")) from None
    if actor:
        dataset.organisers.add(actor)


def _store(name: str, content: bytes) -> None:
    store(name, lambda file: file.write(content))


def _record(plan: Plan, actor: User | None) -> None:
    dataset, record = plan.dataset, plan.record
    record.dataset, record.options = dataset, asdict(plan.choices)
    record.notes = list(plan.spec.notes)
    record.save()
    dataset.facts |= dict(plan.spec.facts)
    dataset.save(update_fields=["facts"])
    for part in plan.parts:
        if part.new:
            _create_protocol(plan, part, actor)
        elif part.correction:
            part.correction.make(actor)
        elif part.changes_lists:
            dataset.log(actor, f"{part.spec.slug}: replaced {' and '.join(part.materials)}")
        protocol = dataset.protocols.get(slug=part.spec.slug)
        protocol.materials |= part.materials
        protocol.file_names = plan.file_names
        protocol.save(update_fields=["materials", "file_names"])
        latest = protocol.versions.filter(id=protocol.latest_truth.id)
        latest.update(materials=protocol.materials, kit_file=plan.kit_file)
    add_to_own_suite(dataset, plan.spec.suite, [part.spec.slug for part in plan.parts if part.new])


def _running_phase(dataset: Dataset) -> Phase | None:
    return dataset.phases.filter(revealed_at=None).last() if dataset.pk else None


def _phase_to_join(plan: Plan, named: Named) -> Phase:
    dataset, slug = plan.dataset, named.phase
    if not slug:
        # The wrong one could hand its lists out at once.
        unrevealed = list(dataset.phases.filter(revealed_at=None).values_list("slug", flat=True))
        if len(unrevealed) > 1 and not plan.record.whole:
            choices = " or ".join(unrevealed)
            raise Rejected(Problem(f"Say which phase {named.slug} joins, with --phase: {choices}."))
        return _running_phase(dataset) or dataset.phases.create(slug=dataset.free_phase_slug("main"))
    phase = dataset.phases.filter(slug=slug).first()
    if phase and phase.revealed_at:
        raise Rejected(Problem(f"The phase {slug} is revealed, so no protocol can join it."))
    # A mistyped name must not make a phase that is open at once.
    if not phase and dataset.phases.exists():
        slugs = ", ".join(dataset.phases.values_list("slug", flat=True))
        raise Rejected(Problem(f"There is no phase {quoted(slug)}. Make it first, or choose from {slugs}."))
    return phase or dataset.phases.create(slug=slug)


def _create_protocol(plan: Plan, part: Part, actor: User | None) -> None:
    dataset, spec, version = plan.dataset, part.spec, part.new
    assert version
    version.save()
    protocol = dataset.protocols.create(
        slug=spec.slug,
        title=spec.title,
        description=spec.description,
        own=spec.own,
        training_settings=spec.training_settings,
        phase=_phase_to_join(plan, part.named),
        imported=plan.record,
        part=part.named.part or spec.slug,
        truth=version,
    )
    protocol.versions.add(version)
    for row in spec.reported:
        protocol.reported.create(
            name=row.name, citation=row.citation, note=row.note, metrics=dict(row.metrics)
        )
    dataset.log(actor, f"{spec.slug}: imported {version.trials:,} {version.rows_are}, truth {version}")
