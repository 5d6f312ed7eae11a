"""What is wrong with a user's file, and where."""

from collections.abc import Sequence
from dataclasses import dataclass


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
