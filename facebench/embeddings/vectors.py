"""Finds each image's row among a file's embeddings, and checks it. Nothing here sees a label."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from facebench.datasets.truth import Trials
from facebench.embeddings.contents import NAME_KEY, STATED, Embeddings
from facebench.embeddings.images import names_of, require_embeddings
from facebench.embeddings.limits import LONGEST, SHORTEST, check_dimensions
from facebench.embeddings.space import MetricName, in_chunks, require_metric, rows_of, unload
from facebench.metrics.estimate import Ints
from facebench.predictions.keys import IN_ORDER
from facebench.predictions.lookup import ABSENT
from facebench.predictions.names import Names
from facebench.predictions.read_as import ReadAs
from facebench.scoring.registry import task_of
from facebench.tables.arrays import Array
from facebench.tables.problems import Problem, Rejected, Unclear, counted, listed, quoted
from facebench.tables.table import plain_name

NO_FACE = "Write a row of zeros where no face was found."
TRANSPOSED = "The matrix is transposed: it has a column for each image. Save `matrix.T`, with a row for each."
EACH_IMAGE = "one for each image of images.csv"
ADD_NAMES = "Save the images' names beside the matrix."
# Two passes of one image through a network may differ this much, beside the vector's largest number.
REPEAT_TOLERANCE = 1e-2


class Uncovered(Rejected):
    """The file may be sound, but it lacks images of this protocol."""


@dataclass(frozen=True, eq=False)
class Vectors:
    """Checked embeddings for one protocol."""

    matrix: Array
    # The matrix's row for each of `images`.
    rows: Ints
    # None where the matrix has two rows for each pair.
    images: Names | None
    metric: MetricName = "cosine"
    # The heading of the file's names; None where only the order of the rows says whose they are.
    named_by: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def read_as(self) -> ReadAs:
        return ReadAs(None, "image" if self.named_by else "order")


def check_embeddings(
    embeddings: Embeddings,
    trials: Trials,
    *,
    metric: MetricName = "cosine",
    in_order: bool = False,
    dataset_images: Callable[[], pl.Series] | None = None,
) -> Vectors:
    """Rows without names follow the protocol's images.csv, or the dataset's, or are two for each pair.

    On a sealed protocol such rows need `in_order`, as no label may show that their order is wrong.
    """
    require_metric(metric)
    require_embeddings(trials)
    if not len(embeddings.matrix):
        raise Rejected(Problem("The matrix has no rows. Check that it was filled before it was saved."))
    if column := _naming_column(embeddings, trials):
        vectors = _by_name(embeddings, column, names_of(trials), dataset_images)
    else:
        vectors = _by_order(embeddings.matrix, trials, dataset_images)
        if trials.sealed and not in_order:
            cause = "The file does not name its images, and a sealed protocol cannot check their order."
            remedy = "Add the names, or confirm that the rows follow images.csv."
            raise Unclear(Problem(f"{cause} {remedy}"), question=IN_ORDER)
    check_dimensions(vectors.matrix.shape[1])
    return replace(vectors, metric=metric, notes=embeddings.notes + vectors.notes + _check_numbers(vectors))


def _names_images(trials: Trials) -> bool:
    return "image_a" in trials.table or trials.images is not None or not task_of(trials.brief).matches_pairs


def _naming_column(embeddings: Embeddings, trials: Trials) -> str | None:
    """Of the file's columns, the one that names most of the images."""
    height = len(embeddings.matrix)
    if not embeddings.labels or not _names_images(trials):
        return None
    images = names_of(trials)
    fitting = {key: column for key, column in embeddings.labels.items() if len(column) == height}

    def merit(key: str) -> tuple[int, bool, bool]:
        column = fitting[key]
        found = images.find(column.gather_every(max(1, height // 2000))) if len(fitting) > 1 else np.empty(0)
        return len(np.unique(found[found != ABSENT])), _is_named(key), column.dtype == pl.String

    for key in sorted(fitting, key=merit, reverse=True):
        column = fitting[key]
        is_text = column.dtype == pl.String and not Names(column.drop_nulls()).are_numerals
        # Other whole numbers are class labels or an index.
        are_ids = (_is_named(key) or not _is_index(column)) and images.share(column) > 0.5
        if is_text or are_ids or key in STATED:
            return key
    for key, column in embeddings.labels.items():
        is_setting = len(column) == 1 and key not in STATED
        if len(column) != height and not is_setting and (column.dtype == pl.String or _is_named(key)):
            if len(column) == embeddings.matrix.shape[1]:
                raise Rejected(Problem(TRANSPOSED))
            cause = f"{quoted(key)} has {len(column):,} names, but the matrix has {height:,} rows."
            raise Rejected(Problem(f"{cause} Give each row one name."))
    return None


def _is_named(key: str) -> bool:
    return NAME_KEY.search(plain_name(key)) is not None


def _is_index(column: pl.Series) -> bool:
    """Whether the numbers only count the rows, or repeat as labels do."""
    numbers = column.cast(pl.Int64, strict=False)
    return not numbers.is_unique().all() or np.array_equal(numbers, np.arange(len(numbers)))


def _why_none_fits(names: pl.Series, dataset_images: Callable[[], pl.Series] | None) -> str:
    if dataset_images and (Names(dataset_images()).find(names) != ABSENT).any():
        return "The file has only images of other protocols."
    return f"The file's names, such as {quoted(names[0])}, are not in images.csv."


def _by_name(
    embeddings: Embeddings, key: str, images: Names, dataset_images: Callable[[], pl.Series] | None
) -> Vectors:
    names, matrix = embeddings.labels[key], embeddings.matrix
    places = images.find(names)
    named = np.flatnonzero(places != ABSENT)
    counts = np.bincount(places[named], minlength=len(images.known))
    if len(missing := np.flatnonzero(counts == 0)):
        absent = listed(images.known.gather(missing[:5]).to_list(), total=len(missing))
        remedy = NO_FACE if len(named) else _why_none_fits(names, dataset_images)
        raise Uncovered(Problem(f"No embedding for {counted(len(missing), 'image')}: {absent}. {remedy}"))
    if counts.max() > 1:
        # Beside a name as it is issued, another spelling is another image, such as a blurred copy.
        is_exact = (
            images.known.gather(places[named]).cast(pl.String) == names.gather(named).cast(pl.String)
        ).to_numpy()
        named = named[is_exact | ~np.isin(places[named], places[named[is_exact]])]
    rows = np.empty(len(counts), np.intp)
    rows[places[named[::-1]]] = named[::-1]
    repeats = named[rows[places[named]] != named]
    _check_repeats(matrix, repeats, rows[places[repeats]], names)
    notes = []
    if extra := len(names) - len(named):
        notes.append(f"Ignored {counted(extra, 'image')} that the protocol does not use.")
    if len(repeats):
        notes.append(
            f"Ignored {counted(len(repeats), 'row')} with the image and the vector of an earlier one."
        )
    return Vectors(matrix, rows, images, named_by=key, notes=tuple(notes))


def _check_repeats(matrix: Array, repeats: Ints, firsts: Ints, names: pl.Series) -> None:
    def check(chunk: slice) -> None:
        again, first = (matrix[rows[chunk]].astype(np.float64) for rows in (repeats, firsts))
        gaps = np.abs(again - first).max(axis=1, initial=0)
        if len(odd := np.flatnonzero(gaps > REPEAT_TOLERANCE * np.abs(first).max(axis=1, initial=0))):
            a, b = int(firsts[chunk][odd[0]]), int(repeats[chunk][odd[0]])
            cause = f"Rows {a + 1:,} and {b + 1:,} both name {quoted(names[b])}, with different vectors."
            raise Rejected(Problem(f"{cause} Give each image one row."))

    in_chunks(len(repeats), matrix.shape[1], check)


def _by_order(matrix: Array, trials: Trials, dataset_images: Callable[[], pl.Series] | None) -> Vectors:
    height, width = matrix.shape
    images = names_of(trials) if _names_images(trials) else None
    by_pair = task_of(trials.brief).matches_pairs and not trials.sealed and trials.images is None
    if images and height == len(images.known):
        return Vectors(matrix, np.arange(height), images, notes=("Took the rows to follow images.csv.",))
    if by_pair and height == 2 * trials.table.height:
        return Vectors(matrix, np.arange(height), None, notes=("Took the rows to be two for each pair.",))
    heights = {}
    if images:
        # Last, as it lists the images of every protocol.
        everyone = dataset_images() if dataset_images else images.known
        if height == len(everyone):
            rows = Names(everyone).find(images.known)
            return Vectors(matrix, rows, images, notes=("Took the rows to follow the dataset's images.csv.",))
        # A server's images.csv is the dataset's. Only a package has a shorter one.
        heights[len(images.known if trials.brief.embeddings_only else everyone)] = EACH_IMAGE
    if by_pair:
        heights[2 * trials.table.height] = "two for each pair"
    if width in heights or (images and width == len(images.known)):
        raise Rejected(Problem(TRANSPOSED))
    raise unnamed_rows(height, heights, ADD_NAMES if images else "Keep the list's order.")


def unnamed_rows(height: int, heights: dict[int, str], remedy: str = ADD_NAMES) -> Uncovered:
    """`heights` says what each right number of rows would mean."""
    wanted = " or ".join(f"{count:,} ({meaning})" for count, meaning in heights.items())
    return Uncovered(Problem(f"The matrix has {height:,} rows and no names. It needs {wanted}. {remedy}"))


def _check_numbers(vectors: Vectors) -> tuple[str, ...]:
    """Rejects what cannot be scored, and notes the rows of zeros."""
    matrix, rows = vectors.matrix, vectors.rows
    squares = np.empty(len(rows))

    @np.errstate(all="ignore")
    def measure(chunk: slice) -> None:
        block = rows_of(matrix, rows[chunk]).astype(np.float32, copy=False)
        squares[chunk] = (block[:, None] @ block[:, :, None]).ravel()
        unload(matrix, chunk)

    in_chunks(len(rows), matrix.shape[1], measure)
    odd = np.flatnonzero(~((squares >= SHORTEST**2) & (squares <= LONGEST**2)))
    is_zero = np.zeros(len(odd), bool)

    def find_zeros(chunk: slice) -> None:
        is_zero[chunk] = ~matrix[rows[odd[chunk]]].any(axis=1)

    in_chunks(len(odd), matrix.shape[1], find_zeros)
    if len(wrong := odd[~is_zero]):
        place = int(wrong[0])
        image = f" ({quoted(vectors.images.known[place])})" if vectors.images else ""
        others = f" The same goes for {len(wrong) - 1:,} more." if len(wrong) > 1 else ""
        if np.isfinite(matrix[rows[place]]).all():
            cause, remedy = f"has a length outside {SHORTEST:g} to {LONGEST:g}", "Scale the vectors."
        else:
            cause, remedy = "holds NaN or infinity", NO_FACE
        raise Rejected(Problem(f"Row {rows[place] + 1:,}{image} {cause}. {remedy}{others}"))
    if len(odd) == len(rows):
        raise Rejected(Problem("Every row is zeros. Check that the matrix was filled before it was saved."))
    return (f"Took {counted(len(odd), 'row')} of zeros to mean that no face was found.",) if len(odd) else ()
