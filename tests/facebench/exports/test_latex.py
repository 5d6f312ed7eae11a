import re

from facebench.exports.formats import FORMATS
from facebench.exports.latex import escape
from facebench.exports.sheet import Sheet, ValueCell
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue

ACCURACY = Metric("accuracy", "Accuracy", "", rate=True)
HOSTILE = r"a_b & $x^2$ \input{y} 100%"


def document(body):
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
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
    place = lines.index(r"A & \textbf{90.00} \\[-2pt]")
    assert "[85.00, 95.00]" in lines[place + 1]
    assert r"B & 89.90 \\[-2pt]" in lines


def test_a_long_and_wide_board_stays_on_its_pages(typeset):
    names = ["Board", "W" * 100, *(f"method {number}." for number in range(120))]
    for listed in (names, names[2:]):
        text, log = typeset(document(board(listed, ci=(0.5, 0.95))))
        assert all(name in text for name in names[2:])
        assert "Overfull" not in log
        assert "too large" not in log
