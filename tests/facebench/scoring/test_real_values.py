"""Real files against values that were computed independently with scikit-learn and scipy."""

import pytest

from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions
from tests.scoring import score_file


def scored(kind, lists, file, **options):
    truth = read_dataset(kind, [lists], ImportOptions()).protocols[0].truth
    result = score_file(file, truth, **options)
    return result, {
        key: metric_value.value and round(metric_value.value, 6)
        for key, metric_value in result.metrics.items()
    }


def test_a_real_model_on_lfw(data):
    result, values = scored(
        "lfw", data / "lfw/pairs.txt", data / "lfw-scores/angles-by-image.txt", polarity="distance"
    )
    keys = ("accuracy", "auc", "eer", "tar_at_far_1e-2", "tar_at_far_1e-3", "tar_at_far_1e-4")
    assert [values[key] for key in keys] == [0.964667, 0.975335, 0.051, 0.94, 0.915, None]
    assert result.metrics["accuracy"].se == pytest.approx(0.001856, abs=5e-7)
    right = [round(fold.metrics["accuracy"].value * 600) for fold in result.folds]
    assert right == [584, 573, 583, 579, 577, 578, 576, 583, 577, 578]
    conventions = result.series["conventions"]
    assert conventions["theirs"][:2] == pytest.approx([0.5, 3 * result.metrics["accuracy"].se])


@pytest.mark.parametrize(
    ("file", "complete", "expected"),
    [
        ("subset-mean-predictions.csv", True, [0.143315, 0.556460, 0.681123]),
        ("hmtnet_results.xlsx", False, [0.892418, 0.501256, 0.588521]),
    ],
)
def test_real_predictions_on_scut(data, file, complete, expected):
    folder = data / "scut-fbp5500"
    result, values = scored("scut-fbp5500", folder / "train_test_files.zip", folder / file)
    assert [values[key] for key in ("pc", "mae", "rmse")] == expected
    assert result.complete == complete
