"""A thinned curve, as it is drawn, passes through the values that the result reports."""

import numpy as np
import pytest

import facebench
from facebench.plots.curves import OPEN_SET, ROC
from facebench.plots.plot import Entry
from facebench.synthetic.datasets import write_image_list
from tests.facebench.plots import scored
from tests.facebench.plots.test_render import axes_of


def assert_passes_through(plot, result, prefix):
    axes = axes_of(plot, Entry("", result))
    across, up = axes.lines[0].get_data()
    reported = {
        float(key.removeprefix(prefix)): each.value
        for key, each in result.metrics.items()
        if key.startswith(prefix) and each.value is not None
    }
    assert reported
    assert axes.get_xlim()[0] <= min(reported)
    drawn = {rate: np.interp(rate, across, up) / 100 for rate in reported}
    assert drawn == pytest.approx(reported, abs=1e-7)


@pytest.mark.parametrize("pairs", [6000, 7531, 70_001])
@pytest.mark.parametrize("gap", [2, 7])
def test_the_roc_has_each_tar(pairs, gap):
    genuine = np.arange(pairs) % 2 == 0
    scores = np.random.default_rng(pairs).normal(gap * genuine)
    assert_passes_through(ROC, scored.score(scored.truth_of("verification", genuine), scores), "tar_at_far_")


def test_the_roc_of_the_real_lfw_angles_has_each_tar_and_the_eer(data):
    lfw = facebench.load("lfw", data / "lfw/pairs.txt")
    result = lfw.score(data / "lfw-scores/angles-by-image.txt", polarity="distance")
    assert_passes_through(ROC, result, "tar_at_far_")
    far, tar = (np.array(result.series["roc"][name]) for name in ("far", "tar"))
    assert np.interp(1, far + tar, far) == pytest.approx(result["eer"].value)


@pytest.mark.parametrize(
    ("name", "plot", "prefix"),
    [("all-pairs", ROC, "tar_at_far_"), ("identification", OPEN_SET, "tpir_at_fpir_")],
)
def test_the_curves_of_embeddings_have_each_rate(tmp_path, name, plot, prefix):
    demo = write_image_list(tmp_path, subjects=333)
    protocol = facebench.load("image-list", demo.paths, protocol=name)
    images = facebench.load("image-list", demo.paths, protocol="all-pairs").spec.truth.table
    subjects, random = images["label"].rank("dense").to_numpy() - 1, np.random.default_rng(0)
    vectors = random.normal(size=(333, 16))[subjects] + random.normal(size=(len(subjects), 16)) / 2
    assert_passes_through(plot, protocol.score_embeddings(vectors, images=images["id"]), prefix)
