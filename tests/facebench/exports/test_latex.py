import re
import subprocess

import pytest

from facebench.exports.formats import FORMATS
from facebench.exports.latex_text import escape
from facebench.exports.sheet import Published, Sheet, ValueCell
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue

ACCURACY = Metric("accuracy", "Accuracy", "", rate=True)
HOSTILE = r"a_b & $x^2$ \input{y} 100%"


def document(body, options=""):
    preamble = rf"\documentclass[{options}]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    return {"main.tex": f"{preamble}\n{body}\n\\end{{document}}".encode()}


def board(names, **metric_value):
    rows = [
        [name, ValueCell(ACCURACY, MetricValue(0.9 - place / 1000, **metric_value))]
        for place, name in enumerate(names)
    ]
    return FORMATS["tex"].write(Sheet(names[0], ["Method", ACCURACY], rows, names[0]))


def test_a_name_full_of_markup_is_printed_as_it_is(typeset):
    text, _ = typeset(
        document(board([HOSTILE, "[1] first", "*starred", "a--b|c", "Zoë 人脸 Сеть"], weak=True))
    )
    # In LaTeX's default encoding an underscore is a drawn rule, and a caret an accent.
    assert len(re.findall(r"a.b & \$x.2\$ \\input\{y\} 100%", text)) == 3
    for name in ("[1] first", "*starred", "a--b|c", "RenLian Set"):
        assert name in text


def test_no_character_stops_pdflatex(typeset):
    points = [*range(0x3100), 0x4E2D, 0xD55C, 0xFB01, 0xFEFF, 0xFF04, 0xFF3C, 0x1D400, 0x1F600, 0x10FFFF]
    text, _ = typeset(document("\n\n".join(escape(f"x{chr(point)}x") for point in points) + " the end"))
    assert "the end" in text


def test_the_best_value_is_bold_and_has_its_interval_below():
    lines = board(["A", "B"], ci=(0.85, 0.95)).splitlines()
    place = lines.index(r"A & \textbf{90.00} \\[-1pt]")
    assert "[85.00, 95.00]" in lines[place + 1]
    assert r"B & 89.90 \\[-1pt]" in lines


def test_a_long_and_wide_board_stays_on_its_pages(typeset):
    names = ["Board", "W" * 100, *(f"method {number}." for number in range(120))]
    for listed in (names, names[2:]):
        text, log = typeset(document(board(listed, ci=(0.5, 0.95))))
        assert all(name in text for name in names[2:])
        assert "Overfull" not in log
        assert "too large" not in log


def wide(columns, rows=3, name="Method"):
    value = ValueCell(ACCURACY, MetricValue(0.9876, ci=(0.9812, 0.9934), weak=True))
    headings = [f"TAR at FAR 1e-{number} on set{number}" for number in range(columns)]
    cells = [[f"{name} {row}", *[value] * columns] for row in range(rows)]
    return Sheet("Wide", ["Method", *headings], cells)


LONG = "W" * 5000
PAPERS = [[Published(f"Paper {n}", f"Source {n} " * 40, "A warning"), None] for n in range(30)]


@pytest.mark.parametrize(
    ("sheet", "words"),
    [
        (wide(2), ["Method 2"]),
        (wide(7), ["set6"]),
        (wide(25, rows=30, name="A method with a long name " * 3), ["set0", "set24", "29"]),
        (
            Sheet(f"Slice {LONG}end", [LONG, "Trials"], [[f"{LONG} last", 3]], f"{LONG} note"),
            ["last", "note"],
        ),
        (Sheet("Text", ["A"] * 9, [[LONG] * 8 + ["last"]]), ["last"]),
        (Sheet("Papers", ["Method", ACCURACY], PAPERS), ["Paper 29", "Source 29", "A warning"]),
    ],
    ids=["narrow", "page-wide", "too wide", "5,000 characters", "all text", "many citations"],
)
def test_in_two_columns_a_table_fits_whole_and_no_type_is_under_7_pt(
    typeset, program, tmp_path, sheet, words
):
    text, log = typeset(document(FORMATS["tex"].write(sheet), "twocolumn"))
    assert all(word in text for word in words)
    assert not re.search("Overfull|too large", log)
    arguments = [program("pdftohtml"), "-xml", "-stdout", "-zoom", "1", tmp_path / "main.pdf"]
    layout = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
    assert min(map(int, re.findall(r'<fontspec[^>]* size="(\d+)"', layout))) >= 7
    boxes = re.findall(r'<text top="\d+" left="(\d+)" width="(\d+)"', layout)
    # The text block of this class runs from 72 to 540 pt, and a dagger may hang out.
    assert all(int(left) >= 70 and int(left) + int(width) <= 545 for left, width in boxes)


def test_only_a_wide_table_spans_the_page():
    assert "table*" not in FORMATS["tex"].write(wide(2))
    assert FORMATS["tex"].write(wide(7)).count(r"\begin{table*}") == 1
