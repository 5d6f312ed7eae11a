"""An image list as the protocols `all-pairs` and, where it has a gallery, `identification`."""

from collections.abc import Sequence

import polars as pl

from facebench.datasets.image_list.rows import IMAGE_FILE, read_rows
from facebench.datasets.sources import Source, matching
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec
from facebench.datasets.table.protocol import with_slices
from facebench.datasets.truth import SLICE_PREFIX, Brief, Truth
from facebench.scoring.all_pairs.tails import MOST_GENUINE
from facebench.scoring.all_pairs.task import ALL_PAIRS
from facebench.tables.problems import Problem, Rejected, counted

EMBED = "Give one embedding for each image."
EVERY_PAIR = f"{EMBED} Every two images are compared."
SEARCH = f"{EMBED} Each probe is searched for in a gallery, which need not hold its subject."


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    notes: list[str] = []
    rows, source = read_rows(sources, notes)
    images = rows.select(name for name in ("image", "template", "media", "split") if name in rows)
    items = with_slices(_items(rows), notes)
    protocols = []
    if cause := _why_no_pairs(items):
        notes.append(cause)
    else:
        truth = Truth(Brief(ALL_PAIRS.name), items.drop("role", strict=False), images)
        protocols.append(ProtocolSpec("all-pairs", "All pairs", EVERY_PAIR, truth, question=EVERY_PAIR))
    if "role" in items and items["role"].count():
        protocols.append(_identification(items, images))
    if not protocols:
        raise Rejected(Problem(f"{cause} Change the list, or give it a gallery in a column `role`."))
    title = source.path.partition("/")[0] if matching([source], IMAGE_FILE) else source.name
    return DatasetSpec(
        title.partition(".")[0], "", tuple(protocols), protocols[0].slug, published=False, notes=tuple(notes)
    )


def _items(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each image, or for each template. A template whose images differ is in no slice."""
    rows = rows.rename({"subject": "label"})
    if "template" not in rows:
        return rows.rename({"image": "id"})
    slices = [pl.col(name) for name in rows.columns if name.startswith(SLICE_PREFIX)]
    firsts = (pl.col(name).first() for name in ("label", "role", "split") if name in rows)
    shared = (pl.when(column.n_unique() == 1).then(column.first()) for column in slices)
    return rows.group_by(id="template", maintain_order=True).agg(*firsts, *shared)


def _why_no_pairs(items: pl.DataFrame) -> str | None:
    sizes = items["label"].unique_counts().cast(pl.Int64)
    if (genuines := int((sizes * (sizes - 1)).sum()) // 2) > MOST_GENUINE:
        return f"All pairs cannot be scored: {genuines:,} are genuine, and the limit is {MOST_GENUINE:,}."
    lack = ALL_PAIRS.lack(items, items)
    return lack and f"All pairs cannot be scored: the list has {lack}."


def _identification(items: pl.DataFrame, images: pl.DataFrame) -> ProtocolSpec:
    gallery = items.filter(role="gallery").select(image=pl.col("id").cast(pl.String), subject="label")
    probes, classes = items.filter(role="probe").drop("role"), gallery["subject"].unique().sort()
    if len(classes) < 2 or not probes["label"].is_in(classes.implode()).any():
        found = f"{counted(len(classes), 'subject')} in the gallery and {counted(len(probes), 'probe')}"
        needs = "two gallery subjects or more, and a probe of one of them"
        raise Rejected(Problem(f"The roles give {found}. A search needs {needs}."))
    truth = Truth(
        Brief("identification", classes=tuple(classes), gallery=tuple(gallery.rows())), probes, images
    )
    return ProtocolSpec(
        "identification",
        "Identification",
        f"{SEARCH} A matrix of scores of the probes against the gallery works too.",
        truth,
        materials={"gallery.csv": gallery},
        question=SEARCH,
    )
