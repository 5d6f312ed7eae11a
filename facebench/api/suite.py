"""Several protocols with one overall value: the row that papers print."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from facebench.api.protocol import Protocol
from facebench.api.results import LocalResult
from facebench.api.suite_results import SuiteResult, SuiteTable
from facebench.predictions.format import Polarity
from facebench.scoring.registry import task_of
from facebench.scoring.suites import Column, RankBy, Ranking
from facebench.tables.problems import Problem, Rejected, Unclear, listed, quoted

if TYPE_CHECKING:
    from facebench.embeddings.space import MetricName


class Suite:
    """suite = Suite({"LFW": lfw, "CFP-FP": cfp})

    `metrics` names a column's metric where it is not the protocol's primary, as in
    `{"IJB-C": "tar_at_far_1e-4"}`. `weights` are 1 where none is given.
    """

    def __init__(
        self,
        protocols: Mapping[str, Protocol],
        *,
        metrics: Mapping[str, str] | None = None,
        weights: Mapping[str, float] | None = None,
        rank_by: RankBy = "mean",
        title: str = "Results",
    ) -> None:
        if not isinstance(protocols, Mapping) or not all(
            isinstance(name, str) and isinstance(each, Protocol) for name, each in protocols.items()
        ):
            raise Rejected(Problem('Give the protocols by name, as in {"LFW": facebench.load("lfw", path)}.'))
        self.protocols, self.title = dict(protocols), title
        metrics, weights = self._by_name(metrics or {}), self._by_name(weights or {})
        columns = (
            _column(name, each, metrics.get(name), weights.get(name, 1)) for name, each in protocols.items()
        )
        self.ranking = Ranking(tuple(columns), rank_by)

    def __repr__(self) -> str:
        return f"<Suite of {', '.join(self.protocols)}, by {self.ranking.rank_by}>"

    def score(
        self, answers: Mapping[str, object], *, polarity: Polarity | None = None, intervals: bool = True
    ) -> SuiteResult:
        """One method's row. `answers` holds, by the protocol's name, what its `score` takes.

        A result that the protocol has given may stand in their place, so a row can mix scores and embeddings.
        """
        return self._row(
            answers,
            lambda name, given: self.protocols[name].score(given, polarity=polarity, intervals=intervals),
        )

    def score_embeddings(
        self,
        vectors: object,
        images: Mapping[str, Iterable[object]] | Iterable[object] | None = None,
        *,
        metric: "MetricName" = "cosine",
        intervals: bool = True,
    ) -> SuiteResult:
        """One method's row. `vectors` holds, by the protocol's name, what its `score_embeddings` takes.

        In place of that dict, one file or one array with its `images` may cover every protocol.
        """
        if isinstance(images, Mapping):
            names = self._by_name(images)
        else:
            names = dict.fromkeys(self.protocols, None if images is None else list(images))

        def score(name: str, given: object) -> LocalResult:
            return self.protocols[name].score_embeddings(
                given, names.get(name), metric=metric, intervals=intervals
            )

        return self._row(
            vectors if isinstance(vectors, Mapping) else dict.fromkeys(self.protocols, vectors), score
        )

    def scalars(self, answers: Any, *, embeddings: bool = False, **options: Any) -> dict[str, float]:
        """For a training loop: scores with no intervals, and gives a flat dict for a logger."""
        score = self.score_embeddings if embeddings else self.score
        return score(answers, intervals=False, **options).scalars()

    def table(self, rows: Mapping[str, SuiteResult]) -> SuiteTable:
        """Several methods' rows by their names, ranked, with the protocols' published rows."""
        if not isinstance(rows, Mapping) or not all(isinstance(row, SuiteResult) for row in rows.values()):
            raise Rejected(Problem('Give the rows by method, as in {"Ours": suite.score(answers)}.'))
        # Rows of another suite count here by their results, which are checked like any others.
        return SuiteTable(self, {str(name): self.score(row.results) for name, row in rows.items()})

    def _by_name(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
        known = listed(list(self.protocols))
        if not isinstance(given, Mapping):
            raise Rejected(Problem(f"Give a dict by the protocols' names: {known}."))
        if unknown := [name for name in given if name not in self.protocols]:
            raise Rejected(Problem(f"The suite has no protocol {listed(unknown)}. It has {known}."))
        return given

    def _row(self, given: Mapping[str, object], score: Callable[[str, object], LocalResult]) -> SuiteResult:
        results = {}
        for name, each in self._by_name(given).items():
            try:
                results[name] = self._own(name, each) if isinstance(each, LocalResult) else score(name, each)
            except Rejected as rejected:
                raise placed(rejected, name) from None
        return SuiteResult(self.ranking, {name: results[name] for name in self.protocols if name in results})

    def _own(self, name: str, result: LocalResult) -> LocalResult:
        truth = self.protocols[name].spec.truth
        if result.truth is not truth and result.truth.digest != truth.digest:
            raise Rejected(Problem("This result is of another protocol."))
        return result


def placed(rejected: Rejected, place: str) -> Rejected:
    """The same problems, each saying which protocol or method it is of."""
    problems = (
        replace(each, file=f"{place}, {each.file}" if each.file else place) for each in rejected.problems
    )
    return (
        Unclear(*problems, question=rejected.question)
        if isinstance(rejected, Unclear)
        else Rejected(*problems)
    )


def _column(name: str, protocol: Protocol, key: str | None, weight: float) -> Column:
    truth = protocol.spec.truth
    task = task_of(truth.brief)
    rankable = task.rankable(truth) or [task.metrics[0].key]
    if key and key not in rankable:
        raise Rejected(
            Problem(f"{quoted(name)} cannot rank by {quoted(key)}. Choose from {', '.join(rankable)}.")
        )
    return Column(name, task.metric(key or rankable[0]), weight, truth.brief.scale)
