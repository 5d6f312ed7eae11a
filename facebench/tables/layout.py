"""How a text file is laid out, judged from its first lines."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from facebench.tables.cells import ANNOTATION
from facebench.tables.grid import SAMPLE_ROWS, Row, find_start, is_heading, is_number, length
from facebench.tables.problems import Problem, Rejected, quoted

SPACES = " "
# A control character that nobody types.
UNIT_SEPARATOR = "\x1f"
# A remark or a Markdown fence; not an id such as `#12`, nor a spreadsheet's `#N/A` or `#DIV/0!`.
COMMENT = re.compile(r"^[ \t]*(#(?!\d|N/A|[A-Z/0]+[!?])|```).*", re.MULTILINE)
DECIMAL_COMMA = re.compile(r"-?\d+,\d+(?:[eE][-+]?\d+)?")
QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|""){0,2000}"')
PADDED_BRACKET = re.compile(r"(?<=\[) +|(?<=\d|\.) +(?=\])")


@dataclass(frozen=True)
class Layout:
    separator: str
    # Empty where the file has no header.
    headings: tuple[str, ...]
    first_line: int
    # The number of lines above the table that are not blank.
    titles: int
    # The first rows of data.
    sample: Sequence[Row]

    @property
    def width(self) -> int:
        return len(self.headings) or len(self.sample[0])


def split_rows(lines: Sequence[str], separator: str, *, first_line: int = 1) -> Iterator[tuple[int, Row]]:
    """The line number and the cells of each row that is neither blank nor a comment."""

    def cleaned(line: str) -> str:
        if COMMENT.match(line):
            return ""
        if "(" in line or "[" in line:
            line = PADDED_BRACKET.sub("", re.sub(ANNOTATION, "", line))
        return (line.replace("\t", " ").strip() if separator == SPACES else line.replace("\r", "")) + "\n"

    reader = csv.reader(map(cleaned, lines), delimiter=separator, skipinitialspace=True)
    number = first_line
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells):
                yield number, cells
            number = first_line + reader.line_num
    except csv.Error:
        message = "This line cannot be split into cells. Look for a quote that is never closed."
        raise Rejected(Problem(message, number)) from None


def find_layout(lines: Sequence[str], *, whole_lines: bool) -> Layout | None:
    """None where the lines hold no row."""
    separator = UNIT_SEPARATOR if whole_lines else _separator(lines)
    numbered = list(islice(split_rows(lines, separator), SAMPLE_ROWS))
    if not numbered:
        return None
    rows = [row for _, row in numbered]
    header, start = find_start(rows)
    if start == len(rows):
        return None
    first_line, sample = numbered[start][0], rows[start:]
    above = [line for line in lines[: first_line - 1] if line.strip(" \t\r,;")]
    headings = _commented_header(above, separator, sample) if header is None else rows[header]
    if _omits_row_names(headings, separator, sample):
        headings = ["", *headings]
    return Layout(separator, tuple(headings), first_line, len(above) - bool(headings), sample)


def _separator(lines: Sequence[str]) -> str:
    top = "\n".join(line[:2000] for line in lines[: 5 * SAMPLE_ROWS] if not COMMENT.match(line))
    unquoted = re.sub(ANNOTATION, "", QUOTED.sub("x", top)).split("\n")
    shown = [line.strip(" \r") for line in unquoted if line.strip()][:SAMPLE_ROWS]
    bare = shown[len(shown) // 2 :][-20:]

    def numbers(separator: str) -> int:
        return sum(is_number(cell.strip()) for line in bare for cell in line.split(separator))

    common = [mark for mark in "\t;|," if 2 * sum(mark in line for line in bare) > len(bare)]
    best = max(common, key=numbers, default=SPACES)
    if best == "\t" and all(is_number(line.rpartition("\t")[2].partition(" ")[2]) for line in bare):
        return SPACES
    if best == "," and _are_decimal_commas(shown, bare):
        return SPACES
    return best


def _are_decimal_commas(lines: Sequence[str], body: Sequence[str]) -> bool:
    """Whether `a.jpg 3,2` or a lone `0,53` holds a decimal comma and no separator."""
    words = [word for line in body for word in line.split()]
    if not all(DECIMAL_COMMA.fullmatch(word) for word in words if "," in word):
        return False
    headers = [line for line in lines[: len(lines) // 2] if re.search(r"[^\W\deE]", line)]
    if len(words) > len(body) or any(re.search(r",0\d", word) for word in words):
        return True
    if headers:
        return "," not in headers[-1]
    if len({word.partition(",")[0] for word in words}) == len(words):
        return False
    message = f"{quoted(words[0])} may be one number or two. Add a header line, or write decimal points."
    raise Rejected(Problem(message))


def _commented_header(above: Sequence[str], separator: str, sample: Sequence[Row]) -> Row:
    """As numpy's `savetxt` writes it."""
    for _, row in split_rows([line.lstrip("# ") for line in above[-1:] if COMMENT.match(line)], separator):
        if len(row) == len(sample[0]) and any(map(is_heading, row)):
            return row
    return ()


def _omits_row_names(headings: Row, separator: str, sample: Sequence[Row]) -> bool:
    """R's `write.table` and a printed pandas frame give the index no heading."""
    if not headings or separator == "," or any(length(row) != len(headings) + 1 for row in sample[:20]):
        return False
    if not is_heading(headings[0]) or len(headings) == 1:
        return True
    return all(row[0].isdigit() and not re.fullmatch(r"-?\d*[.,]\d+", row[1]) for row in sample[:20])
