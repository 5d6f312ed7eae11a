"""What is wrong with a user's file, and where."""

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


class Rejected(Exception):
    """The file is at fault, not the program."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))
