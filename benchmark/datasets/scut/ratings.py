"""All_Ratings.xlsx: one row for each rating that each rater gave."""

import polars as pl

from benchmark.datasets.cells import reject_cells, require_columns
from benchmark.datasets.scut.labels import image_name
from benchmark.datasets.sources import Source
from benchmark.tables.cells import to_integers
from benchmark.tables.problems import listed

GRADES = range(1, 6)
# The workbook's other sheets repeat these rows by subset.
SHEETS = ("ALL", "all_images")
# Less than one changed rating in sixty moves a mean.
TOLERANCE = 0.01


def read_distributions(source: Source, means: pl.DataFrame, notes: list[str]) -> pl.Series:
    """The share of each grade, for each image of `means` (id and label) in its order."""
    table = source.table(sheets=SHEETS)
    with source.blamed():
        require_columns(table, ["filename", "rating"])
        names = table.frame["filename"].cast(pl.String).fill_null("")
        images = names.replace_strict({name: image_name(name) for name in names.unique()}, default=None)
        reject_cells(
            table, "filename", ~images.is_in(means["id"].to_list()).fill_null(False), "is in no fold"
        )
        grades = to_integers(table.frame["rating"])
        reject_cells(table, "rating", ~grades.is_in(GRADES).fill_null(False), "is not a rating from 1 to 5")
    shares = [(pl.col("grade") == grade).sum() / pl.len() for grade in GRADES]
    ratings = pl.DataFrame({"id": images, "grade": grades})
    found = ratings.group_by("id").agg(pl.col("grade").mean(), shares=pl.concat_arr(shares).first())
    joined = means.join(found, on="id", how="left", maintain_order="left")
    if unrated := joined.filter(pl.col("grade").is_null())["id"].to_list():
        raise source.rejected(f"There is no rating of {listed(unrated)}. Use the release's whole workbook.")
    if apart := joined.filter((pl.col("grade") - pl.col("label")).abs() > TOLERANCE)["id"].to_list():
        notes.append(f"The ratings in {source.name} do not average to the lists' labels for {listed(apart)}.")
    return joined["shares"]
