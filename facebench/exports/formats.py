"""The formats of a sheet. CSV and JSON hold fractions, unrounded; Markdown and LaTeX are for readers."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from facebench.exports import latex, markdown
from facebench.exports.sheet import Cell, Coded, Published, PValue, Sheet, ValueCell
from facebench.scoring.metric import Metric
from facebench.tables.spreadsheet import csv_text


@dataclass(frozen=True)
class Format:
    suffix: str
    media_type: str
    write: Callable[[Sheet], str]


def write_csv(sheet: Sheet) -> str:
    """What a cell holds beside its value or name gets a column where any row has it."""
    columns: list[list[object]] = []
    for place, key in enumerate(sheet.keys):
        cells = [row[place] for row in sheet.rows]
        parts = [_parts(cell) for cell in cells]
        for ending in ("", "_name", "_ci_low", "_ci_high", "_se", "_weak", "_citation", "_note"):
            values = [part.get(ending) for part in parts]
            if not ending or any(value is not None for value in values):
                columns.append([key + ending, *values])
    return csv_text(zip(*columns, strict=True))


def _parts(cell: Cell) -> dict[str, object]:
    if isinstance(cell, Published):
        return {"": cell.name, "_citation": cell.citation, "_note": cell.note or None}
    if isinstance(cell, Coded):
        return {"": cell.code, "_name": cell.name}
    if not isinstance(cell, ValueCell):
        return {"": _plain(cell)}
    metric_value = cell.metric_value
    low, high = metric_value.ci or (None, None)
    return {
        "": metric_value.value,
        "_ci_low": low,
        "_ci_high": high,
        "_se": metric_value.se,
        "_weak": metric_value.weak or None,
    }


def write_json(sheet: Sheet) -> str:
    keys = sheet.keys
    rows = [list(map(_plain, row)) for row in sheet.rows]
    fields: dict[str, object] = {
        "title": sheet.title,
        "columns": keys,
        "rows": rows,
        "footnote": sheet.footnote,
    }
    if published := [
        {"row": place, "citation": cell.citation, "note": cell.note}
        for place, row in enumerate(sheet.rows)
        for cell in row
        if isinstance(cell, Published)
    ]:
        fields["published"] = published
    return json.dumps(fields, ensure_ascii=False) + "\n"


def _plain(cell: Cell) -> object:
    if isinstance(cell, ValueCell):
        return {"metric": cell.metric.key} | cell.metric_value.to_json()
    if isinstance(cell, Metric):
        return cell.key
    if isinstance(cell, Published):
        return cell.name
    if isinstance(cell, Coded):
        return cell.code
    return cell.value if isinstance(cell, PValue) else cell


FORMATS = {
    "csv": Format(".csv", "text/csv; charset=utf-8", write_csv),
    "json": Format(".json", "application/json", write_json),
    "md": Format(".md", "text/markdown; charset=utf-8", markdown.write),
    "tex": Format(".tex", "application/x-tex; charset=utf-8", latex.write),
}
