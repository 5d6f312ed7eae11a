import polars as pl
import pytest

from facebench.tables.cells import to_booleans, to_integers, to_numbers


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1e-3", "+2", "\N{MINUS SIGN}3.5", None], [0.001, 2, -3.5, None]),
        (["[[3.5]]", "array([3.5], dtype=float32)", "tensor(3.)"], [3.5, 3.5, 3]),
        (["3,25", "3,125", "4"], [3.25, 3.125, 4]),
        (["1,234", "987"], [None, 987]),
        (["1,234", "0.5"], [None, 0.5]),
        (["1.234", "987,5"], [1.234, None]),
        (["[1, 2]", "3 4", "85%", "sqrt(4)", "(0.5)"], [None] * 5),
    ],
)
def test_numbers(cells, numbers):
    assert to_numbers(pl.Series(cells)).to_list() == numbers


def test_integers_are_exact():
    cells = pl.Series(["9007199254740993", "9007199254740993.0", "1.0e+02", "1.5", "nan", "x"])
    assert to_integers(cells).to_list() == [2**53 + 1, None, 100, None, None, None]


def test_booleans():
    assert to_booleans(pl.Series(["1.0", "0", "-1", "TRUE", "no", "2"])).to_list() == [1, 0, 0, 1, 0, None]
