"""The tables of a paper bundle."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from facebench.exports.context import Context
from facebench.exports.crosswise import in_columns, suits_columns
from facebench.exports.groups import paper_sheets
from facebench.exports.losses import loss_sheet
from facebench.exports.parts import (
    PartRow,
    difference_rows,
    fold_rows,
    parts_sheet,
    slice_difference_rows,
    slice_rows,
)
from facebench.exports.published import published_rows
from facebench.exports.sheet import Cell, Sheet, ValueCell, value_cells
from facebench.plots.contents import metrics_in, slicings, words
from facebench.plots.plot import Entry
from facebench.scoring.metric import Metric
from facebench.scoring.registry import TASKS
from facebench.scoring.result import Comparison, Fold, MetricValue, Result, Slice

PRINTED_METRICS = 5
# With folds or slices in columns, each metric is a block of rows.
BLOCKS = 3


@dataclass(frozen=True)
class PaperTables:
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
        """Those that have a value to show."""
        results = [entry.result for entry in self.entries]
        others = [metric for metric in self._held(results) if metric != self.primary]
        sheets = {
            "headline": self._overall(
                "Results", [self.primary, *(metric for metric in others if metric.headline)]
            ),
            "details": self._overall("Further values", [metric for metric in others if not metric.headline]),
            "losses": loss_sheet(self.entries, methods=len(self.entries) > 1 or not self.printed),
            "folds": self._parts("fold", fold_rows(self.entries)),
        }
        for by, slug in slicings(*results).items():
            sheets[f"slices-{slug}"] = self._parts(words(by), slice_rows(self.entries, by))
            sheets |= {f"groups-{slug}-{name}": each for name, each in paper_sheets(self.entries, by)}
        sheets |= {"comparison": self._comparison(), "comparison-slices": self._slice_comparison()}
        return {
            name: self._labelled(sheet)
            for name, sheet in sheets.items()
            if any(isinstance(cell, ValueCell) for row in sheet.rows for cell in row)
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
                *value_cells(
                    metrics, result.metrics, self.context.decimals, bold_group="" if result.complete else None
                ),
            ]
            for name, result in ((entry.name, entry.result) for entry in self.entries)
        ]
        rows += published_rows(self.context.reported, metrics)
        errors = [
            row[1].metric_value.se if row[1:] and isinstance(row[1], ValueCell) else None for row in rows
        ]
        if not self.printed or all(error is None for error in errors):
            return Sheet(title, columns, rows)
        columns.insert(2, "SE")
        for row, error in zip(rows, errors, strict=True):
            row.insert(
                2, None if error is None else ValueCell(metrics[0], MetricValue(error), bold_group=None)
            )
        return Sheet(title, columns, rows, f"SE is the standard error of {metrics[0].title} over the folds.")

    def _parts(self, kind: str, rows: Sequence[PartRow]) -> Sheet:
        metrics = self._held(row.part for row in rows)[: PRINTED_METRICS if self.printed else None]
        methods = len(self.entries) > 1 or not self.printed
        if self.printed and rows and suits_columns(rows):
            return in_columns(kind, self.entries, rows, metrics[:BLOCKS])
        return parts_sheet(kind, rows, metrics, methods=methods, counts=not self.printed)

    def _rivals(self) -> Iterable[tuple[str, Comparison]]:
        return zip((entry.name for entry in self.entries[1:]), self.comparisons, strict=False)

    def _comparison(self) -> Sheet:
        metrics = [
            metric
            for metric in self._held(entry.result for entry in self.entries)
            if metric.headline or metric == self.primary or not self.printed
        ]
        rows = [[name, *row] for name, each in self._rivals() for row in difference_rows(each, metrics)]
        title = f"{self.entries[0].name} minus each other method, on the same trials"
        note = "The p-values are two-sided, and not corrected for the number of methods or metrics."
        return Sheet(title, ["Against", "Metric", "Difference", "p"], rows, note)

    def _slice_comparison(self) -> Sheet:
        metrics = [self.primary] if self.printed else self._held(entry.result for entry in self.entries)
        first = self.entries[0].result
        rows = [
            [name, *row]
            for name, each in self._rivals()
            for row in slice_difference_rows(each, first, metrics)
        ]
        title = f"{self.entries[0].name} minus each other method, by slice"
        note = "The p-values are two-sided, with Holm's correction over the slices; the intervals have none."
        return Sheet(title, ["Against", "Slice", "Trials", "Metric", "Difference", "p"], rows, note)
