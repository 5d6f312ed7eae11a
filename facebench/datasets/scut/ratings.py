"""All_Ratings.xlsx, with one row for each rating that each rater gave, and a table of the raters' genders."""

import polars as pl

from facebench.datasets.cells import reject_cells, require_columns
from facebench.datasets.scut.labels import image_name
from facebench.datasets.sources import Source
from facebench.tables.cells import to_integers
from facebench.tables.problems import listed

GRADES = range(1, 6)
# The workbook's other sheets repeat these rows by subset.
SHEETS = ("ALL", "all_images")
# Less than one changed rating in sixty moves a mean.
TOLERANCE = 0.01
GENDERS = {"f": "female", "female": "female", "woman": "female", "m": "male", "male": "male", "man": "male"}


def read_ratings(source: Source, means: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Each rating's id, grade and, where there is such a column, rater. `means` has each id and label."""
    table = source.table(sheets=SHEETS)
    with source.blamed():
        require_columns(table, ["filename", "rating"])
        names = table.frame["filename"].cast(pl.String).fill_null("")
        images = names.replace_strict({name: image_name(name) for name in names.unique()}, default=None)
        reject_cells(
            table, "filename", ~images.is_in(means["id"].to_list()).fill_null(False), "is in no list"
        )
        grades = to_integers(table.frame["rating"])
        reject_cells(table, "rating", ~grades.is_in(GRADES).fill_null(False), "is not a rating from 1 to 5")
    ratings = pl.DataFrame({"id": images, "grade": grades})
    found = ratings.group_by("id").agg(pl.col("grade").mean())
    joined = means.join(found, on="id", how="left", maintain_order="left")
    if unrated := joined.filter(pl.col("grade").is_null())["id"].to_list():
        raise source.rejected(f"There is no rating of {listed(unrated)}. Use the release's whole workbook.")
    if apart := joined.filter((pl.col("grade") - pl.col("label")).abs() > TOLERANCE)["id"].to_list():
        notes.append(f"The ratings in {source.name} do not average to the lists' labels for {listed(apart)}.")
    return ratings.with_columns(rater=_raters(table.frame["rater"])) if "rater" in table.frame else ratings


def distributions(ratings: pl.DataFrame, images: pl.Series) -> pl.Series:
    """The share of each grade, for each image in its order."""
    shares = [(pl.col("grade") == grade).sum() / pl.len() for grade in GRADES]
    found = ratings.group_by("id").agg(shares=pl.concat_arr(shares).first())
    return images.to_frame("id").join(found, on="id", how="left", maintain_order="left")["shares"]


def with_genders(ratings: pl.DataFrame, source: Source, notes: list[str]) -> pl.DataFrame:
    """The ratings with each rater's gender, null where the table gives none."""
    table = source.table()
    column = "sex" if "sex" in table.frame else "gender"
    with source.blamed():
        require_columns(table, ["rater", column])
        raters, words = _raters(table.frame["rater"]), table.frame[column].cast(pl.String)
        genders = words.str.to_lowercase().replace_strict(GENDERS, default=None)
        unknown = genders.is_null() & words.is_not_null()
        reject_cells(table, column, unknown, "is neither female nor male. Leave any other cell empty")
        rated = ratings["rater"].drop_nulls().unique().sort()
        reject_cells(table, "rater", ~raters.is_in(rated.implode()).fill_null(False), "gave no rating")
        reject_cells(table, "rater", ~raters.is_first_distinct(), "is on an earlier line too")
    known = pl.DataFrame({"rater": raters, "gender": genders}).drop_nulls()
    if others := rated.filter(~rated.is_in(known["rater"].implode())).to_list():
        notes.append(f"{source.name} gives no gender for {listed(others)}, who count among all raters only.")
    return ratings.join(known, on="rater", how="left")


def _raters(cells: pl.Series) -> pl.Series:
    """A spreadsheet may have turned 7 into 07 or 7.0."""
    distinct = cells.unique()
    plain = to_integers(distinct).cast(pl.String).fill_null(distinct.cast(pl.String).str.to_lowercase())
    return cells.replace_strict(distinct, plain)
