"""The tables of a paper bundle."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from evaluation.scoring.registry import TASKS
from evaluation.scoring.result import Comparison, Difference, Figure, Fold, Result, Slice
from evaluation.scoring.task import Metric
from leaderboard.exports.context import Context
from leaderboard.exports.table import Cell, Measure, PValue, Sheet, measures
from leaderboard.plots.contents import metrics_in, slices_of, slicings, words
from leaderboard.plots.plot import Entry

PRINTED_METRICS = 5


@dataclass(frozen=True)
class Sheets:
    context: Context
    entries: Sequence[Entry]
    # The first entry minus each of the others; or none.
    comparisons: Sequence[Comparison]
    # A printed page has room for fewer columns than a file.
    printed: bool

    @property
    def primary(self) -> Metric:
        return TASKS[self.entries[0].result.task].metric(self.context.primary)

    def _held(self, parts: Iterable[Result | Slice | Fold]) -> list[Metric]:
        return metrics_in(self.entries[0].result.task, parts, self.context.primary)

    def by_name(self) -> dict[str, Sheet]:
        """Those that have a figure to show."""
        results = [entry.result for entry in self.entries]
        others = [metric for metric in self._held(results) if metric != self.primary]
        folds = [(fold.fold, entry, fold) for entry in self.entries for fold in entry.result.folds]
        sheets = {
            "headline": self._overall(
                "Results", [self.primary, *(metric for metric in others if metric.headline)]
            ),
            "details": self._overall("Further figures", [metric for metric in others if not metric.headline]),
            "folds": self._parts("fold", sorted(folds, key=lambda row: row[0])),
        }
        for by, slug in slicings(*results).items():
            parts = [
                (part.value, entry, part) for entry in self.entries for part in slices_of(entry.result, by)
            ]
            order = {value: place for place, value in enumerate(dict.fromkeys(value for value, *_ in parts))}
            sheets[f"slices-{slug}"] = self._parts(words(by), sorted(parts, key=lambda row: order[row[0]]))
        sheets |= {"comparison": self._comparison(), "comparison-slices": self._slice_comparison()}
        return {
            name: self._labelled(sheet)
            for name, sheet in sheets.items()
            if any(isinstance(cell, Measure) for row in sheet.rows for cell in row)
        }

    def _labelled(self, sheet: Sheet) -> Sheet:
        notes = [
            sheet.footnote,
            *(f"{entry.name} covers only some folds." for entry in self.entries if not entry.result.complete),
            self.context.stamp and f"{self.context.stamp}.",
        ]
        title = f"{self.context.title}. {sheet.title}."
        return replace(sheet, title=title, footnote=" ".join(filter(None, notes)))

    def _overall(self, title: str, metrics: list[Metric]) -> Sheet:
        columns: list[str | Metric] = ["Method", *metrics]
        rows: list[list[Cell]] = [
            [
                name,
                *measures(
                    metrics, result.metrics, self.context.decimals, contest="" if result.complete else None
                ),
            ]
            for name, result in ((entry.name, entry.result) for entry in self.entries)
        ]
        errors = [row[1].figure.se if row[1:] and isinstance(row[1], Measure) else None for row in rows]
        if not self.printed or all(error is None for error in errors):
            return Sheet(title, columns, rows)
        columns.insert(2, "SE")
        for row, error in zip(rows, errors, strict=True):
            row.insert(2, Measure(metrics[0], Figure(error), contest=None))
        return Sheet(title, columns, rows, f"SE is the standard error of {metrics[0].title} over the folds.")

    def _parts(self, kind: str, parts: Sequence[tuple[int | str, Entry, Fold | Slice]]) -> Sheet:
        metrics = self._held(part for *_, part in parts)
        if self.printed:
            metrics = metrics[:PRINTED_METRICS]
        named = len(self.entries) > 1 or not self.printed
        counts = (
            [] if self.printed else list(dict.fromkeys(key for *_, part in parts for key in _counts(part)))
        )
        rows = [
            [
                str(label),
                *([entry.name] if named else []),
                part.trials,
                *map(_counts(part).get, counts),
                # A slice of some folds holds other trials than the whole slice.
                *measures(metrics, part.metrics, contest=f"{label} {part.trials}"),
            ]
            for label, entry, part in parts
        ]
        columns = [kind.capitalize(), *(["Method"] if named else []), "Trials", *map(str.capitalize, counts)]
        return Sheet(f"Results by {kind}", [*columns, *metrics], rows)

    def _rivals(self) -> Iterable[tuple[str, Comparison]]:
        return zip((entry.name for entry in self.entries[1:]), self.comparisons, strict=False)

    def _comparison(self) -> Sheet:
        rows = [
            [name, metric, *cells]
            for name, comparison in self._rivals()
            for metric in self._held(entry.result for entry in self.entries)
            if (cells := difference_cells(metric, comparison.metrics.get(metric.key)))
            and (metric.headline or metric == self.primary or not self.printed)
        ]
        title = f"{self.entries[0].name} minus each other method, on the same trials"
        note = "The p-values are two-sided, and not corrected for the number of methods or metrics."
        return Sheet(title, ["Against", "Metric", "Difference", "p"], rows, note)

    def _slice_comparison(self) -> Sheet:
        rows = [
            [name, f"{words(part.by)}: {part.value}", part.trials, metric, *cells]
            for name, comparison in self._rivals()
            for part in comparison.slices
            for metric in (
                [self.primary] if self.printed else self._held(entry.result for entry in self.entries)
            )
            if (cells := difference_cells(metric, part.metrics.get(metric.key)))
        ]
        title = f"{self.entries[0].name} minus each other method, by slice"
        note = "The p-values are two-sided, with Holm's correction over the slices; the intervals have none."
        return Sheet(title, ["Against", "Slice", "Trials", "Metric", "Difference", "p"], rows, note)


def _counts(part: Fold | Slice) -> dict[str, int]:
    return dict(part.counts) if isinstance(part, Slice) else {}


def difference_cells(metric: Metric, difference: Difference | None) -> list[Cell]:
    if difference is None or difference.difference is None:
        return []
    figure = Figure(difference.difference, ci=difference.ci)
    p = None if difference.p is None else PValue(difference.p)
    return [Measure(metric, figure, contest=None, signed=True), p]
