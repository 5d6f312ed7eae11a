import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from facebench.plots.registry import overlays_for, plots_for
from facebench.scoring.result import MetricValue, Result
from tests.facebench.plots import scored

AGE = ["age-similarity", "by-age-gap", "age-tar", "age-trr"]
IMPAIRED = ["impairments", "contrast", "impairment-table", "by-level", "by-impairment"]


def keys(plots):
    return [plot.key for plot in plots]


def result_of(case):
    return scored.entries(case, "A")[0].result


def sliced(slices):
    return scored.score(*scored.verification(np.random.default_rng(0), 0.5, slices))


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (scored.verification, ["roc", "det", "scores", "folds"]),
        (scored.impaired, ["roc", *IMPAIRED, "det", "scores", "folds"]),
        (scored.aged, ["roc", *AGE, "det", "scores", "folds"]),
        (scored.regression, ["ratings", "residuals", "by-subset", "error-by-subset", "folds"]),
        (scored.classification, ["confusion", "folds"]),
        (scored.distribution, ["shares", "folds"]),
        (scored.identification, ["cmc", "by-occlusion", "folds"]),
    ],
)
def test_each_task_has_its_plots_with_the_most_telling_first(case, expected):
    assert keys(plots_for(result_of(case))) == expected


def test_overlays_take_one_impairment_at_a_time():
    overlays = set(keys(overlays_for(result_of(scored.impaired))))
    assert {"roc", "det", "impairment-gb", "contrast"} <= overlays
    assert not {"scores", "impairments", "impairment-co"} & overlays


def test_a_sealed_value_has_no_plot():
    sealed = Result("verification", 6000, {"accuracy": MetricValue(0.965)})
    assert plots_for(sealed) == overlays_for(sealed) == []


def test_a_revealed_result_has_plots_of_its_slices_alone():
    assert keys(plots_for(replace(result_of(scored.aged), series={}, folds=()))) == AGE


def test_slices_show_the_primary_metric():
    assert plots_for(result_of(scored.regression), "mae")[2].title == "MAE by subset"


def test_constant_predictions_show_the_first_metric_that_they_have():
    truth, values = scored.answered(scored.regression)
    assert plots_for(scored.score(truth, np.full_like(values, 3)))[2].title == "MAE by subset"


def test_an_organisers_slice_names_give_safe_and_distinct_keys():
    result = sliced({name: ["a", "b"] for name in ("../Größe", "grosse", "impairment_level")})
    assert {"by-grosse", "by-grosse-2", "by-impairment-level"} <= set(keys(plots_for(result)))


def test_the_caption_says_when_slices_are_left_out():
    result = sliced({"site": [f"site {number}" for number in range(30)]})
    (plot,) = (plot for plot in plots_for(result) if plot.key == "by-site")
    assert "Of 30 slices, the 16 largest" in plot.caption
    assert len(plot.data(result)["slice"]) == 16


def test_listing_plots_does_not_load_matplotlib():
    code = "import sys, facebench.plots.registry; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
