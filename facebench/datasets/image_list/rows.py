"""An image list's rows, from a table, from one folder for each subject, or from LFW's people.txt."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from facebench.datasets.cells import reject_cells, require_columns
from facebench.datasets.columns import naturally
from facebench.datasets.people import view2_people
from facebench.datasets.sources import Source, matching, only_one
from facebench.datasets.table import values
from facebench.datasets.table.protocol import TABLE_FILE
from facebench.datasets.truth import SLICE_PREFIX
from facebench.tables.problems import Problem, Rejected, counted, listed, quoted
from facebench.tables.table import Table

IMAGE_FILE = r".*\.(jpe?g|png|bmp|p[gpb]m|tiff?|webp|gif|jp2)"
PEOPLE_FILE = r"people\.(txt|csv)"
# A count alone on its line, or the header of Kaggle's copy.
PEOPLE_START = r"\W*(\d+\s*\n|name\W+images)"
ROLES = {"gallery": "gallery", "probe": "probe", "probes": "probe", "query": "probe"}
# Other headings for the two columns that every list has.
OTHER_HEADINGS = {
    "image": ("path", "file", "filename", "file_name", "image_path", "img"),
    "subject": ("subject_id", "identity", "person", "person_id", "label"),
}
WANTED = "a table with `image` and `subject`, a folder of images for each subject, or people.txt"


def read_rows(sources: Sequence[Source], notes: list[str]) -> tuple[pl.DataFrame, Source]:
    """The rows, and the file that holds them or the first of their images."""
    named = [source for source in sources if source.named]
    images = [] if named else matching(sources, IMAGE_FILE)
    if len({image.path.rpartition("/")[0] for image in images}) > 1:
        if lists := matching(sources, r".*\.(csv|tsv|xlsx|parquet)"):
            notes.append(f"The folders tell the subjects. To use {quoted(lists[0].name)}, name it instead.")
        return _from_folders(images), images[0]
    people = matching(sources, PEOPLE_FILE)[-1:]
    source = (
        people[0]
        if people and not named
        else only_one(matching(sources, TABLE_FILE) or sources, TABLE_FILE, WANTED)
    )
    if matching([source], r"people.*\.(txt|csv)") and re.match(PEOPLE_START, source.text()):
        return _from_counts(view2_people([source])["people.csv"]), source
    table = source.table()
    with source.blamed():
        return _from_table(table, notes), source


def _from_counts(people: pl.DataFrame) -> pl.DataFrame:
    if people["images"].to_numpy().max() > 9999:
        raise Rejected(Problem("A person of people.txt has more than 9,999 images. Download the list again."))
    rows = people.filter(pl.col("images") > 0).select(
        "subject", number=pl.int_ranges(1, pl.col("images") + 1)
    )
    name = pl.format("{}/{}_{}.jpg", "subject", "subject", pl.col("number").cast(pl.String).str.zfill(4))
    return rows.explode("number").select(name.alias("image"), "subject")


def _from_folders(images: Sequence[Source]) -> pl.DataFrame:
    paths = naturally(image.path for image in images)
    root = posixpath.commonpath(paths)
    parts = [path.removeprefix(root).strip("/").split("/") for path in paths]
    has_roles = all(each[0].lower() in ROLES for each in parts)
    if odd := ["/".join(each) for each in parts if len(each) != 2 + has_roles]:
        raise Rejected(
            Problem(
                f"Expected SUBJECT/IMAGE, perhaps within gallery/ and probe/, but found {listed(odd)}. For "
                "other folders, list the images in a table with `image` and `subject`."
            )
        )
    subjects = pl.Series([each[-2] for each in parts]).str.normalize("NFC")
    rows = pl.DataFrame({"image": ["/".join(each) for each in parts], "subject": subjects})
    return (
        rows.with_columns(role=pl.Series([ROLES[each[0].lower()] for each in parts])) if has_roles else rows
    )


def _from_table(table: Table, notes: list[str]) -> pl.DataFrame:
    table = _with_our_headings(table)
    require_columns(table, ["image", "subject"])
    frame = table.frame
    columns = {name: values.names(frame[name]) for name in ("image", "template", "media") if name in frame}
    columns["subject"] = values.subjects(frame["subject"]).cast(pl.String)
    for name, meanings in {"role": ROLES, "split": values.SPLITS}.items():
        if name in frame:
            columns[name] = values.words(table, name, meanings)
    for name in columns.keys() - {"role"}:
        reject_cells(table, name, columns[name].is_null(), "needs a value")
    if "media" in columns:
        require_columns(table, ["template"])
    slices = {name: values.categories(frame[name]) for name in frame.columns if name.startswith(SLICE_PREFIX)}
    rows = pl.DataFrame(columns | slices)
    notes += table.notes
    if ignored := [table.heading(name) or name for name in frame.columns if name not in rows]:
        notes.append(f"Ignored the columns {listed(ignored)}. A slice's name begins with {SLICE_PREFIX}.")
    _check_agreement(table, rows)
    kept = rows.unique(
        ["image", "template"] if "template" in rows else "image", keep="first", maintain_order=True
    )
    if len(kept) < len(rows):
        notes.append(f"Ignored {counted(len(rows) - len(kept), 'row')} with the image of an earlier one.")
    return kept


def _with_our_headings(table: Table) -> Table:
    if not any(table.headings) and {"image", "subject"} & {str(cell).lower() for cell in table.frame.row(0)}:
        table = table.with_first_row_as_header()
    renamed = {}
    for name, others in OTHER_HEADINGS.items():
        if name not in table.frame and len(found := [other for other in others if other in table.frame]) == 1:
            renamed[found[0]] = name
    return replace(table, frame=table.frame.rename(renamed))


def _check_agreement(table: Table, rows: pl.DataFrame) -> None:
    unit = "template" if "template" in rows else "image"
    for name, key in (("subject", "image"), ("subject", unit), ("role", unit), ("split", "subject")):
        if name in rows and not rows[key].is_unique().all():
            differs = rows.select(pl.col(name).ne_missing(pl.col(name).first().over(key))).to_series()
            reject_cells(table, name, differs, f"differs from an earlier row of the same {key}")
