"""An organiser's table as one protocol: a regression, a classification or a verification."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from facebench.datasets.cells import reject_cells, require_columns
from facebench.datasets.columns import naturally, pair_ids, slice_column
from facebench.datasets.registry import TABLE_TASKS
from facebench.datasets.sources import Source, only_one
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec
from facebench.datasets.table import values
from facebench.datasets.table.headings import NAMES, SUBJECTS, with_our_headings
from facebench.datasets.truth import SLICE_PREFIX, Brief, Truth
from facebench.scoring.registry import TASKS
from facebench.scoring.task import TableImport, Task
from facebench.tables.problems import Problem, Rejected, counted
from facebench.tables.table import Table

TABLE_FILE = r".*\.(csv|tsv|txt|xlsx|parquet|jsonl?)(\.gz)?"
# A number, or a range of numbers such as 3-4 or 10+.
QUANTITY = r"-?[\d.]+(\s*[-\N{EN DASH}]\s*[\d.]+|\+)?"
MOST_VALUES = 500


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    task, table_import = _task(options)
    source = only_one(sources, TABLE_FILE, "a table (CSV, xlsx, Parquet or JSON)")
    table = source.table()
    notes: list[str] = []
    with source.blamed():
        truth, materials = truth_of(table, task, notes, headings=options.headings, scale=options.scale)
    protocol = ProtocolSpec("main", "Main", table_import.description, truth, materials=materials)
    title = source.name.partition(".")[0]
    return DatasetSpec(title, "", (protocol,), default="main", published=False, notes=tuple(notes))


def truth_of(
    table: Table,
    task: Task,
    notes: list[str],
    *,
    headings: Mapping[str, str],
    scale: tuple[float, float] | None = None,
) -> tuple[Truth, dict[str, pl.DataFrame]]:
    """The truth, and the lists to hand out. `notes` gains what was ignored."""
    assert task.table_import
    table = _without_ignored(with_our_headings(table, headings, notes), notes)
    _check_sides(table)
    return _truth(_rows(table, task, task.table_import.read_labels(table, scale)), task, scale, notes)


def _task(options: ImportOptions) -> tuple[Task, TableImport]:
    task = TASKS.get(options.task or "")
    if not task or not task.table_import:
        raise Rejected(Problem(f"Give the table's task (--task): {' or '.join(TABLE_TASKS)}."))
    if options.scale and not task.has_scale:
        raise Rejected(Problem(f"A {task.name} has no scale. Leave out --scale."))
    if options.scale and not -math.inf < options.scale[0] < options.scale[1] < math.inf:
        raise Rejected(Problem("Give the lowest rating and then the highest (--scale), such as 1 5."))
    return task, task.table_import


def _without_ignored(table: Table, notes: list[str]) -> Table:
    """Kaggle's `Usage` marks the rows that are not scored."""
    if "split" not in table.frame:
        return table
    ignored = table.frame["split"].cast(pl.String).str.to_lowercase().eq_missing("ignored")
    if not ignored.any():
        return table
    notes.append(f"Left out {counted(int(ignored.sum()), 'row')} marked `Ignored`.")
    return table.without(ignored)


def _check_sides(table: Table) -> None:
    for stem in ("image", "subject"):
        if sides := {f"{stem}_a", f"{stem}_b"} & set(table.frame.columns):
            require_columns(table, [f"{stem}_a", f"{stem}_b"])
        if sides and stem in table.frame:
            raise Rejected(Problem(f"Keep either `{stem}`, or `{stem}_a` and `{stem}_b`."))


def _rows(table: Table, task: Task, labels: pl.Series) -> pl.DataFrame:
    """All rows, training rows too, typed and checked."""
    frame = table.frame
    columns = {name: values.names(frame[name]) for name in NAMES if name in frame}
    columns |= {name: values.subjects(frame[name]) for name in SUBJECTS if name in frame}
    columns["label"] = labels
    if "fold" in frame:
        columns["fold"] = values.folds(table)
    for name, meanings in {"role": values.ROLES, "split": values.SPLITS}.items():
        if name in frame:
            columns[name] = values.words(table, name, meanings)
    train = columns["role"] == "train" if "role" in frame else pl.repeat(False, frame.height, eager=True)
    for name, column in columns.items():
        empty = column.is_null() & ~train if name in ("fold", "split") else column.is_null()
        reject_cells(table, name, empty, "needs a value")
    slices = {name: values.categories(frame[name]) for name in frame.columns if name.startswith(SLICE_PREFIX)}
    rows = _with_ids(pl.DataFrame(columns | slices))
    _check_rows(table, rows, task, train)
    return rows


def _with_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Where the table has none, an image is its trial's id, and pairs are numbered."""
    if "id" in rows:
        return rows
    return rows.rename({"image": "id"}) if "image" in rows else rows.select(pair_ids(), pl.all())


def _may_repeat(ids: pl.Series) -> bool:
    """Among millions of ids, sorting rules out a repeat far sooner than a search for one."""
    keys = ids.to_numpy() if ids.dtype.is_integer() and ids.is_sorted() else np.sort(ids.hash().to_numpy())
    return bool((keys[1:] == keys[:-1]).any())


def _check_rows(table: Table, rows: pl.DataFrame, task: Task, train: pl.Series) -> None:
    if _may_repeat(rows["id"]):
        name = "id" if "id" in table.frame else "image"
        reject_cells(table, name, ~rows["id"].is_first_distinct(), f"is an earlier row's {name} too")
    if task.matches_pairs and "subject_a" in rows:
        a, b = rows["subject_a"], rows["subject_b"]
        same = a == b if a.dtype == b.dtype else a.cast(pl.String) == b.cast(pl.String)
        reject_cells(table, "label", same != rows["label"], "disagrees with the row's two subjects")
    if not task.matches_pairs and "image" in rows:
        handed_out = rows["image"].is_in(rows["image"].filter(train).implode())
        reject_cells(
            table, "image", handed_out & ~train, "is a training row's image, whose label is handed out"
        )


def _truth(
    rows: pl.DataFrame, task: Task, scale: tuple[float, float] | None, notes: list[str]
) -> tuple[Truth, dict[str, pl.DataFrame]]:
    train, test = rows.clear(), rows
    if "role" in rows:
        train, test = (rows.filter(pl.col("role") == role) for role in ("train", "test"))
    if not test.height or test["label"].min() == test["label"].max():
        raise Rejected(Problem("The test rows need two different labels or more, or nothing can be scored."))
    classes = tuple(_distinct(rows["label"])) if task.has_classes else ()
    ordered = bool(classes) and all(re.fullmatch(QUANTITY, name) for name in classes)
    brief = Brief(task.name, scale and (float(scale[0]), float(scale[1])), classes, ordered)
    materials = {}
    trials = test.drop("role", strict=False)
    if train.height and task.matches_pairs:
        trials = _with_training_pairs(rows)
    elif train.height:
        materials["train.csv"] = train.select(name for name in (*NAMES, "label") if name in train)
    return Truth(brief, with_slices(trials, notes)), materials


def _with_training_pairs(rows: pl.DataFrame) -> pl.DataFrame:
    if "fold" in rows:
        raise Rejected(
            Problem(
                "A threshold is fitted on the other folds or on the training rows. Drop `fold` or `role`."
            )
        )
    return rows.with_columns(pl.col("split").fill_null("public")) if "split" in rows else rows


def with_slices(trials: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """With the slice columns as a truth holds them, and without those that tell nothing."""
    for name in [name for name in trials.columns if name.startswith(SLICE_PREFIX)]:
        column = trials[name]
        if column.null_count() == trials.height:
            notes.append(f"Ignored `{name}`, which is empty.")
            trials = trials.drop(name)
        elif column.n_unique() == trials["label"].n_unique() == trials.n_unique([name, "label"]):
            notes.append(f"Ignored `{name}`, which only repeats the label.")
            trials = trials.drop(name)
        else:
            trials = trials.with_columns(
                slice_column(name.removeprefix(SLICE_PREFIX), column, _distinct(column))
            )
    return trials


def _distinct(column: pl.Series) -> list[str]:
    distinct = column.drop_nulls().unique()
    if len(distinct) > MOST_VALUES:
        raise Rejected(
            Problem(
                f"`{column.name}` has {len(distinct):,} different values, and the limit is {MOST_VALUES}. "
                "Group them, such as into ranges."
            )
        )
    return naturally(distinct)
