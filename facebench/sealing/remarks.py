"""What the organiser should know about a split that is less than clean."""

from collections.abc import Iterator, Mapping

import polars as pl

from facebench.datasets.truth import Truth
from facebench.sealing.names import SOURCE, distinct, image_columns, subject_columns


def split_remarks(truths: Mapping[str, Truth], previous: Mapping[str, Truth]) -> Iterator[str]:
    shown, hidden = [], []
    for slug, truth in truths.items():
        table = truth.table
        images = [SOURCE + name for name in image_columns(table)]
        things, columns = (
            ("subjects", subject_columns(table)) if subject_columns(table) else ("images", images)
        )
        # A trial that is known by its id alone shares nothing.
        if columns != [SOURCE + "id"] and (shared := _common(*_sides(table, columns))):
            yield (
                f"{slug} is split by trial, with {shared:,} {things} on both sides, so public feedback tells "
                f"a little about the private split. To avoid that, list trials that connect fewer {things}, "
                "as `facebench pairs` does."
            )
        if slug in previous:
            before = previous[slug].table.select(pl.col("id").cast(table["id"].dtype), before="split")
            if moved := len(
                table.select("id", "split").join(before, "id").filter(pl.col("split") != pl.col("before"))
            ):
                yield f"{slug}: the `split` column moves {moved:,} trials to the other side."
        if len(truths) > 1:
            public, private = _sides(table, images)
            shown.append(public.filter(~public.is_in(private.implode())))
            hidden.append(private.filter(~private.is_in(public.implode())))
    if crossed := _common(distinct(shown), distinct(hidden)):
        yield f"{crossed:,} images are public in one protocol and private in another."


def _sides(table: pl.DataFrame, columns: list[str]) -> tuple[pl.Series, pl.Series]:
    public = table["split"] == "public"
    return (
        distinct(table[name].filter(public) for name in columns),
        distinct(table[name].filter(~public) for name in columns),
    )


def _common(left: pl.Series, right: pl.Series) -> int:
    return int(left.is_in(right.implode()).sum())
