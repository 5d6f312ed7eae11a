"""Tables in GitHub's Markdown."""

import re
from collections.abc import Iterable, Mapping

from facebench.exports.sheet import Cell, Published, Sheet, ValueCell, mark, printed

# With the marks that turn bare addresses into links, mentions and emoji.
MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#@]|:(?=\S)|(?<=www)\.")


def escape(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def write(sheet: Sheet) -> str:
    best, letters = sheet.best, sheet.footnote_letters
    lines = [
        _line(map(escape, sheet.headings)),
        _line(":--" if words else "--:" for words in sheet.textual),
        *(
            _line(_cell(cell, letters, bold=(place, column) in best) for column, cell in enumerate(row))
            for place, row in enumerate(sheet.rows)
        ),
    ]
    blocks = [f"### {escape(sheet.title)}", "\n".join(lines), escape(sheet.legend)]
    blocks.append("\n".join(f"- ({letter}) {escape(text)}" for text, letter in letters.items()))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _cell(cell: Cell, letters: Mapping[str, str], *, bold: bool) -> str:
    if isinstance(cell, Published) and cell.footnotes:
        return f"{escape(cell.name)} ({', '.join(letters[text] for text in cell.footnotes)})"
    if not isinstance(cell, ValueCell):
        return escape(printed(cell))
    number = f"**{cell.number}**" if bold else cell.number
    return f"{number}{mark(cell.metric_value)} {cell.interval}".rstrip()


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
