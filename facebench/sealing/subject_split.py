"""Seals an image list, whose public and private sides share no subject, and so no image and no gallery."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from facebench.datasets.spec import ProtocolSpec
from facebench.datasets.truth import SLICE_PREFIX, Truth
from facebench.scoring.registry import task_of
from facebench.sealing.balance import Numbers, dense, draw_public
from facebench.sealing.materials import gallery_table
from facebench.sealing.names import SOURCE, Names
from facebench.tables.problems import Problem, Rejected, counted

SIDES = ("public", "private")


def is_image_list(protocols: Sequence[ProtocolSpec]) -> bool:
    return all(each.truth.images is not None and "image_a" not in each.truth.table for each in protocols)


def split_by_subject(
    protocols: Sequence[ProtocolSpec],
    notes: list[str],
    *,
    key: bytes,
    previous: Mapping[str, Truth],
    beside: Sequence[Truth] = (),
) -> list[ProtocolSpec]:
    """Rows and galleries get opaque names. The lists of images gain `split`, and keep their names."""
    truths = [each.truth for each in protocols]
    items, images = _items(truths), truths[0].images
    assert images is not None
    unit = "template" if "template" in images else "image"
    names = Names.keyed([images[unit]], key=key, letter="i", keep=False)
    subjects = Names.keyed([items["label"]], key=key, letter="s", keep=False)
    issued = names.issue(items["id"].alias("image"))
    before = _earlier(previous.values(), issued)
    own = _looked_up(items["id"], images[unit], images["split"]) if "split" in images else None
    sides = _drawn(items, subjects, before.fill_null(_earlier(beside, issued)) if own is None else own)
    if moved := int((sides != before).sum()):
        notes.append(f"The correction moves {counted(moved, unit)} to the other side, with their subjects.")
    # An image without a role is in no protocol where there are no all-pairs.
    images = images.with_columns(split=_looked_up(images[unit], items["id"], sides).fill_null("private"))
    sealed = []
    for protocol in protocols:
        table = protocol.truth.table
        table = table.with_columns(
            pl.col("id", "label").name.prefix(SOURCE),
            subjects.issue(table["label"]),
            id=names.issue(table["id"].alias("image")),
            split=_looked_up(table["id"], items["id"], sides),
        )
        gallery = gallery_table(brief := protocol.truth.brief)
        gallery = pl.DataFrame([names.issue(gallery["image"]), subjects.issue(gallery["subject"])]).sort(
            "image"
        )
        brief = replace(
            brief, gallery=tuple(gallery.rows()), classes=tuple(gallery["subject"].unique().sort())
        )
        sealed.append(replace(protocol, truth=Truth(brief, table.sort("id"), images), reported=()))
    return sealed


def _items(truths: Sequence[Truth]) -> pl.DataFrame:
    """Each image or template once, with its subject, its slices and its part in a search."""
    tables, searched = [truth.table.with_columns(pl.col("id").cast(pl.String)) for truth in truths], []
    for truth, probes in zip(truths, tables, strict=True):
        if truth.brief.gallery:
            gallery = gallery_table(truth.brief).select(id="image", label="subject", part=pl.lit(1))
            is_mated = pl.col("label").is_in(gallery["label"].implode())
            searched += [gallery, probes.with_columns(part=pl.when(is_mated).then(2).otherwise(3))]
    items = pl.concat([*searched, *tables], how="diagonal_relaxed")
    return items.group_by("id").agg(pl.all().drop_nulls().first())


def _looked_up(names: pl.Series, known: pl.Series, sides: pl.Series) -> pl.Series:
    table = pl.DataFrame({"name": known.cast(pl.String), "side": sides}).unique("name")
    return names.cast(pl.String).replace_strict(
        table["name"], table["side"], default=None, return_dtype=pl.String
    )


def _earlier(truths: Iterable[Truth], issued: pl.Series) -> pl.Series:
    """The side that each has in the first of these image lists that holds it, if any."""
    sides = pl.Series([None] * len(issued), dtype=pl.String)
    for truth in truths:
        if truth.images is not None and "split" in truth.images:
            unit = "template" if "template" in truth.images else "image"
            sides = sides.fill_null(_looked_up(issued, truth.images[unit], truth.images["split"]))
    return sides


def _drawn(items: pl.DataFrame, subjects: Names, settled: pl.Series) -> pl.Series:
    """A subject goes where most of its images are `settled`. The others are drawn to give each side a fair
    share of the subjects with one image and with more, of each part in a search, and of each slice.
    """
    groups = subjects.places(items["label"])
    votes = settled.replace_strict(SIDES, [1.0, -1.001], default=0.0, return_dtype=pl.Float64).to_numpy()
    kinds: list[Numbers] = [
        np.zeros(len(items), np.int32),
        (np.bincount(groups) > 1)[groups].astype(np.int32),
    ]
    for name in items.columns:
        if name == "part" or name.startswith(SLICE_PREFIX):
            kinds.append(dense(items[name].to_physical().cast(pl.Int32).fill_null(-1).to_numpy() + 1))
    leaning = np.bincount(groups, votes).astype(float)[groups]
    public = draw_public(groups, subjects.draw[groups], kinds, leaning=leaning)
    return pl.Series(SIDES).gather((~public).astype(np.uint8))


def require_scorable(protocols: Sequence[ProtocolSpec]) -> None:
    for protocol in protocols:
        task = task_of(protocol.truth.brief)
        for name in SIDES:
            side = protocol.truth.side(name)
            lack = task.lack(side.table, protocol.truth.table) if len(side.table) else "no trials"
            if lack or not task.rankable(side):
                cause = f"{protocol.slug}: The {name} split has {lack or 'too few subjects in its gallery'}."
                remedy = "Each split is scored from its own subjects: add some, or set the `split` column."
                raise Rejected(Problem(f"{cause} {remedy}"))
