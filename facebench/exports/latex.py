"""Text and tables for pdflatex, in any document that loads booktabs and graphicx."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

from anyascii import anyascii
from pylatexenc.latexencode import RULE_REGEX, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from facebench.exports.sheet import Cell, Sheet, ValueCell, mark, printed

# All but what LaTeX prints with no package and in any font encoding: most of Latin, Greek and a few signs.
UNPRINTABLE = re.compile("[^ -~¡-žΑ-Ωα-ω–—‘’“”†‡•…€™←→−∞≈≠≤≥]|[«»ÐÞðþĄąĐđĘęĮįŉŊŋŲų\u03a2]")  # noqa: RUF001
# What pylatexenc lets through, though it would open an argument of `\\`, form a ligature or change shape.
TRAPS = [
    (re.compile(r"[\[\]*]|-(?=-)|`|'(?=')|,(?=,)"), r"{\g<0>}{}"),
    (re.compile(r"\|"), r"\\textbar{}"),
]
ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[UnicodeToLatexConversionRule(RULE_REGEX, TRAPS), "defaults"],
    replacement_latex_protection="braces-all",
    unknown_char_policy="ignore",
    unknown_char_warning=False,
)
# A float cannot break across pages.
LINES_PER_TABLE = 36
TABLE = r"""\begin{table}[htbp]
\centering
\caption{%(caption)s}
\smallskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
\begin{tabular}{%(alignment)s}
\toprule
%(head)s
\midrule
%(body)s
\bottomrule
\end{tabular}}
%(legend)s\end{table}
"""


def escape(text: str) -> str:
    """Other scripts are transliterated, since pdflatex stops at them."""
    composed = unicodedata.normalize("NFC", " ".join(text.split()))
    latin = UNPRINTABLE.sub(lambda found: anyascii(found[0]), composed)
    return str(ENCODER.unicode_to_latex("".join(filter(str.isprintable, latin))))


def write(sheet: Sheet) -> str:
    best = sheet.best
    rows = [
        _row(row, [(place, column) in best for column in range(len(row))])
        for place, row in enumerate(sheet.rows)
    ]
    step = LINES_PER_TABLE // (2 if any("\n" in row for row in rows) else 1)
    legend = escape(sheet.legend)
    shared = {
        "alignment": "".join("l" if words else "r" for words in sheet.textual),
        "head": _line(map(_heading, sheet.headings, sheet.textual)),
        "legend": legend and rf"\par\smallskip{{\footnotesize {legend}\par}}" + "\n",
    }
    parts = [
        {
            "caption": escape(sheet.title + (" (continued)" if start else "")),
            "body": "\n".join(rows[start:][:step]),
        }
        for start in range(0, len(rows) or 1, step)
    ]
    tables = "\\clearpage\n".join(TABLE % (shared | part) for part in parts)
    return "% Needs \\usepackage{booktabs,graphicx}\n" + tables


def _heading(text: str, words: bool) -> str:
    """A long heading over values is broken, or it would widen its column."""
    lines = [escape(line) for line in textwrap.wrap(text, 12, break_long_words=False, break_on_hyphens=False)]
    if words or len(lines) < 2:
        return escape(text)
    return r"\begin{tabular}[b]{@{}r@{}}" + r"\\".join(lines) + r"\end{tabular}"


def _row(cells: Sequence[Cell], bold: Sequence[bool]) -> str:
    """Intervals stand under their values, which keeps the table narrow."""
    line = _line(map(_cell, cells, bold))
    intervals = [cell.interval if isinstance(cell, ValueCell) else "" for cell in cells]
    if not any(intervals):
        return line
    return (
        f"{line}[-2pt]\n" + _line(text and rf"{{\scriptsize {_minus(text)}}}" for text in intervals) + "[2pt]"
    )


def _cell(cell: Cell, bold: bool) -> str:
    text = escape(printed(cell))
    if not isinstance(cell, ValueCell):
        return text
    number = rf"\textbf{{{_minus(text)}}}" if bold else _minus(text)
    return number + (
        rf"\rlap{{\textsuperscript{{{escape(mark(cell.metric_value))}}}}}" if cell.metric_value.weak else ""
    )


def _minus(numbers: str) -> str:
    return numbers.replace("-", "$-$")


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
