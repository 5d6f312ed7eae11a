"""Results and comparisons as the Python API gives them. They print as tables."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from facebench.scoring.result import Comparison, Json, Result

if TYPE_CHECKING:
    from facebench.datasets.truth import Truth
    from facebench.exports.summary import Summary
    from facebench.predictions.format import Answers
    from facebench.tables.problems import Problem


def _summary_class() -> "type[Summary]":
    """Imported late: a training loop, or `--json`, prints no table."""
    from facebench.exports.summary import Summary

    return Summary


class Printable(ABC):
    @abstractmethod
    def _summary(self) -> "Summary": ...

    def __repr__(self) -> str:
        return self._summary().text()

    def _repr_html_(self) -> str:
        return self._summary().html()


@dataclass(frozen=True, kw_only=True, repr=False)
class LocalResult(Printable, Result):
    """A result that was scored in this process. It keeps its answers, for `compare`."""

    answers: "Answers" = field(compare=False)
    truth: "Truth" = field(compare=False)

    def _summary(self) -> "Summary":
        return _summary_class().of_result(self)


@dataclass(frozen=True, kw_only=True, repr=False)
class ServerResult(Printable, Result):
    """As much of a submission's result as its server shows, and its place on the board."""

    id: str
    url: str
    rank: int | None
    # Why it has no rank.
    unranked: str | None
    # Set where the values are rounded.
    decimals: int | None

    def to_json(self) -> Json:
        return super().to_json() | {"id": self.id, "status": "scored", "rank": self.rank, "url": self.url}

    def _summary(self) -> "Summary":
        summary = _summary_class().of_result(self, self.decimals)
        place = f"Rank {self.rank}" if self.rank else f"Not ranked: {self.unranked}"
        lines = [line for line in summary.lines if not (self.unranked and line.endswith(self.unranked))]
        return type(summary)(summary.sheets, [*lines, place, self.url])


class UploadResults(dict[str, ServerResult]):
    """What one upload of embeddings gave, by protocol. `not_scored` says why the others have no result."""

    def __init__(self, scored: dict[str, ServerResult], not_scored: "dict[str, tuple[Problem, ...]]") -> None:
        super().__init__(scored)
        self.not_scored = not_scored

    def to_json(self) -> Json:
        submissions = [{"protocol": slug} | result.to_json() for slug, result in self.items()]
        causes = {slug: list(map(str, problems)) for slug, problems in self.not_scored.items()}
        return {"submissions": submissions, "not_scored": causes}

    def __repr__(self) -> str:
        parts = [f"{slug}\n\n{result}" for slug, result in self.items()]
        causes = [f"Not scored on {slug}: {problems[0]}" for slug, problems in self.not_scored.items()]
        return "\n\n".join([*parts, "\n".join(causes)]).rstrip()


@dataclass(frozen=True, kw_only=True, repr=False)
class LocalComparison(Printable, Comparison):
    a: Result
    b: Result

    def _summary(self) -> "Summary":
        return _summary_class().of_comparison(self, self.a, self.b)
