"""How a file was understood. Every result says so."""

from dataclasses import dataclass
from typing import Literal

from facebench.tables.problems import quoted

Polarity = Literal["similarity", "distance"]
MatchedBy = Literal["id", "image", "row_number", "order"]

MATCHES = {
    "id": "by their ids",
    "image": "by their images",
    "row_number": "by their row numbers",
    "order": "by their order alone",
}
MEANINGS = {
    None: "",
    "similarity": " as similarities (higher is more alike)",
    "distance": " as distances (lower is more alike)",
}


@dataclass(frozen=True)
class ReadAs:
    # As the option `column` names it. None where each class has a column of its own.
    column: str | None
    matched_by: MatchedBy
    # None where the task has no polarity.
    polarity: Polarity | None = None

    def __str__(self) -> str:
        what = f"column {quoted(self.column)}" if self.column else "the values"
        return f"Read {what}{MEANINGS[self.polarity]}, and matched rows to trials {MATCHES[self.matched_by]}."
