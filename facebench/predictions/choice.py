"""Which column holds the answers: the one that the user names, else the only candidate. Otherwise ask."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from facebench.predictions.columns import (
    ANSWER_WORDS,
    PLAIN_TRUTH_WORDS,
    PREDICTED_WORDS,
    TRUTH_WORDS,
    Column,
)
from facebench.predictions.format import Answers
from facebench.predictions.polarity import polarity_of
from facebench.tables.problems import Problem, Question, Rejected, Unclear, listed, looks_like_features
from facebench.tables.table import plain_name

# Words that say nothing of what a column of truth is the truth about.
FILLER_WORDS = {"y", "is", "ground", "value", "rating", "mean", "person"}
# So many unheaded columns of numbers are a vector, and no choice of answers.
FEATURES = 32


@dataclass(frozen=True)
class Truths:
    """A file's own columns of ground truth."""

    # Those that are headed so.
    headed: Collection[Column]
    # Those that the labels show to be the truth, or will once they are compared. None on a sealed protocol.
    shown: Collection[Column] | None

    def __contains__(self, column: Column) -> bool:
        return column in self.headed or column in (self.shown or ())

    def is_doubtful(self, column: Column) -> bool:
        """Whether a column headed like the truth, such as `label`, could hold the predictions instead."""
        if column in (self.shown or ()) or column.words & PLAIN_TRUTH_WORDS:
            return False
        return self.shown is None or not column.words <= TRUTH_WORDS | FILLER_WORDS

    def beside(self, answers: Column) -> list[Column]:
        """Those about the same thing as the answers: `gt_beauty`, but not `gt_gender`."""
        known = TRUTH_WORDS | ANSWER_WORDS | FILLER_WORDS | answers.words
        alike = [column for column in self.headed if column.words <= known]
        return [column for column in (*alike, *(self.shown or ())) if column is not answers]


def equals_labels(theirs: Answers, labels: Answers, tolerance: float = 0) -> bool:
    """`theirs` is NaN where the file says nothing."""
    said = ~np.isnan(theirs)
    return bool(said.any() and (np.abs(theirs[said] - labels[said]) <= tolerance).all())


def headed(spare: Sequence[Column], *headings: str) -> list[Column]:
    return [column for column in spare if plain_name(column.heading) in headings]


def choose_column(
    spare: Sequence[Column],
    *,
    asked: Collection[Column],
    fitting: Collection[Column],
    truths: Truths,
    blocks: Collection[Column] = (),
) -> Column:
    """`asked` have the heading that the protocol asks for, and `fitting` could hold an answer.

    `blocks` each stand for a whole set of columns, one for each class, so their own cells say nothing.
    """
    if not spare:
        raise Rejected(Problem("The file has no column of answers. Add one beside the ids."))
    if len(spare) == 1:
        return spare[0]
    # A column that is named as the answers stays a candidate whatever it holds, so that its fault is shown.
    named = [c for c in spare if c in asked or (c.words - {"y"} and c.words - {"y"} <= PREDICTED_WORDS)]
    varied = [c for c in spare if c in blocks or not c.is_constant]
    live = [c for c in spare if c in named or (c in fitting and c in varied)]
    candidates = [c for c in live if c not in truths]
    # Truth is never taken for the answers, but it can be reason enough to ask.
    rivals = [c for c in live if c not in truths or c in named or truths.is_doubtful(c)]
    deciding = [c for c in rivals if c in asked or _is_twin(c, truths, candidates)]
    if not candidates:
        options = _without_candidates(spare, fitting, truths)
    elif len(_distinct(deciding, blocks)) == 1 and deciding[0] in candidates and deciding[0] in varied:
        options = deciding
    else:
        options = rivals
    options = _distinct(options, blocks)
    if len(options) > 1:
        raise _which(options, truths, blocks)
    return options[0]


def _without_candidates(
    spare: Sequence[Column], fitting: Collection[Column], truths: Truths
) -> Sequence[Column]:
    """What is left is truth, constants and text. Truth is the answer only where it stands alone."""
    others = [column for column in spare if column in fitting or not column.is_name] or spare
    own = [column for column in others if column in truths]
    if not own:
        return [column for column in others if column in fitting] or others
    # A column that is broken may be the model's; one that only says `resnet` beside a `label` is not.
    is_copy = any(column in (truths.shown or ()) for column in own)
    # A perfect model's answers equal the labels too, beside a column that is headed as the truth.
    if is_copy and len(own) > 1 and len(unheaded := [c for c in own if c not in truths.headed]) == 1:
        return unheaded + [c for c in others if c not in own and not c.is_constant]
    return [c for c in others if is_copy or c in fitting or not c.is_constant] or others


def _is_twin(column: Column, truths: Truths, candidates: Sequence[Column]) -> bool:
    """`pred_x` beside `gt_x`, `pred` beside `gt`, or `y_pred` beside `y_true`."""

    def stem(column: Column) -> list[str]:
        parts = re.findall(r"[^\W\d_]+|\d+", plain_name(column.heading))
        marks = PREDICTED_WORDS | TRUTH_WORDS | {"y", "ground"}
        return sorted(part for part in parts if part.removesuffix("s") not in marks)

    if not column.words & PREDICTED_WORDS or stem(column) not in map(stem, truths.headed):
        return False
    # Beside `y_score`, a `y_pred` of 0 and 1 is only that score at one threshold.
    return not (column.is_flags and any(other.is_numeric and not other.is_whole for other in candidates))


def _distinct(columns: Sequence[Column], blocks: Collection[Column]) -> list[Column]:
    """Drops each column that copies another, since either gives the same result."""
    kept: list[Column] = []
    for column in columns[: FEATURES + 1]:
        if column in blocks or not any(
            column.cells.equals(other.cells) and polarity_of(column.heading) == polarity_of(other.heading)
            for other in kept
        ):
            kept.append(column)
    return [*kept, *columns[FEATURES + 1 :]]


def _which(options: Sequence[Column], truths: Truths, blocks: Collection[Column]) -> Rejected:
    if len(options) >= FEATURES and len({frozenset(column.words) for column in options}) == 1:
        return Rejected(Problem(looks_like_features(len(options))))
    message = f"The answers may be in any of the columns {listed(options)}."
    if copies := [column for column in options if column in (truths.shown or ())]:
        message += f" The labels themselves are in {listed(copies)}."
    if firsts := [column for column in options if column in blocks]:
        message += f" Where each class has a column, the first stands for all: {listed(firsts)}."
    question = Question("column", tuple(column.key for column in options[:FEATURES]))
    return Unclear(Problem(f"{message} Choose one, or remove the others."), question=question)
