"""Which column of an organiser's table is which. Known headings say so, or the organiser does."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from facebench.datasets.truth import SLICE_PREFIX
from facebench.predictions.names import EXTENSION
from facebench.tables.grid import is_number
from facebench.tables.problems import Problem, Question, Rejected, Unclear, listed, quoted
from facebench.tables.table import SHOWN_COLUMNS, Table, plain_name

NAMES = ("id", "image", "image_a", "image_b")
SUBJECTS = ("subject", "subject_a", "subject_b")
COLUMNS = (*NAMES, *SUBJECTS, "label", "fold", "role", "split")
# The headings of a Kaggle solution file.
KAGGLE = {"label": "expected", "split": "usage"}


def with_our_headings(table: Table, given: Mapping[str, str], notes: list[str]) -> Table:
    """`given` says for some of our headings which column is meant, by its heading or its number from 1."""
    if _has_unseen_header(table, given):
        table = table.with_first_row_as_header()
    notes += table.notes
    theirs = [plain_name(heading) for heading in table.headings]
    places = _given_places(table, given)
    for name, other in KAGGLE.items():
        is_free = other in theirs and theirs.index(other) not in places.values()
        if is_free and "expected" in theirs and name not in (*theirs, *places):
            places[name] = theirs.index(other)
    if not {*theirs, *places} & set(NAMES):
        places |= _image_places(table, taken=set(places.values()))
    ours = {place: name for name, place in places.items()}
    names = [ours.get(place, "" if name in places else name) for place, name in enumerate(theirs)]
    used = [name for name in names if name in COLUMNS or name.startswith(SLICE_PREFIX)]
    if twice := [name for name in used if used.count(name) > 1]:
        raise Rejected(Problem(f"Two columns are named `{twice[0]}`. Remove or rename one."))
    spare = [key for key, name in zip(table.keys(), names, strict=True) if name not in used]
    if "label" not in used:
        raise _which(table, "label", "holds the labels", spare)
    if not set(used) & set(NAMES):
        raise _which(table, "id", "names the trials", spare)
    if spare:
        notes.append(f"Ignored the columns {listed(spare)}. A slice's name begins with {SLICE_PREFIX}.")
    kept = [place for place, name in enumerate(names) if name in used]
    frame = pl.DataFrame({names[place]: table.frame.to_series(place) for place in kept})
    return replace(
        table, frame=frame, headings=tuple(table.headings[place] or names[place] for place in kept)
    )


def _has_unseen_header(table: Table, given: Mapping[str, str]) -> bool:
    """In a table with no numbers, the first row is a header if a column of repeated values lacks it."""
    first = [str(cell) for cell in table.frame.row(0)]
    if any(table.headings) or any(map(is_number, first)) or given.get("label", "").isdigit():
        return False
    if set(given.values()) & set(first):
        return True
    tops = (column.head(1000) for column in table.frame)
    return any(top.is_unique()[0] and 4 * top.n_unique() <= len(top) for top in tops)


def _given_places(table: Table, given: Mapping[str, str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for name, key in given.items():
        if name not in COLUMNS and not (name.startswith(SLICE_PREFIX) and name == plain_name(name)):
            known = ", ".join(COLUMNS)
            raise Rejected(Problem(f"{quoted(name)} is none of the headings {known} and {SLICE_PREFIX}NAME."))
        if (place := table.find(str(key))) is None:
            columns = listed(table.keys())
            raise Rejected(Problem(f"The table has no column {quoted(key)}. Its columns are {columns}."))
        if place in places.values():
            raise Rejected(Problem(f"The column {quoted(key)} was given two headings. Give it one."))
        places[name] = place
    return places


def _image_places(table: Table, *, taken: set[int]) -> dict[str, int]:
    """Takes one column of image files as each trial's image, and two as its pair."""
    images = [
        place
        for place, column in enumerate(table.frame)
        if place not in taken and column.dtype == pl.String and column.head(100).str.contains(EXTENSION).all()
    ]
    names = {1: ["image"], 2: ["image_a", "image_b"]}.get(len(images), [])
    return dict(zip(names, images, strict=False))


def _which(table: Table, name: str, purpose: str, spare: list[str]) -> Rejected:
    headings = [heading for heading in table.headings if heading]
    example = "id label" if table.frame.width == 2 else "image_a image_b label"
    found = f"Its columns are {listed(headings)}. Rename one" if headings else ""
    cause = f"The table has no column `{name}`. {found or f'It has no header. Add one, such as `{example}`'}"
    if not spare:
        return Rejected(Problem(f"The table has no column `{name}`. Add one that {purpose}."))
    question = Question("headings", tuple(f"{name}={key}" for key in spare[:SHOWN_COLUMNS]))
    return Unclear(Problem(f"{cause}, or say which column {purpose}."), question=table.shown_with(question))
