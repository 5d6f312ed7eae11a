"""Each subject's images, from a table, a folder of subject folders or one of LFW's people lists."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import polars as pl

from facebench.datasets.cells import reject_cells, require_columns
from facebench.datasets.people import view2_people
from facebench.datasets.sources import Source, matching
from facebench.datasets.table.values import names
from facebench.sealing.folders import image_paths
from facebench.tables.problems import Problem, Rejected, listed

HEADINGS = (
    ("image", "image_name", "image_path", "image_id", "file", "filename", "file_name", "path"),
    ("subject", "subject_id", "person", "person_id", "identity"),
)
MOST_LFW_IMAGES = 9999


def read_images(path: Path) -> dict[str, list[str]]:
    source = Source(path.name, str(path))
    if path.is_dir():
        rows = _from_folder(path)
    else:
        rows = _from_people(source) if matching([source], r"people.*\.txt") else _from_table(source)
    images = defaultdict(list)
    for image, subject in rows:
        images[subject].append(image)
    return images


def _from_folder(folder: Path) -> Iterator[tuple[str, str]]:
    paths = [PurePosixPath(path) for path in image_paths(folder)]
    above = {path.parent.parent: path for path in paths if path.parent.name}
    loose = [path for path in paths if not path.parent.name]
    if loose or len(above) != 1:
        found = listed([str(path) for path in loose or above.values()]) or "no image"
        raise Rejected(
            Problem(
                f"Expected one folder of images for each subject, side by side, but found {found}. "
                "Move the images, or list them in a table with the columns image and subject.",
                file=str(folder),
            )
        )
    return ((str(path), path.parent.name) for path in paths)


def _from_people(source: Source) -> Iterator[tuple[str, str]]:
    for people in view2_people([source]).values():
        for name, count in people.select("subject", "images").rows():
            if count > MOST_LFW_IMAGES:
                raise source.rejected(f"{name} has {count:,} images, but LFW numbers them with four digits.")
            yield from ((f"{name}/{name}_{number:04d}.jpg", name) for number in range(1, count + 1))


def _from_table(source: Source) -> Iterator[tuple[str, str]]:
    table = source.table()
    image, subject = (next((name for name in known if name in table.frame), known[0]) for known in HEADINGS)
    with source.blamed():
        require_columns(table, [image, subject])
        rows = pl.DataFrame({"image": names(table.frame[image]), "subject": names(table.frame[subject])})
        rows = rows.cast(pl.String)
        reject_cells(table, image, rows["image"].is_null(), "needs a value")
        reject_cells(table, subject, rows["subject"].is_null(), "needs a value")
        # Either fault would put wrong labels on pairs.
        second = rows.select(pl.col("subject") != pl.col("subject").first().over("image")).to_series()
        reject_cells(table, image, second, "has another subject in an earlier row")
        spelling = pl.col("subject").first().over(pl.col("subject").str.to_lowercase())
        respelled = rows.select(pl.col("subject") != spelling).to_series()
        reject_cells(table, subject, respelled, "differs from an earlier subject only in letter case")
    return rows.unique().iter_rows()
