"""Real files against values that were computed independently, with scikit-learn and scipy."""

import pytest

from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions
from facebench.predictions.format import Options
from facebench.scoring.files import check_file
from facebench.tables.problems import Rejected
from tests.scoring import score_file


def truths(kind, path):
    return {
        protocol.slug: protocol.truth for protocol in read_dataset(kind, [path], ImportOptions()).protocols
    }


@pytest.fixture(scope="module")
def lfw(data):
    return truths("lfw", data / "lfw")


@pytest.fixture(scope="module")
def scut(data):
    return truths("scut-fbp5500", data / "scut-fbp5500/train_test_files.zip")


def score(path, truth, **options):
    return score_file(path, truth, **options)


def metric_values(result, *keys):
    return pytest.approx([result.metrics[key].value for key in keys], abs=1e-6)


def test_angles_by_image_as_distances(data, lfw):
    result = score(data / "lfw-scores/angles-by-image.txt", lfw["view2"], polarity="distance")
    keys = "accuracy", "auc", "eer", "tar_at_far_1e-2", "tar_at_far_1e-3"
    assert metric_values(result, *keys) == [0.964667, 0.975335, 0.051, 0.94, 0.915]
    assert result.metrics["accuracy"].se == pytest.approx(0.001856, abs=1e-6)
    right = [round(600 * fold.metrics["accuracy"].value) for fold in result.folds]
    assert right == [584, 573, 583, 579, 577, 578, 576, 583, 577, 578]


def test_angles_with_no_polarity_run_backwards(data, lfw):
    with pytest.raises(Rejected, match="run backwards"):
        score(data / "lfw-scores/angles-by-image.txt", lfw["view2"])


@pytest.mark.parametrize("polarity", [None, "distance"])
def test_angles_with_matches_first_are_in_another_order(polarity, data, lfw):
    with pytest.raises(Rejected, match=r"column of labels.*another order"):
        score(data / "lfw-scores/angles.txt", lfw["view2"], polarity=polarity)


def test_the_same_angles_with_no_labels_are_at_chance(data, lfw, tmp_path):
    (tmp_path / "bare").write_text("\n".join((data / "lfw-scores/angles.txt").read_text().split()[::2]))
    with pytest.raises(Rejected, match="no better than chance"):
        score(tmp_path / "bare", lfw["view2"], polarity="distance")


def test_the_official_list_with_a_score_appended(data, lfw, tmp_path):
    count, *lines = (data / "lfw/pairs.txt").read_text().splitlines()
    scored = [f"{line}\t{0.9 if len(line.split()) == 3 else 0.1}" for line in lines]
    (tmp_path / "list").write_text("\n".join([count, *scored]))
    assert score(tmp_path / "list", lfw["view2"]).metrics["accuracy"].value == 1


def test_subset_means(data, scut):
    result = score(data / "scut-fbp5500/subset-mean-predictions.csv", scut["cv5"])
    assert metric_values(result, "pc", "mae", "rmse") == [0.143315, 0.556460, 0.681123]
    assert result.complete


def test_a_workbook_of_one_fold_with_older_names(data, scut):
    result = score(data / "scut-fbp5500/hmtnet_results.xlsx", scut["cv5"])
    assert metric_values(result, "pc", "mae", "rmse") == [0.892418, 0.501256, 0.588521]
    assert not result.complete
    assert "Ignored a footer of 1 row." in result.notes


def test_a_file_for_another_protocol_is_told_which(data, lfw):
    path, trials = data / "lfw-scores/angles-by-image.txt", lfw["view1"].trials(sealed=False)
    siblings = {"view2": lambda: lfw["view2"].trials(sealed=False)}
    with pytest.raises(Rejected, match="the trials of view2"):
        check_file(path, trials, name=path.name, options=Options(), siblings=siblings)
