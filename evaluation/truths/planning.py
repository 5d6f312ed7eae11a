"""Works out what importing a dataset's files would change. It stores nothing but files that had been lost."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from benchmark.models import Dataset, ImportRecord, Protocol, TruthVersion, title_from
from evaluation.truths.choices import Choices, Named, metric_key
from evaluation.truths.corrections import Correction, previews, version_for
from evaluation.truths.overlaps import Lists
from evaluation.truths.repairs import is_stored, require_stored, restore_files
from evaluation.truths.versions import answers_all, new_version, own_name
from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import DatasetSpec, ProtocolSpec
from facebench.datasets.truth import Truth
from facebench.scoring.registry import task_of
from facebench.sealing.seal import seal
from facebench.tables.problems import Problem, Rejected, quoted

OTHER_NAME = "Add these files as a protocol of another name."


@dataclass(frozen=True)
class Part:
    """What one protocol is to become."""

    # Under the protocol's slug, and sealed if it is to be.
    spec: ProtocolSpec
    named: Named
    # Stored file by download name.
    materials: dict[str, str]
    # The protocol as it is, or else the first version of a new one.
    protocol: Protocol | None
    new: TruthVersion | None = None
    correction: Correction | None = None
    restored: bool = False

    @property
    def outcome(self) -> str:
        if self.new or self.correction:
            return "imported" if self.new else "corrected"
        return "restored" if self.restored else "unchanged"

    @property
    def changes_lists(self) -> bool:
        if not self.protocol or (self.correction and self.correction.changes_truth):
            return True
        return not self.materials.items() <= self.protocol.materials.items()


@dataclass(frozen=True)
class Plan:
    dataset: Dataset
    record: ImportRecord
    spec: DatasetSpec
    choices: Choices
    file_names: list[str]
    parts: list[Part]
    kit_file: str
    # The kit and the materials, by their stored names.
    contents: dict[str, bytes]

    @property
    def corrections(self) -> list[Correction]:
        return [part.correction for part in self.parts if part.correction]

    @property
    def changed_lists(self) -> dict[str, Lists]:
        specs = [part.spec for part in self.parts if part.changes_lists]
        return {spec.slug: Lists(spec.truth, spec.materials.values()) for spec in specs}

    @property
    def newly_flagged(self) -> bool:
        new = [part.new for part in self.parts if part.new]
        return any(each.flagged for each in new) or any(each.newly_flagged for each in self.corrections)

    def preview(self) -> list[str]:
        lines = previews(self.corrections)
        for part in self.parts:
            if version := part.new:
                lines.append(
                    f"{self.dataset.slug}/{part.spec.slug}: a new protocol of {version.trials:,} trials."
                )
                if version.flagged:
                    lines.append(f"Leak audit: {version.audit_summary}")
        return lines


def plan_import(
    dataset: Dataset,
    paths: Sequence[Path],
    choices: Choices,
    *,
    kind: str = "",
    named: Sequence[Named] = (),
    after: Sequence[Plan] = (),
) -> Plan:
    """Without `named`, it is the dataset's whole import: every protocol of the files, under its own slug.

    `after` are the plans that will be saved with it.
    """
    existing = {protocol.slug: protocol for protocol in dataset.protocols.all()} if dataset.pk else {}
    record = _record(dataset, kind, named, existing)
    subject = (named[0].slug, OTHER_NAME) if named else (dataset.slug, "Import under another slug.")
    primary, choices = choices.primary, choices.after(record, *subject)
    spec = read_dataset(record.kind, paths, choices.options)
    if choices.sealed is None:
        choices = replace(choices, sealed=bool(choices.embeddings_only) or not spec.published)
    if choices.embeddings_only and not choices.sealed:
        raise Rejected(Problem("Only a sealed dataset can withhold its lists. Leave out --open."))
    spec, names = _renamed(spec, record.kind, named, existing)
    _require_same_import(record, spec, existing)
    contents, kit_file = {}, ""
    if choices.sealed:
        spec, kit = _sealed(dataset, spec, choices, existing, after)
        kit_file = f"kits/{own_name(dataset, kit)}"
        contents[kit_file] = kit
    if {each.slug for each in named} - {part.slug for part in spec.protocols}:
        raise Rejected(*map(Problem, spec.notes))
    specs = [_with_earlier_classes(part, existing.get(part.slug)) for part in spec.protocols]
    _require_metric(primary, specs)
    parts = []
    for part in specs:
        protocol, name = existing.get(part.slug), names[part.slug]
        _require_metric(name.primary, [part])
        earlier = protocol.latest_truth.primary if protocol else choices.primary
        materials = {}
        for download, table in part.materials.items():
            content = table.write_csv().encode()
            materials[download] = _material_name(dataset, content, protocol)
            contents[materials[download]] = content
        metric = _primary(part, name.primary, primary, earlier)
        parts.append(_planned(Part(part, name, materials, protocol), metric, sealed=bool(choices.sealed)))
    return Plan(dataset, record, spec, choices, [path.name for path in paths], parts, kit_file, contents)


def _material_name(dataset: Dataset, content: bytes, protocol: Protocol | None) -> str:
    """A home of format 1 names it by its content alone. Another name would count as another list."""
    unkeyed = f"materials/{hashlib.sha256(content).hexdigest()}"
    if protocol and unkeyed in protocol.materials.values():
        return unkeyed
    return f"materials/{own_name(dataset, content)}"


def _record(
    dataset: Dataset, kind: str, named: Sequence[Named], existing: Mapping[str, Protocol]
) -> ImportRecord:
    if named:
        records = {existing[each.slug].imported for each in named if each.slug in existing}
    else:
        records = {protocol.imported for protocol in existing.values() if protocol.imported.whole}
        if existing and not records:
            cause = f"The protocols of {dataset.slug} were imported one by one: {', '.join(existing)}."
            raise Rejected(Problem(f"{cause} Name the one to correct or to add with --as."))
    if len(records) > 1:
        slugs = " and ".join(each.slug for each in named)
        raise Rejected(Problem(f"{slugs} were imported apart, so each needs files of its own."))
    record = records.pop() if records else ImportRecord(kind=kind or dataset.kind, whole=not named)
    if kind and record.kind != kind:
        what = f"`{named[0].slug}` is a protocol" if named else f"`{dataset.slug}` is a dataset"
        remedy = OTHER_NAME if named else "Choose another --slug."
        raise Rejected(Problem(f"{what} of kind {record.kind}. {remedy}"))
    return record


def _renamed(
    spec: DatasetSpec, kind: str, named: Sequence[Named], existing: Mapping[str, Protocol]
) -> tuple[DatasetSpec, dict[str, Named]]:
    """Only the protocols that are named, if any are, and for each its name with the part that it is."""
    if not named:
        return spec, {part.slug: Named(part.slug, part.slug) for part in spec.protocols}
    parts, names = [], {}
    for each in named:
        earlier = existing[each.slug].part if each.slug in existing else None
        part = replace(each, part=each.part or earlier).taken_from(spec)
        titles = {kind: spec.title, part.slug: part.title} if spec.published else {part.slug: part.title}
        title = titles.get(each.slug) or title_from(each.slug)
        parts.append(replace(part, slug=each.slug, title=title))
        names[each.slug] = replace(each, part=part.slug)
    return replace(spec, protocols=tuple(parts), suite=None, facts={}), names


def _require_same_import(record: ImportRecord, spec: DatasetSpec, existing: Mapping[str, Protocol]) -> None:
    for part in spec.protocols:
        if protocol := existing.get(part.slug):
            if protocol.imported != record:
                raise Rejected(Problem(f"{protocol} came from other files. Name it with --as to correct it."))
            if protocol.own != part.own:
                message = (
                    "Official lists and lists that facebench made cannot share a dataset. Use another slug."
                )
                raise Rejected(Problem(message))


def _sealed(
    dataset: Dataset,
    spec: DatasetSpec,
    choices: Choices,
    existing: Mapping[str, Protocol],
    after: Sequence[Plan],
) -> tuple[DatasetSpec, bytes]:
    earlier = {part.slug: _fullest(existing[part.slug]) for part in spec.protocols if part.slug in existing}
    sealed = seal(
        spec,
        key=dataset.key.encode(),
        keep_ids=bool(choices.keep_ids),
        previous={slug: version.load() for slug, version in earlier.items() if version},
        embeddings_only=bool(choices.embeddings_only),
        beside=_hidden_truths(existing, after) if len(earlier) < len(spec.protocols) else [],
    )
    return sealed.spec, sealed.kit


def _hidden_truths(existing: Mapping[str, Protocol], plans: Sequence[Plan]) -> list[Truth]:
    """Those whose split a new protocol follows."""
    stored = [each.latest_truth.load() for each in existing.values() if each.hidden]
    return stored + [part.spec.truth for plan in plans for part in plan.parts if part.new and part.new.sealed]


def _planned(part: Part, primary: str, *, sealed: bool) -> Part:
    protocol, truth = part.protocol, part.spec.truth
    if not protocol:
        return replace(part, new=new_version(truth, sealed=sealed, primary=primary))
    correcting = (protocol.latest_truth.digest, protocol.latest_truth.primary) != (truth.digest, primary)
    restored = restore_files(protocol, truth)
    require_stored(protocol, correcting=correcting)
    correction = version_for(protocol, truth, primary) if correcting else None
    return replace(part, restored=restored, correction=correction)


def _fullest(protocol: Protocol) -> TruthVersion | None:
    """The stored version whose ids and split to keep. Trials that were removed come back as they were."""
    latest = next(filter(is_stored, [protocol.latest_truth, *protocol.versions.order_by("-id")]), None)
    if not latest:
        return None
    longer = protocol.versions.filter(trials__gt=latest.trials).order_by("-trials", "-id")
    return next((version for version in filter(is_stored, longer) if answers_all(version, latest)), latest)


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


def _rankable(part: ProtocolSpec) -> list[str]:
    if not (keys := task_of(part.truth.brief).primaries(part.truth)):
        raise Rejected(
            Problem(f"No metric can rank {part.slug}: it has too few trials, or labels of one kind.")
        )
    return keys


def _require_metric(name: str | None, parts: Sequence[ProtocolSpec]) -> None:
    if name and not any(metric_key(name, task_of(part.truth.brief), _rankable(part)) for part in parts):
        offered = ", ".join(dict.fromkeys(key for part in parts for key in _rankable(part)))
        raise Rejected(
            Problem(f"{quoted(name)} cannot rank these trials. For --primary, choose from {offered}.")
        )


def _primary(part: ProtocolSpec, *wishes: str | None) -> str:
    """The first of these metrics that applies, or else the protocol's default."""
    task, keys = task_of(part.truth.brief), _rankable(part)
    return next(filter(None, (name and metric_key(name, task, keys) for name in wishes)), keys[0])
