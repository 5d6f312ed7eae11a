"""Scores of vectors: exact ones in float64, and float32 products that only filter.

An exact score is a function of its two vectors alone, so no result depends on blocks or on the order of rows.
"""

import mmap
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, TypeVar, get_args

import numpy as np
import numpy.typing as npt
from threadpoolctl import ThreadpoolController

from facebench.metrics.estimate import Bools, Floats, Ints
from facebench.tables.arrays import Array
from facebench.tables.problems import Problem, Rejected, quoted

T = TypeVar("T")
R = TypeVar("R")
MetricName = Literal["cosine", "euclidean"]
Keys = npt.NDArray[np.float32]
# Called with the steps done and the steps in all.
Progress = Callable[[int, int], object]

# A float32 product is this close to the key of its exact score.
MARGIN = 1e-5
# Cosines are multiples of 1 / GRID, about 1.5e-11, so that equal angles tie whatever their last bits.
GRID = 2.0**36
# So many numbers are converted at a time, which keeps them in the processor's cache.
CHUNK = 1 << 17
_CHUNKS_PER_THREAD = 64
_UNLOAD_BYTES = 1 << 27
_SCATTERED_PAIRS = 64
# BLAS splits a longer sum among its threads, which changes the last bits.
_LONGEST_SUM = 8192


def require_metric(metric: str) -> None:
    if metric not in get_args(MetricName):
        raise Rejected(Problem(f"The metric is `cosine` or `euclidean`, not {quoted(metric)}."))


def silently(done: int, steps: int) -> None:
    """The progress that nobody watches."""


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def on_every_core(work: Callable[[T], R], jobs: Sequence[T]) -> Iterator[Iterator[R]]:
    """The results in order. The threads take BLAS's place, so the work between products is shared too."""
    threads = max((each["num_threads"] for each in _blas().info()), default=os.cpu_count() or 1)
    with _blas().limit(limits=1):
        pool = ThreadPoolExecutor(threads)
        try:
            yield pool.map(work, jobs)
        finally:
            pool.shutdown(cancel_futures=True)


def cut(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def runs(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """For runs of consecutive numbers, one after another: each number's run, and the number."""
    owners = np.repeat(np.arange(len(starts)), counts)
    return owners, np.arange(len(owners)) + (starts - (counts.cumsum() - counts))[owners]


def in_chunks(count: int, width: int, work: Callable[[slice], object]) -> None:
    """Calls `work` on each few of `count` rows."""
    chunks = cut(count, max(1, CHUNK // max(1, width)))

    def run(batch: slice) -> None:
        for chunk in chunks[batch]:
            work(chunk)

    if len(chunks) <= _CHUNKS_PER_THREAD:
        run(slice(None))
        return
    with on_every_core(run, cut(len(chunks), _CHUNKS_PER_THREAD)) as done:
        list(done)


def rows_of(matrix: Array, rows: Ints) -> Array:
    """A view where the rows rise in equal steps, else a copy."""
    if len(rows) > 1:
        first, second, last = rows.item(0), rows.item(1), rows.item(-1)
        steps = range(first, last + 1, max(second - first, 1))
        if len(steps) == len(rows) and rows.tolist() == list(steps):
            return matrix[first : last + 1 : steps.step]
    return matrix[rows]


def unload(matrix: Array, passed: slice) -> None:
    """In a pass over a mapped file, gives its pages back now and then, so it is never all in memory."""
    rows = max(1, _UNLOAD_BYTES // (matrix.shape[1] * matrix.itemsize))
    if passed.start // rows != passed.stop // rows:
        _give_back(matrix)


def _give_back(matrix: Array) -> None:
    owner: object = matrix
    while isinstance(owner, np.ndarray):
        # Any other map may hold changes, which would be lost.
        if isinstance(owner, np.memmap) and owner.mode != "r":
            return
        is_mapped, owner = isinstance(owner, np.memmap), owner.base
        if is_mapped and isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            owner.madvise(mmap.MADV_DONTNEED)


def _dots(a: Floats, b: Floats) -> Floats:
    """Along the last axis, each by a call of its own to BLAS."""
    dots: Floats = (a[..., None, :_LONGEST_SUM] @ b[..., :_LONGEST_SUM, None])[..., 0, 0]
    return dots + _dots(a[..., _LONGEST_SUM:], b[..., _LONGEST_SUM:]) if a.shape[-1] > _LONGEST_SUM else dots


@dataclass(frozen=True, eq=False)
class Space:
    """The vectors of some items, which are images or templates and are known by their places here."""

    matrix: Array
    rows: Ints
    metric: MetricName

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return int(self.matrix.shape[1])

    def take(self, items: Ints) -> "Space":
        return Space(self.matrix, self.rows[items], self.metric)

    def doubles(self, items: Ints | slice) -> Floats:
        return np.ascontiguousarray(rows_of(self.matrix, self.rows[items]), np.float64)

    @cached_property
    def squares(self) -> Floats:
        """Each item's squared length."""
        squares = np.empty(len(self))

        def measure(chunk: slice) -> None:
            block = self.doubles(chunk)
            squares[chunk] = _dots(block, block)

        in_chunks(len(self), self.width, measure)
        return squares

    @cached_property
    def found(self) -> Bools:
        """False for a row of zeros."""
        return self.squares > 0

    def scores(self, a: Ints, b: Ints) -> Floats:
        """The exact score of each pair; -inf where no face was found."""
        dots, squares_a, squares_b = np.empty((3, len(a)))

        def multiply(chunk: slice) -> None:
            left, right = self.doubles(a[chunk]), self.doubles(b[chunk])
            dots[chunk], squares_a[chunk], squares_b[chunk] = (
                _dots(left, right),
                _dots(left, left),
                _dots(right, right),
            )

        in_chunks(len(a), self.width, multiply)
        return self._scores(dots, squares_a, squares_b)

    def sample_scores(self, a: Ints, b: Ints) -> Floats:
        """`scores` for pairs from all over a mapped file, where reading one row may load megabytes."""
        if self.matrix.nbytes <= _UNLOAD_BYTES:
            return self.scores(a, b)
        scores = np.empty(len(a))
        for chunk in cut(len(a), _SCATTERED_PAIRS):
            scores[chunk] = self.scores(a[chunk], b[chunk])
            _give_back(self.matrix)
        return scores

    def scores_at(self, a: Ints, b: Ints, cells: Ints) -> Floats:
        """The exact scores of some cells, counted row by row, of the block of `a` against `b`."""
        if not len(cells):
            return np.empty(0)
        if 8 * len(cells) < len(a) * len(b):
            rows, columns = np.divmod(cells, len(b))
            return self.scores(a[rows], b[columns])
        # Where all vectors are nearly the same, gathering them pair by pair would take hours.
        left, dots = self.doubles(a)[:, None], np.empty((len(a), len(b)))
        for chunk in cut(len(b), max(1, CHUNK // self.width)):
            dots[:, chunk] = _dots(left, self.doubles(b[chunk]))
        return self._scores(dots, self.squares[a, None], self.squares[b]).take(cells)

    @np.errstate(all="ignore")
    def _scores(self, dots: Floats, squares_a: Floats, squares_b: Floats) -> Floats:
        products = squares_a * squares_b
        if self.metric == "cosine":
            scores = np.rint(dots / np.sqrt(products) * GRID) / GRID
        else:
            scores = -np.sqrt(np.maximum(squares_a + squares_b - 2 * dots, 0))
        return np.where(products > 0, scores + 0.0, -np.inf)

    @cached_property
    def _longest_square(self) -> float:
        return float(self.squares.max(initial=0)) or 1.0

    def keys(self, scores: Floats) -> Floats:
        """The scores on the scale of the filter's products, which rises with them."""
        return scores if self.metric == "cosine" else -(scores**2) / (2 * self._longest_square)

    def factors(self, items: Ints, *, right: bool = False) -> Keys:
        """For items whose face was found: the left ones times the right ones' transpose are their keys."""
        is_cosine, squares = self.metric == "cosine", self.squares[items]
        factors = np.ones((len(items), self.width + (0 if is_cosine else 2)), np.float32)
        scales = (squares if is_cosine else np.full(len(items), self._longest_square)) ** -0.5
        block = rows_of(self.matrix, self.rows[items])
        np.multiply(block, scales.astype(np.float32)[:, None], out=factors[:, : self.width], casting="unsafe")
        if not is_cosine:
            factors[:, self.width + right] = -squares / (2 * self._longest_square)
        return factors
