"""What is wrong with a user's file, and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Problem:
    """One cause and its remedy. `line` counts from 1 in the file as its author sees it."""

    message: str
    line: int | None = None
    file: str | None = None

    def __str__(self) -> str:
        if self.file and self.line:
            return f"{self.file}, line {self.line}: {self.message}"
        if self.line:
            return f"Line {self.line}: {self.message}"
        return f"{self.file}: {self.message}" if self.file else self.message


class Rejected(ValueError):
    """The input is at fault, not the program. `problems` holds each cause."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


WORDS = {
    "similarity": "Similarities: higher is more alike",
    "distance": "Distances: lower is more alike",
    "true": "Yes, the file is in that order",
}


@dataclass(frozen=True)
class Question:
    """What only the user can say about a file, and the file's first rows to say it by."""

    option: Literal["column", "polarity", "in_order", "headings"]
    # The values that the option may be given. For `headings`, each is NAME=COLUMN.
    choices: tuple[str, ...]
    # Each column as an option names it: by its heading, or by its number from 1.
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        rows = tuple(map(tuple, fields["rows"]))
        return cls(fields["option"], tuple(fields["choices"]), tuple(fields["columns"]), rows)

    def value(self, choice: str) -> object:
        """What the option is set to for this choice."""
        if self.option == "headings":
            return dict([choice.split("=", 1)])
        return True if self.option == "in_order" else choice

    def worded_choices(self) -> list[tuple[str, str]]:
        def words(choice: str) -> str:
            if self.option == "headings":
                name, _, column = choice.partition("=")
                return f"Column {column} is the {name}"
            return f"Use column {choice}" if self.option == "column" else WORDS[choice]

        return [(choice, words(choice)) for choice in self.choices]


class Unclear(Rejected):
    """The file can be read in several ways, and one option settles which."""

    def __init__(self, *problems: Problem, question: Question) -> None:
        super().__init__(*problems)
        self.question = question

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), question=self.question), self.problems

    def __str__(self) -> str:
        """With the argument to add in Python. The command line and the pages word their own."""
        question = self.question
        arguments = (f"{question.option}={question.value(choice)!r}" for choice in question.choices[:5])
        return f"{super().__str__()}\nPass {' or '.join(arguments)}."


def shortened(text: object) -> str:
    """A user's text for a message: short, on one line, with its telling end kept."""
    whole = str(text)
    short = whole if len(whole) <= 60 else f"{whole[:17]}...{whole[-40:]}"
    return "".join(char if char.isprintable() and char != "`" else "?" for char in short)


def quoted(text: object) -> str:
    return f"`{shortened(text)}`"


def listed(texts: Sequence[object], *, total: int | None = None) -> str:
    """The first few, quoted, and how many more there are."""
    shown = texts[:5]
    more = (len(texts) if total is None else total) - len(shown)
    return ", ".join(map(quoted, shown)) + (f" and {more:,} more" if more else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def looks_like_features(width: int) -> str:
    return (
        f"These rows of {width:,} numbers look like features. One answer is needed for each trial, such as "
        "one score for each pair. If they are embeddings, send them as such (--embeddings, or "
        "`score_embeddings` in Python)."
    )
