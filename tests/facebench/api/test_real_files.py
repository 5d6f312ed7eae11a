"""Independently computed values of real models, through the Python API."""

import numpy as np
import pandas as pd
import pytest

import facebench


def test_lfw(data):
    lfw, file = facebench.load("lfw", data / "lfw/pairs.txt"), data / "lfw-scores/angles-by-image.txt"
    expected = {"accuracy": 0.964667, "auc": 0.975335, "eer": 0.051}
    expected |= {"tar_at_far_1e-2": 0.94, "tar_at_far_1e-3": 0.915}
    frame = pd.read_csv(file, sep=" ", names=["a", "b", "angle"])
    by_images = {frozenset((a, b)): angle for a, b, angle in frame.itertuples(index=False)}
    in_order = np.array([by_images[frozenset((row["image_a"], row["image_b"]))] for row in lfw.trials])
    for answers in (file, frame, in_order):
        result = lfw.score(answers, polarity="distance")
        assert {key: result[key].value for key in expected} == pytest.approx(expected, abs=1e-6)
        assert result["accuracy"].se == pytest.approx(0.001856, abs=1e-6)
        right = [round(600 * fold.metrics["accuracy"].value) for fold in result.folds]
        assert right == [584, 573, 583, 579, 577, 578, 576, 583, 577, 578]
    with pytest.raises(facebench.Rejected, match="run backwards"):
        lfw.score(in_order)
    with pytest.raises(facebench.Rejected, match="another order"):
        lfw.score(data / "lfw-scores/angles.txt", polarity="distance")


def test_scut_fbp5500(data):
    folder = data / "scut-fbp5500"
    cv5 = facebench.load("scut-fbp5500", folder / "train_test_files.zip")
    means = folder / "subset-mean-predictions.csv"
    for answers, complete, expected in (
        (means, True, [0.143315, 0.556460, 0.681123]),
        (pd.read_csv(means), True, [0.143315, 0.556460, 0.681123]),
        (folder / "hmtnet_results.xlsx", False, [0.892418, 0.501256, 0.588521]),
    ):
        result = cv5.score(answers)
        assert [result[key].value for key in ("pc", "mae", "rmse")] == pytest.approx(expected, abs=1e-6)
        assert result.complete == complete
