import numpy as np
import pytest
from scipy.integrate import trapezoid

from facebench.datasets.curves import read_roc
from facebench.tables.problems import Rejected


@pytest.mark.parametrize(
    "lines",
    [
        ["0.2 0.0", "0.9 0.1", "1.0 1.0"],
        ["1.0,1.0", "0.1,0.9", "0.0,0.2"],
        ["threshold;TPR;FPR", "7;0,2;0", "5;0,9;0,1", "3;1;1"],
    ],
)
def test_columns_are_told_by_their_names_or_by_the_curves_shape(write, lines):
    assert read_roc(write("roc.txt", lines)) == {"far": [0, 0.1, 1], "tar": [0.2, 0.9, 1]}


def test_long_curve_is_thinned_and_keeps_its_low_false_accept_rates(write):
    far = np.geomspace(1e-6, 1, 20_000)
    curve = read_roc(write("roc.txt", [f"{rate**0.1} {rate}" for rate in far.tolist()]))
    assert 200 < len(curve["far"]) <= 300
    np.testing.assert_allclose(np.interp(far, curve["far"], curve["tar"]), far**0.1, atol=1e-3)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["0.0 0.0", "0.5 0.51", "1.0 1.0"], "Cannot tell which column"),
        (["0.01 0.3", "0.1 0.1", "0.4 0.01"], "Cannot tell which column"),
        (["far,tar", "0.01,0.3", "0.1,0.1"], "no ROC"),
        (["0.1 0.0", "90.0 10.0", "100.0 100.0"], "line 2: `90.0` in column 1 is not a fraction"),
        (["0.9 0.1"], "two points"),
    ],
)
def test_file_that_is_no_clear_roc_is_rejected(write, lines, words):
    with pytest.raises(Rejected, match=words):
        read_roc(write("roc.txt", lines))


@pytest.mark.parametrize(("name", "area"), [("eigenfaces-original-roc", 0.648), ("kumar_human_crop", 0.995)])
def test_published_curves_keep_their_areas(data, name, area):
    curve = read_roc(data / "lfw-scores" / f"{name}.txt")
    found = trapezoid([*curve["tar"], curve["tar"][-1]], [*curve["far"], 1])
    assert found == pytest.approx(area, abs=1e-3)
