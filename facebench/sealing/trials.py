"""Replaces a truth's image names and ids with opaque ones, and shuffles its rows by a secret key.

A trial is known by its images, not by its row or its id, so that editing a list moves no other trial.
"""

from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl

from facebench.datasets.truth import Brief, Truth
from facebench.scoring.registry import task_of
from facebench.sealing.materials import blind_material, gallery_table
from facebench.sealing.names import PLACE, SOURCE, Names, Words, image_columns, mix, spell
from facebench.tables.problems import Problem, Rejected, listed


def blind(truth: Truth, images: Names, subjects: Names, *, keep_ids: bool, previous: Truth | None) -> Truth:
    """The `split` column is the table's own, else the previous version's, else null.

    The columns that begin with PLACE are for `divide`, which drops them.
    """
    table, columns = truth.table, image_columns(truth.table)
    places = {PLACE + name: images.places(table[name]) for name in columns}
    words = [images.shuffle[each] for each in places.values()]
    table = table.with_columns(word=_joined(words), **places)
    # In another task on pairs the label may depend on which image comes first.
    if task_of(truth.brief).matches_pairs:
        table = _with_sides_shuffled(table, pl.Series(_joined(words[::-1])))
    table = _in_order(table).with_columns(pl.col(list(dict.fromkeys(["id", *columns]))).name.prefix(SOURCE))
    table = table.with_columns(images.issue(table[name], table[PLACE + name].to_numpy()) for name in columns)
    if not keep_ids and columns != ["id"]:
        word, repeat = table["word"].to_numpy(), table.select(_repeat(["word"])).to_series().to_numpy()
        table = table.with_columns(id=spell("t", mix(mix(word + repeat) ^ word)))
    if truth.brief.gallery:
        table = table.with_columns(subjects.issue(table["label"]), pl.col("label").name.prefix(SOURCE))
    table = table.with_columns(split=_own_split(table))
    if previous:
        table = _inherit(table, previous.table)
    return Truth(_blind_brief(truth.brief, images, subjects), _in_order(table).drop("word"))


def _in_order(table: pl.DataFrame) -> pl.DataFrame:
    """By word, and then by id. Only trials with the same images share a word, so few ids are compared."""
    words = table["word"].to_numpy()
    order = np.argsort(words)
    same = np.flatnonzero(np.diff(words[order]) == 0)
    tied = np.union1d(same, same + 1)
    by_id = table.select("word", "id")[order[tied]].select(pl.arg_sort_by("word", "id")).to_series()
    order[tied] = order[tied][by_id.to_numpy()]
    return table[order]


def numbered_by_row(table: pl.DataFrame) -> bool:
    """Whether each id is no more than its row's number, as 1, p0001 or p0001-gb is."""
    numbers = (
        table["id"].cast(pl.String).str.extract(r"^\D*(\d+)(?:-[a-z]\w+)?$").cast(pl.Int64, strict=False)
    )
    return not numbers.has_nulls() and bool((numbers.diff() == 1).all())


def _own_split(table: pl.DataFrame) -> pl.Expr:
    if "split" not in table:
        return pl.lit(None, pl.String)
    # Organisers split their test rows, but each side fits its threshold on training rows of its own.
    if "role" in table and table.filter(role="train")["split"].n_unique() == 1:
        return pl.when(role="test").then("split")
    return pl.col("split")


def _joined(words: list[Words]) -> Words:
    return reduce(lambda left, right: mix(mix(left) + right), words)


def _with_sides_shuffled(table: pl.DataFrame, backwards: pl.Series) -> pl.DataFrame:
    """Orders each pair's two images by their hashes, so that the organiser's order cannot show."""
    turn = backwards < table["word"]
    others = {"word": backwards}
    for stem in ("image", "subject", PLACE + "image"):
        if f"{stem}_a" in table:
            others |= {f"{stem}_a": table[f"{stem}_b"], f"{stem}_b": table[f"{stem}_a"]}
    return table.with_columns(
        pl.when(turn).then(other).otherwise(name).alias(name) for name, other in others.items()
    )


def _repeat(columns: list[str]) -> pl.Expr:
    """Numbers the trials that have the same images. Sorting has put them next to each other."""
    row = pl.int_range(pl.len(), dtype=pl.UInt32)
    first = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in columns)
    return (row - pl.when(first).then(row).forward_fill()).alias("repeat")


def _inherit(table: pl.DataFrame, previous: pl.DataFrame) -> pl.DataFrame:
    """Each trial with the id and the side of the split that it had."""
    columns, source_id = image_columns(table), SOURCE + "id"
    if columns != image_columns(previous):
        raise Rejected(Problem("A correction names its images in the same columns as the current truth."))
    before = previous.sort(*columns, source_id)

    def matched(tie: pl.Expr) -> pl.DataFrame:
        known = before.select(pl.col(columns).cast(pl.String), tie=tie, old_id="id", old_split="split")
        rows = table.select(pl.col(columns).cast(pl.String), tie=tie)
        return rows.join(known, on=[*columns, "tie"], how="left", maintain_order="left")

    # The organiser's ids tell repeated trials apart, unless the correction has renumbered them.
    old = matched(pl.col(source_id).cast(pl.String))
    if old["old_id"].has_nulls():
        old = matched(_repeat(columns))
    table = table.with_columns(
        id=pl.coalesce(old["old_id"], "id"), split=pl.coalesce("split", old["old_split"])
    )
    if clashes := table.filter(pl.col("id").is_duplicated())[source_id].cast(pl.String).to_list():
        cause = f"The trials {listed(clashes)} would share an id that was issued for other images."
        raise Rejected(Problem(f"{cause} Give each new trial a new id."))
    return table


def _blind_brief(brief: Brief, images: Names, subjects: Names) -> Brief:
    if not images.keep:
        brief = replace(brief, aliases=())
    if not brief.gallery:
        return brief
    gallery = blind_material(gallery_table(brief), images, subjects)
    classes = subjects.issue(pl.Series("subject", brief.classes))
    return replace(brief, gallery=tuple(gallery.rows()), classes=tuple(sorted(classes)))
