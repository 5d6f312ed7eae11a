import numpy as np
import pytest

from facebench.exports import card, groups
from facebench.exports.sheet import printed
from facebench.exports.summary import Summary
from facebench.plots.plot import Entry
from facebench.plots.registry import plots_for
from facebench.scoring.registry import TASKS
from tests.facebench.plots import scored


def sliced(names, seed=0):
    return scored.score(*scored.verification(np.random.default_rng(seed), 0.5, {"site": names}))


@pytest.fixture(scope="module")
def result():
    return sliced(["north", "south"])


def test_a_card_labels_a_slices_own_tar_and_shows_the_shared_threshold(result):
    slices, errors, differences, folds = card.parts(result, TASKS["verification"].metrics)
    assert "TAR at own FAR 1e-1 (%)" in slices.headings
    assert "own ROC" in slices.footnote
    assert "TAR at FAR 1e-1 (%)" in folds.headings
    assert errors.headings[:3] == ["Site", "FMR at FAR 1e-1 (%)", "FNMR at FAR 1e-1 (%)"]
    assert errors.rows[1][1].metric_value == result.slices[1].metrics["fmr_at_far_1e-1"]
    assert [printed(row[0]) for row in differences.rows[:3]] == ["Mean accuracy (%)", "Deviation (%)", "SER"]


def test_a_terminal_gives_the_differentials_with_their_intervals(result):
    ser = result.differentials_by("site")["ser"]
    [line] = (line for line in Summary.of_result(result).text().splitlines() if line.startswith("SER"))
    assert line.split() == ["SER", f"{ser.value:.4f}", f"[{ser.ci[0]:.4f},", f"{ser.ci[1]:.4f}]"]


def test_a_papers_table_has_methods_in_rows_and_groups_in_columns(result):
    sheets = dict(
        groups.paper_sheets([Entry("A", result), Entry("B", sliced(["north", "south"], 1))], "site")
    )
    assert list(sheets) == ["accuracy", "fmr", "fnmr"]
    assert sheets["accuracy"].keys == [
        "Method",
        "north",
        "south",
        "accuracy_mean",
        "accuracy_deviation",
        "ser",
    ]
    assert [row[0] for row in sheets["accuracy"].rows] == ["A", "B"]
    assert sheets["accuracy"].rows[0][2].metric_value == result.slices[1].metrics["accuracy"]
    many = dict(groups.paper_sheets([Entry("A", sliced(list("abcdefghi")))], "site"))
    assert many["accuracy"].keys[:2] == ["Method", "accuracy_mean"]


def test_plots_show_both_error_rates_by_group(result):
    plots = {plot.key: plot for plot in plots_for(result, "tar_at_far_1e-1")}
    assert plots["by-site"].title == "TAR at own FAR 1e-1 by site"
    for rate in ("fmr", "fnmr"):
        table = plots[f"{rate}-by-site"].data(result)
        [key] = (name for name in table if name.startswith(f"{rate}_at_far"))
        assert table[key] == [part.metrics[key].value for part in result.slices]
