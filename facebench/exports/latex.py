"""Tables for pdflatex, in any document that loads booktabs.

A table is never scaled. It is set in 8 pt, with intervals and marks in 7 pt. One that is too wide for a
column spans the page; then its text wraps; and what is still too wide, or too long, becomes several tables.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from facebench.exports.latex_text import clipped, ems, escape, prose, wrapped
from facebench.exports.sheet import Cell, Published, Sheet, ValueCell, mark, printed

# In points. LaTeX's own two-column article is narrower than CVPR's, IEEE's and ACM's styles.
COLUMN, PAGE = 229, 469
SIZE, SMALL, GAP = 8, 7, 8
# The widths at which a column of text and a heading wrap, tried in turn.
WRAPS = ((200, 56), (150, 38), (110, 38), (80, 38), (64, 38), (52, 30))
# A word in a heading is broken only past this width.
WIDEST_VALUES = 80
BOLD = 1.15
# In characters.
LONGEST_HEADING, LONGEST_CELL, LONGEST_NOTE, LONGEST_LEGEND = 60, 120, 600, 1500
# A float cannot break across pages.
LINES_PER_TABLE = 46
# LaTeX can hold back only so many floats.
TABLES_AT_ONCE = 10
TABLE = r"""\begin{%(float)s}[%(placement)s]
\caption{%(caption)s}
\smallskip\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{4pt}
\def\minor#1{{\fontsize{7}{8}\selectfont#1}}\def\marked#1{\raisebox{2pt}{\minor{#1}}}
\centerline{\begin{tabular}{@{}%(alignment)s@{}}
\toprule
%(head)s
\midrule
%(body)s
\bottomrule
\end{tabular}}
%(legend)s\end{%(float)s}
"""


class Line(NamedTuple):
    """One line of a cell."""

    code: str
    width: float


@dataclass(frozen=True)
class Column:
    heading: list[Line]
    cells: list[list[Line]]
    width: float
    textual: bool
    has_values: bool


def write(sheet: Sheet) -> str:
    letters = sheet.footnote_letters
    layouts: list[list[list[Column]]] = []
    for columns in _ever_narrower(sheet, letters):
        layouts.append(_side_by_side(columns[1 if sheet.blocks else 0 :]))
        if len(layouts[-1]) == 1:
            break
    parts = [(some, rows) for some in min(layouts, key=len) for rows in _pages(sheet, some)]
    legend, tables = sheet.legend, ["% Needs \\usepackage{booktabs}\n"]
    for number, (some, rows) in enumerate(parts):
        is_wide = _width(some) > COLUMN
        notes = (
            rf"\marked{{{letters[text]}}}{prose(text, LONGEST_NOTE)}" for text in _footnotes(sheet, rows)
        )
        below = " ".join([prose(legend, LONGEST_LEGEND), *notes]).strip()
        fields = {
            "float": "table*" if is_wide else "table",
            "placement": "tp" if is_wide else "htbp",
            "caption": prose(sheet.title, 300) + (" (continued)" if number else ""),
            "alignment": "".join("l" if column.textual else "r" for column in some),
            "head": _head(some),
            "body": "\n".join(_body(sheet, some, rows)),
            "legend": below and rf"\smallskip\sloppy\noindent {below}\par" + "\n",
        }
        tables.append("\\clearpage\n" * (number % TABLES_AT_ONCE == TABLES_AT_ONCE - 1) + TABLE % fields)
    return "".join(tables)


def _ever_narrower(sheet: Sheet, letters: Mapping[str, str]) -> Iterator[list[Column]]:
    """The columns under each of WRAPS. Only text that is too wide is set again."""
    best, headings, textual = sheet.best, sheet.headings, sheet.textual
    has_values = [bool(sheet.value_cells_in(place)) for place in range(len(headings))]
    cells: list[list[list[Line]]] = [[] for _ in headings]
    widths = [math.inf for _ in headings]
    for text_width, heading_width in WRAPS:
        columns = []
        for place, heading in enumerate(headings):
            if widths[place] > text_width and (textual[place] or not cells[place]):
                cells[place] = [
                    _cell(row[place], letters, text_width, bold=(number, place) in best)
                    for number, row in enumerate(sheet.rows)
                ]
                widths[place] = max((line.width for cell in cells[place] for line in cell), default=0)
            short = clipped(heading, LONGEST_HEADING)
            above = _text(short, _room_above(short, max(heading_width, widths[place])))
            width = max(widths[place], *(line.width for line in above))
            columns.append(Column(above, cells[place], width, textual[place], has_values[place]))
        yield columns


def _room_above(heading: str, width: float) -> float:
    """A long heading is broken, or it would widen its column; but not within a plain word."""
    longest = max(map(ems, heading.split()), default=0) * SIZE
    return max(min(longest, WIDEST_VALUES), width)


def _text(text: str, width: float) -> list[Line]:
    return [
        Line(escape(line), ems(line) * SIZE) for line in wrapped(clipped(text, LONGEST_CELL), width / SIZE)
    ]


def _cell(cell: Cell, letters: Mapping[str, str], text_width: float, *, bold: bool) -> list[Line]:
    """An interval stands under its value, which keeps the table narrow."""
    if not isinstance(cell, ValueCell):
        lines = _text(printed(cell), text_width)
        if isinstance(cell, Published) and (
            marks := ",".join(sorted(letters[text] for text in cell.footnotes))
        ):
            lines[-1] = Line(rf"{lines[-1].code}\marked{{{marks}}}", lines[-1].width + ems(marks) * SIZE)
        return lines
    number = _number(cell.number, SIZE * (BOLD if bold else 1), r"\textbf{%s}" if bold else "%s")
    if dagger := mark(cell.metric_value):
        number = number._replace(code=rf"{number.code}\rlap{{\marked{{{escape(dagger)}}}}}")
    # Small type is drawn wider for its size.
    return [number, _number(cell.interval, SMALL * 1.07, r"\minor{%s}")] if cell.interval else [number]


def _number(text: str, size: float, form: str) -> Line:
    code = text.replace("-", "$-$") if text.isascii() else escape(text)
    return Line(form % code, ems(text.replace("-", "N")) * size)


def _width(columns: Sequence[Column]) -> float:
    return sum(column.width + GAP for column in columns) - GAP


def _side_by_side(columns: list[Column]) -> list[list[Column]]:
    """As many columns as fit the page, each time after those that name the rows."""
    if _width(columns) <= PAGE:
        return [columns]
    names = next((place for place, column in enumerate(columns) if column.has_values), 1)
    while _width(columns[:names]) > PAGE - 2 * WIDEST_VALUES:
        names -= 1
    tables = [columns[:names]]
    for column in columns[names:]:
        if _width([*tables[-1], column]) > PAGE:
            tables.append(columns[:names])
        tables[-1].append(column)
    return tables


def _pages(sheet: Sheet, columns: Sequence[Column]) -> Iterator[range]:
    """As many rows as fit a page, with the footnotes that they bring."""
    per_line = COLUMN / SIZE if _width(columns) <= COLUMN else 1.5 * COLUMN / SIZE
    room = max(LINES_PER_TABLE - ems(clipped(sheet.legend, LONGEST_LEGEND)) / per_line, 10)
    start, lines, seen = 0, 0.0, set[str]()
    for row in range(len(sheet.rows)):
        notes = set(_footnotes(sheet, range(row, row + 1)))
        height = max(len(column.cells[row]) for column in columns)
        sizes = {text: ems(clipped(text, LONGEST_NOTE)) / per_line for text in notes}
        if row > start and lines + height + sum(sizes[text] for text in notes - seen) > room:
            yield range(start, row)
            start, lines, seen = row, 0, set()
        lines += height + sum(sizes[text] for text in notes - seen)
        seen |= notes
    yield range(start, len(sheet.rows))


def _footnotes(sheet: Sheet, rows: range) -> list[str]:
    cells = (cell for row in rows for cell in sheet.rows[row] if isinstance(cell, Published))
    return list(dict.fromkeys(text for cell in cells for text in cell.footnotes))


def _head(columns: Sequence[Column]) -> str:
    return "\n".join(_lines([column.heading[::-1] for column in columns])[::-1])


def _body(sheet: Sheet, columns: Sequence[Column], rows: range) -> Iterator[str]:
    def block(row: int) -> tuple[Cell, bool]:
        cells = sheet.rows[row]
        return cells[0] if sheet.blocks else None, any(isinstance(cell, Published) for cell in cells)

    for row in rows:
        is_new = row == rows.start or block(row) != block(row - 1)
        if is_new and row > rows.start:
            yield r"\midrule"
        if is_new and sheet.blocks:
            title = escape(clipped(printed(sheet.rows[row][0]), LONGEST_HEADING))
            yield rf"\multicolumn{{{len(columns)}}}{{@{{}}l}}{{\itshape {title}}} \\"
        *upper, last = _lines([column.cells[row] for column in columns])
        yield from (f"{line}[-1pt]" for line in upper)
        yield f"{last}[2pt]" if upper else last


def _lines(cells: Sequence[list[Line]]) -> list[str]:
    lines = zip_longest(*cells, fillvalue=Line("", 0))
    return [" & ".join(part.code for part in line) + r" \\" for line in lines]
