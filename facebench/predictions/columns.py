"""What each column of a file seems to be, and which of them holds the answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from facebench.tables.cells import to_booleans, to_numbers
from facebench.tables.grid import is_number
from facebench.tables.problems import Problem, Rejected, listed, quoted
from facebench.tables.table import Table, plain_name

SAMPLE_ROWS = 48

DISTANCE_WORDS = {"distance", "dist", "angle"}
SIMILARITY_WORDS = {"similarity", "similaritie", "sim"}
# Words that mark a prediction even beside a word for the truth, as in `pred_label`.
PREDICTED_WORDS = {"pred", "prediction", "predicted", "predict", "output", "estimate", "hat", "yhat", "ypred"}
ANSWER_WORDS = {"score", "cosine", "cos", "clas", "prob", "probability", "logit"}
ANSWER_WORDS |= PREDICTED_WORDS | DISTANCE_WORDS | SIMILARITY_WORDS
TRUTH_WORDS = {"gt", "label", "target", "true", "truth", "groundtruth", "actual", "ytrue", "issame", "same"}
# Words that say nothing of what a column of truth is the truth about.
FILLER_WORDS = {"y", "is", "ground", "value", "rating", "mean", "person"}
ID_WORDS = {"id", "trial", "pair", "probe", "image", "img", "file", "filename", "name", "photo"}
INDEX_WORDS = {"index", "idx", "unnamed", "level", "row", "no", "nr", "number"}


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    heading: str
    cells: pl.Series
    is_leading: bool

    def __str__(self) -> str:
        return self.heading or self.name

    @cached_property
    def sample(self) -> pl.Series:
        # An odd step, so that alternating rows both show.
        return self.cells.gather_every(len(self.cells) // SAMPLE_ROWS | 1).rechunk()

    @cached_property
    def _texts(self) -> list[str]:
        return [str(cell) for cell in self.sample.to_list() if cell is not None]

    @cached_property
    def words(self) -> set[str]:
        """The words of the heading, in the singular."""
        words = re.findall(r"[^\W\d_]+", plain_name(self.heading))
        return {word.removesuffix("s") if len(word) > 3 else word for word in words}

    @cached_property
    def is_numeric(self) -> bool:
        return 2 * sum(map(is_number, self._texts)) > len(self.sample)

    @property
    def is_text(self) -> bool:
        return bool(self._texts) and not self.is_numeric

    @cached_property
    def is_whole(self) -> bool:
        if not self.is_numeric:
            return False
        numbers = to_numbers(self.sample).drop_nulls()
        return (numbers == numbers.floor()).all()

    @property
    def is_varied(self) -> bool:
        return 2 * len(set(self._texts)) > len(self.sample)

    @cached_property
    def is_flags(self) -> bool:
        return not to_booleans(self.sample).has_nulls() and not to_booleans(self.cells).has_nulls()

    @property
    def is_truth(self) -> bool:
        return bool(self.words & TRUTH_WORDS) and not self.words & PREDICTED_WORDS

    @property
    def is_answer(self) -> bool:
        return bool(self.words & ANSWER_WORDS) and not self.is_truth

    @property
    def is_named_id(self) -> bool:
        is_side = self.heading.endswith(("1", "2"))
        return bool(self.words & ID_WORDS) and self.words <= ID_WORDS | INDEX_WORDS and not is_side

    @cached_property
    def is_index(self) -> bool:
        """Whether it numbers the rows, as pandas' and R's first column does."""
        is_placed = self.words <= INDEX_WORDS and (bool(self.words) or self.is_leading)
        return is_placed and not self.heading[:1].strip("0").isdigit() and self.is_whole and self.is_varied


def columns_of(table: Table) -> list[Column]:
    is_wide = table.frame.width > 1
    return [
        Column(cells.name, heading, cells, is_leading=is_wide and place == 0)
        for place, (cells, heading) in enumerate(zip(table.frame, table.headings, strict=True))
    ]


def given_column(columns: Sequence[Column], given: str | None) -> Column | None:
    """The column that the submitter names, by its heading or, lacking one, its number from 1."""
    if not given:
        return None
    for matches in (
        [column for column in columns if column.heading == given],
        [column for column in columns if column.name in (plain_name(given), f"column_{given}")],
    ):
        if len(matches) == 1:
            return matches[0]
    raise Rejected(Problem(f"The file has no column {quoted(given)}. Its columns are {listed(columns)}."))


def choose_column(spare: Sequence[Column], fitting: Sequence[Column], truths: Sequence[Column]) -> Column:
    """The answers, among the columns that name no trial. `fitting` are those that hold the right kind."""
    others = [column for column in fitting if column not in truths]
    # A column that is named like the answers but holds something else is an error to show, not to pass over.
    for candidates in (
        [column for column in others if column.is_answer],
        [column for column in spare if column.is_answer and column not in fitting][:1],
        others,
        fitting,
        spare[-1:],
    ):
        if any(not column.cells.equals(candidates[0].cells) for column in candidates[1:]):
            message = f"The answers may be in any of the columns {listed(candidates)}."
            raise Rejected(Problem(f"{message} Name one with the column option, or remove the others."))
        if candidates:
            return candidates[0]
    raise Rejected(Problem("The file has no column of answers. Add one beside the ids."))


def labels_beside(answers: Column, truths: Sequence[Column]) -> list[Column]:
    """The columns of truth about the same thing as the answers: `gt_beauty`, but not `gt_gender`."""
    known = TRUTH_WORDS | ANSWER_WORDS | FILLER_WORDS | answers.words
    return [column for column in truths if column is not answers and column.words <= known]
