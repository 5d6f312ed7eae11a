"""Seals a dataset: gives it opaque names, shuffled rows, and a public and a private split."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from facebench.datasets.spec import DatasetSpec, ProtocolSpec
from facebench.datasets.truth import Truth
from facebench.scoring.registry import task_of
from facebench.sealing.embeddings_only import answerable, images_alone
from facebench.sealing.kit import Kit, csv
from facebench.sealing.materials import blind_material, gallery_table, names_images, without
from facebench.sealing.names import IMAGE_SUFFIX, Names, image_columns, subject_columns
from facebench.sealing.remarks import split_remarks
from facebench.sealing.scorable import unscorable
from facebench.sealing.split import divide
from facebench.sealing.subject_split import is_image_list, require_scorable, split_by_subject
from facebench.sealing.trials import blind, numbered_by_row
from facebench.tables.problems import Problem, Rejected


@dataclass(frozen=True)
class Sealed:
    spec: DatasetSpec
    # A zip for the organiser alone, from which `facebench release` writes the participants' package.
    kit: bytes


def seal(
    spec: DatasetSpec,
    *,
    key: bytes,
    keep_ids: bool,
    previous: Mapping[str, Truth],
    embeddings_only: bool = False,
    beside: Sequence[Truth] = (),
) -> Sealed:
    """`previous` holds the current sealed truths by protocol when `spec` corrects them. `beside` are
    other truths that were sealed with this key, whose split it follows.

    An image list takes only embeddings, whatever `embeddings_only` says.
    """
    notes = list(spec.notes)
    protocols = _with_one_gallery(spec.protocols, notes)
    by_subject = is_image_list(protocols)
    if embeddings_only or by_subject:
        protocols = answerable(protocols, notes, keep_ids=keep_ids)
    if by_subject:
        sealed, kit = images_alone(
            split_by_subject(protocols, notes, key=key, previous=previous, beside=beside), protocols, key=key
        )
        require_scorable(sealed)
    else:
        protocols = _without_leaks(protocols, notes)
        sealed, kit = _sealed_trials(
            spec, protocols, notes, key=key, keep_ids=keep_ids, previous=previous, beside=beside
        )
        if embeddings_only:
            sealed, kit = images_alone(sealed, protocols, key=key)
    default = spec.default if any(each.slug == spec.default for each in sealed) else None
    return Sealed(
        replace(spec, protocols=tuple(sealed), default=default, facts={}, notes=tuple(notes)), kit.pack()
    )


def _sealed_trials(
    spec: DatasetSpec,
    protocols: Sequence[ProtocolSpec],
    notes: list[str],
    *,
    key: bytes,
    keep_ids: bool,
    previous: Mapping[str, Truth],
    beside: Sequence[Truth],
) -> tuple[list[ProtocolSpec], Kit]:
    tables = [
        table for protocol in protocols for table in (protocol.truth.table, *protocol.materials.values())
    ]
    tables += [gallery_table(protocol.truth.brief) for protocol in protocols]
    images = Names.keyed(_images(tables), key=key, letter="i", keep=keep_ids)
    people = [table[name] for table in tables for name in subject_columns(table)]
    people += [pl.Series(each.truth.brief.classes) for each in protocols if each.truth.brief.gallery]
    subjects = Names.keyed(people, key=key, letter="s", keep=keep_ids)

    truths = {}
    for protocol in protocols:
        slug, truth = protocol.slug, protocol.truth
        if task_of(truth.brief).has_scale and truth.brief.scale is None:
            cause = "A sealed regression needs its scale, or huge predictions would draw out the labels."
            raise Rejected(Problem(f"{cause} Give the lowest and highest rating (--scale), such as 1 5."))
        keep = keep_ids
        # A published list has no ids: its reader numbers the lines, and their order tells the labels.
        if keep and spec.published and image_columns(truth.table) != ["id"] and numbered_by_row(truth.table):
            keep = False
            notes.append(
                f"{slug} keeps its image names but gets new trial ids: line numbers would tell labels."
            )
        truths[slug] = blind(truth, images, subjects, keep_ids=keep, previous=previous.get(slug))
    truths = divide(truths, images, subjects, beside)
    for slug, truth in truths.items():
        if lack := unscorable(truth):
            remedy = "Each split is scored from its own rows: add trials, or set the `split` column."
            raise Rejected(Problem(f"{slug}: {lack}. {remedy}"))
    notes += split_remarks(truths, previous)

    sealed = [
        replace(
            protocol,
            description=_description(protocol),
            truth=truths[protocol.slug],
            materials={
                name: blind_material(rows, images, subjects) for name, rows in protocol.materials.items()
            },
            reported=(),
        )
        for protocol in protocols
    ]
    return sealed, _kit(sealed, images)


def _with_one_gallery(protocols: Sequence[ProtocolSpec], notes: list[str]) -> list[ProtocolSpec]:
    cause = "A search of several galleries cannot be sealed."
    notes += [f"{each.slug} was left out. {cause}" for each in protocols if each.truth.brief.galleries]
    if not (kept := [each for each in protocols if not each.truth.brief.galleries]):
        raise Rejected(Problem(f"{cause} Import it as open."))
    return kept


def _without_leaks(protocols: Sequence[ProtocolSpec], notes: list[str]) -> list[ProtocolSpec]:
    """Leaves out the protocols and the rows of materials that would give a trial's label away."""
    verified = list(
        _images(each.truth.table for each in protocols if task_of(each.truth.brief).matches_pairs)
    )
    tried = list(_images(each.truth.table for each in protocols))
    kept = []
    for protocol in protocols:
        truth = protocol.truth
        paired = not task_of(truth.brief).matches_pairs and "image_a" in truth.table
        if paired and len(without(truth.table, verified)) < len(truth.table):
            notes.append(f"{protocol.slug} was left out: its pairs would tell which images show one subject.")
            continue
        if len(without(gallery_table(truth.brief), tried)) < len(truth.brief.gallery):
            cause = f"{protocol.slug}: A gallery image is also a trial, whose subject the gallery would tell."
            raise Rejected(Problem(f"{cause} Keep galleries and trials apart."))
        materials = {}
        for name, rows in protocol.materials.items():
            harmless = without(rows, tried) if names_images(rows) else rows.clear()
            if withheld := len(rows) - len(harmless):
                notes.append(
                    f"{protocol.slug}: {withheld:,} of the {len(rows):,} rows of {name} are withheld, "
                    "since they tell labels or subjects of trials."
                )
            if len(harmless):
                materials[name] = harmless
        kept.append(replace(protocol, materials=materials))
    return kept


def _description(protocol: ProtocolSpec) -> str:
    """Made from what is issued, since the open one may speak of folds and lists that are withheld."""
    truth = protocol.truth
    task = task_of(truth.brief)
    sentences = [protocol.question or (task.table_import.description if task.table_import else "")]
    if "fold" in truth.table or "role" in truth.table:
        sentences.append("Answer every trial with one model.")
    if protocol.materials:
        sentences.append(f"Beside the trials you get {' and '.join(protocol.materials)}.")
    return " ".join(sentences).strip()


def _images(tables: Iterable[pl.DataFrame]) -> Iterator[pl.Series]:
    return (table[name] for table in tables for name in image_columns(table))


def _kit(protocols: Sequence[ProtocolSpec], images: Names) -> Kit:
    names = pl.DataFrame({"source": images.own, "issued": images.opaque + IMAGE_SUFFIX})
    lists: dict[str, bytes] = {}
    for protocol in protocols:
        tables = {"trials.csv": protocol.truth.trials(sealed=True).table, **protocol.materials}
        lists |= {f"{protocol.slug}/{name}": csv(table) for name, table in tables.items()}
    return Kit(names.clear() if images.keep else names, lists)
