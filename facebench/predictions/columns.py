"""What each column of a file seems to be, by its heading and by a sample of its cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from facebench.tables.cells import to_booleans, to_integers, to_numbers
from facebench.tables.grid import is_number
from facebench.tables.problems import Problem, Rejected, listed, quoted
from facebench.tables.table import Table, plain_name

SAMPLE_ROWS = 48
# A column that counts fewer rows than this may as well hold classes.
SHORTEST_COUNT = 10

# Words that mark a prediction even beside a word for the truth, as in `pred_label` or `prob_same`.
PREDICTED_WORDS = {"pred", "prediction", "predicted", "predict", "output", "estimate", "hat", "yhat", "ypred"}
MEASURE_WORDS = {"p", "prob", "probability", "logit", "confidence", "cosine", "cos"}
MEASURE_WORDS |= {"distance", "dist", "angle", "similarity", "similaritie", "sim"}
ANSWER_WORDS = {"score", "clas"} | PREDICTED_WORDS | MEASURE_WORDS
PLAIN_TRUTH_WORDS = {"gt", "true", "truth", "groundtruth", "actual", "ytrue"}
# Many competitions ask for the predictions under one of these.
TRUTH_WORDS = {"label", "target", "issame", "same"} | PLAIN_TRUTH_WORDS
ID_WORDS = {"id", "trial", "pair", "probe", "image", "img", "file", "filename", "name", "photo"}
NAME_WORDS = {"subject", "identity", "person", "template", "fold"} | ID_WORDS
INDEX_WORDS = {"index", "idx", "unnamed", "level", "row", "no", "nr", "number"}
UNIT = re.compile(r"(?<=\d)( ?[%\N{DEGREE SIGN}]| [a-z]{1,10})$")
VERDICT = re.compile(r"true|false|yes|no|same|diff(erent)?|(mis)?match|genuine|impost[eo]r", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    heading: str
    cells: pl.Series
    # What names it and no other: its heading or, where that is missing or repeated, its number from 1.
    key: str
    is_leading: bool

    def __str__(self) -> str:
        return self.key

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

    @property
    def is_name(self) -> bool:
        """Whether it names the trial, the fold or the subject."""
        is_headed = bool(self.words & NAME_WORDS) and self.words <= NAME_WORDS | INDEX_WORDS | {"a", "b"}
        return is_headed and (self.is_whole or self.is_text)

    @property
    def could_be_scores(self) -> bool:
        """Whether some cells are verdicts or numbers, perhaps with a unit such as a percent sign."""
        return not self.is_name and any(
            is_number(text) or is_number(UNIT.sub("", text)) or VERDICT.fullmatch(text)
            for text in self._texts
        )

    @cached_property
    def is_whole(self) -> bool:
        if not self.is_numeric:
            return False
        numbers = to_numbers(self.sample).drop_nulls()
        return (numbers == numbers.floor()).all()

    @property
    def is_padded(self) -> bool:
        return all(map(str.isdigit, self._texts)) and any(re.match(r"0\d", text) for text in self._texts)

    @property
    def is_varied(self) -> bool:
        return 2 * len(set(self._texts)) > len(self.sample)

    @property
    def is_distinct(self) -> bool:
        """Whether its cells hardly repeat, as ids with a slip or two."""
        return len(set(self._texts)) >= 0.9 * len(self.sample)

    @cached_property
    def is_constant(self) -> bool:
        return len(set(self._texts)) < 2 and self.cells.n_unique() == 1

    @cached_property
    def is_flags(self) -> bool:
        return not to_booleans(self.sample).has_nulls() and not to_booleans(self.cells).has_nulls()

    @property
    def is_truth(self) -> bool:
        return bool(self.words & TRUTH_WORDS) and not self.words & (PREDICTED_WORDS | MEASURE_WORDS)

    @property
    def is_answer(self) -> bool:
        return bool(self.words & ANSWER_WORDS) and not self.is_truth

    @property
    def is_named_id(self) -> bool:
        is_side = self.heading.endswith(("1", "2"))
        return bool(self.words & ID_WORDS) and self.words <= ID_WORDS | INDEX_WORDS and not is_side

    @cached_property
    def counts_rows(self) -> bool:
        """Whether it holds each row number once, from 0 or 1; or counts up, starting again with each fold."""
        if not self.is_whole or (numbers := to_integers(self.cells)).has_nulls():
            return False
        values = numbers.to_numpy()
        first = values.min()
        if first not in (0, 1):
            return False
        if values.max() == first + len(values) - 1:
            return bool(np.bincount(values).max() == 1)
        starts = np.count_nonzero(values == first)
        is_counting = values[0] == first and np.all((np.diff(values) == 1) | (values[1:] == first))
        return bool(is_counting and starts * SHORTEST_COUNT <= len(values))

    @cached_property
    def is_index(self) -> bool:
        """Whether it numbers the rows, as pandas' and R's first column does."""
        if not self.is_whole or self.is_answer:
            return False
        is_placed = self.words <= INDEX_WORDS and (bool(self.words) or self.is_leading)
        if is_placed and not self.heading[:1].strip("0").isdigit():
            return self.is_distinct or self.counts_rows
        return len(self.cells) >= SHORTEST_COUNT and self.counts_rows and to_integers(self.cells).is_sorted()


def columns_of(table: Table) -> list[Column]:
    is_wide = table.frame.width > 1
    return [
        Column(cells.name, heading, cells, key, is_leading=is_wide and place == 0)
        for place, (cells, heading, key) in enumerate(
            zip(table.frame, table.headings, table.keys(), strict=True)
        )
    ]


def given_column(table: Table, columns: Sequence[Column], given: str | None) -> Column | None:
    """The column that the submitter names."""
    if not given:
        return None
    if (place := table.find(given)) is None:
        raise Rejected(Problem(f"The file has no column {quoted(given)}. Its columns are {listed(columns)}."))
    return columns[place]
