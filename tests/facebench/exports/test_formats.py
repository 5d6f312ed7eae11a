import csv
import io
import json

import pytest
from markdown_it import MarkdownIt

from facebench.exports.formats import FORMATS
from facebench.exports.sheet import Published, PValue, Sheet, ValueCell, value_cells
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue

ACCURACY = Metric("accuracy", "Accuracy", "", rate=True)
MAE = Metric("mae", "MAE", "", higher_is_better=False)
METRICS = [ACCURACY, MAE]
BOARD = Sheet(
    "LFW",
    ["Rank", "Method", *METRICS],
    [
        [
            1,
            "A",
            *value_cells(
                METRICS,
                {"accuracy": MetricValue(0.9646667, se=0.002, ci=(0.959, 0.97)), "mae": MetricValue(0.5)},
            ),
        ],
        [2, "B", *value_cells(METRICS, {"accuracy": MetricValue(0.9, weak=True), "mae": MetricValue(-0.25)})],
        [None, "Paper", *value_cells(METRICS, {"accuracy": MetricValue(0.99)}, bold_group=None)],
    ],
    "Two were scored here.",
)


def names(*texts):
    return Sheet("Names", ["Method"], [[text] for text in texts])


def csv_rows(sheet):
    return list(csv.reader(io.StringIO(FORMATS["csv"].write(sheet).removeprefix("\ufeff"), newline="")))


def test_csv_holds_unrounded_fractions_and_intervals():
    assert csv_rows(BOARD) == [
        [
            "Rank",
            "Method",
            "accuracy",
            "accuracy_ci_low",
            "accuracy_ci_high",
            "accuracy_se",
            "accuracy_weak",
            "mae",
        ],
        ["1", "A", "0.9646667", "0.959", "0.97", "0.002", "", "0.5"],
        ["2", "B", "0.9", "", "", "", "True", "-0.25"],
        ["", "Paper", "0.99", "", "", "", "", ""],
    ]


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "\r=A1", "-1\n=A1"])
def test_csv_holds_no_formula(name):
    assert csv_rows(Sheet("", [name], [[name]])) == [[f"'{name}"]] * 2


@pytest.mark.parametrize("name", ["-30", "+1.5", "a=b", 'say "a, b"', "人脸"])
def test_csv_leaves_harmless_text_alone(name):
    assert csv_rows(names(name))[1] == [name]


def test_csv_beyond_ascii_tells_excel_its_encoding():
    assert FORMATS["csv"].write(names("Zoë")).encode().startswith(b"\xef\xbb\xbf")


def test_json_holds_values_as_results_do():
    written = json.loads(FORMATS["json"].write(BOARD))
    assert written["columns"] == ["Rank", "Method", "accuracy", "mae"]
    metric_value = {"metric": "accuracy", "value": 0.9646667, "se": 0.002, "ci": [0.959, 0.97]}
    assert written["rows"][0][:3] == [1, "A", metric_value]


def test_markdown_shows_percentages_and_the_best_value_in_bold():
    assert FORMATS["md"].write(BOARD).splitlines()[2:7] == [
        "| Rank | Method | Accuracy (%) | MAE |",
        "| --: | :-- | --: | --: |",
        "| 1 | A | 96.47 [95.90, 97.00] | 0.5000 |",
        "| 2 | B | 90.00† | **-0.2500** |",
        "|  | Paper | 99.00 |  |",
    ]


@pytest.mark.parametrize("name", ["a|b", r"a\|b", "*a* _b_ `c` ~~d~~", "<b>x</b> &amp;", "![a](b)", "a\n# b"])
def test_markdown_keeps_a_name_as_text(name):
    tokens = MarkdownIt("js-default", {"html": True}).parse(FORMATS["md"].write(names(name)))
    *_, cell = (token.children for token in tokens if token.type == "inline")
    assert [(part.type, part.content) for part in cell] == [("text", name.replace("\n", " "))]


def test_values_that_are_printed_alike_are_bold_together():
    rows = [[ValueCell(ACCURACY, MetricValue(value))] for value in (0.95001, 0.95002, 0.9, None)]
    assert Sheet("", [ACCURACY], rows).best == {(0, 0), (1, 0)}


def test_a_value_vies_only_within_its_contest():
    rows = [
        [ValueCell(MAE, MetricValue(value), bold_group=bold_group)]
        for value, bold_group in ((1, "a"), (2, "a"), (0, "b"))
    ]
    assert Sheet("", [MAE], rows).best == {(0, 0)}


def test_a_sealed_value_gains_no_decimal():
    sheet = Sheet("", ["View 2"], [[ValueCell(ACCURACY, MetricValue(0.965), decimals=3)]])
    assert FORMATS["md"].write(sheet).splitlines()[2::2] == ["| View 2 (%) |", "| 96.5 |"]


def test_a_tiny_p_value_is_not_printed_as_zero():
    sheet = Sheet("", ["p"], [[PValue(2e-9)]])
    assert "<0.001" in FORMATS["md"].write(sheet)
    assert csv_rows(sheet)[1] == ["2e-09"]


@pytest.mark.parametrize("key", FORMATS)
def test_an_empty_board_keeps_its_headings(key):
    assert "Method" in FORMATS[key].write(Sheet("Empty", ["Method", ACCURACY], []))


CITED = Sheet(
    "Board",
    ["Method", MAE],
    [
        ["A", ValueCell(MAE, MetricValue(0.3))],
        ["B", ValueCell(MAE, MetricValue(0.4))],
        [Published("Net", "Doe, 2020", "A misprint."), ValueCell(MAE, MetricValue(0.2), bold_group=None)],
    ],
)


@pytest.mark.parametrize("key", FORMATS)
def test_a_published_row_keeps_its_citation_and_its_warning(key):
    written = FORMATS[key].write(CITED)
    assert all(words in written for words in ("Net", "Doe, 2020", "A misprint."))


def test_no_value_is_bold_above_a_better_published_one():
    assert (CITED.best, CITED.legend) == (set(), "")
    leading = Sheet("", CITED.columns, [["C", ValueCell(MAE, MetricValue(0.1))], *CITED.rows])
    assert leading.best == {(0, 1)}
    assert leading.legend.startswith("The best value is bold, unless it is in one of the published rows.")
    assert Sheet("", CITED.columns, CITED.rows[:2]).legend.startswith("The best value is bold. ")
