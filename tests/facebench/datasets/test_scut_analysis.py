import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import procrustes
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from facebench.datasets.scut.analysis import two_gaussians
from facebench.datasets.scut.landmarks import HEADER
from facebench.synthetic.datasets import write_scut

KIND = "scut-fbp5500"


@pytest.fixture
def folder(tmp_path):
    return write_scut(tmp_path, images=88, raters=8).paths[0]


def test_real_ratings_get_scikit_learns_two_gaussians(read, data):
    spec = read(KIND, data / "scut-fbp5500/train_test_files.zip", data / "scut-fbp5500/landmarks.zip")
    labels = spec.protocols[0].truth.table.filter(slice_subset="AM")["label"].to_numpy()
    model = GaussianMixture(2, tol=1e-9, max_iter=1000, random_state=0).fit(labels[:, None])
    fit = np.c_[model.weights_, model.means_, np.sqrt(model.covariances_.ravel())]
    np.testing.assert_allclose(spec.facts["ratings"][1]["gaussians"], fit[fit[:, 1].argsort()], atol=1e-3)
    assert [sum(each["counts"]) for each in spec.facts["ratings"]] == [2000, 2000, 750, 750]
    assert [each["faces"] for each in spec.facts["shapes"]] == [2000, 2000, 750, 749]
    assert "`CM152.jpg`" in spec.notes[0]


@pytest.mark.parametrize("ratings", [[3.0] * 10, [1.0] * 9 + [5.0], [3.0] * 5000 + [5.0]])
def test_ratings_with_no_spread_still_have_a_finite_fit(ratings):
    fit = two_gaussians(np.array(ratings))
    assert fit[:, 0] @ fit[:, 1] == pytest.approx(np.mean(ratings))
    assert fit[:, 2].min() > 0


def test_deviations_outliers_and_agreement_are_those_of_pandas(read, write):
    grades = pd.DataFrame(np.random.default_rng(0).choice([1, 2, 2, 2, 5], (20, 6)))
    # Its rating of 4 is exactly 2 from its mean.
    grades.iloc[0] = [4, 2, 2, 2, 1, 1]
    rows = [f"{rater},AF{image}.jpg,{grade}" for (image, rater), grade in grades.stack().items()]
    spec = read(
        KIND,
        write("All_labels.txt", [f"AF{image}.jpg {mean}" for image, mean in grades.mean(axis=1).items()]),
        write("All_Ratings.csv", ["Rater,Filename,Rating", *rows]),
        write("raters.csv", ["Rater;Sex", "00;F", "1.0;female", "2;Male", "3;m", "4;M", "5;"]),
    )
    (deviations,), (agreement, whole) = spec.facts["deviations"], spec.facts["agreement"]
    assert deviations["outliers"] == (grades.sub(grades.mean(axis=1), axis=0).abs() > 2).sum().sum() > 0
    assert deviations["quartiles"][1] == pytest.approx(grades.std(axis=1, ddof=0).median(), abs=1e-4)
    groups = {"female": grades[[0, 1]], "male": grades[[2, 3, 4]], "all": grades}
    expected = {name: group.corrwith(group.mean(axis=1)).mean() for name, group in groups.items()}
    expected["between"] = groups["female"].mean(axis=1).corr(groups["male"].mean(axis=1))
    assert {name: agreement[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert whole == agreement | {"subset": "All"}
    assert "no gender for `5`" in spec.notes[-1]


def test_raters_of_one_gender_leave_the_others_values_empty(read, folder, edit):
    edit("raters.csv", lambda rows: [row.replace("M", "F") for row in rows])
    facts = json.loads(json.dumps(read(KIND, folder).facts, allow_nan=False))
    assert {(each["male"], each["between"]) for each in facts["agreement"]} == {(None, None)}


def test_components_are_those_of_shapes_aligned_by_scipy(read, folder):
    archive, record = zipfile.ZipFile(folder / "landmarks.zip"), read(KIND, folder).facts["shapes"][0]
    shapes = [np.frombuffer(archive.read(name)[4:], "<f4") for name in archive.namelist() if "AF" in name]
    mean = np.reshape(record["mean"], (86, 2))
    aligned = np.array([procrustes(mean, shape.reshape(86, 2))[1].ravel() for shape in shapes])
    pca = PCA(5, svd_solver="full").fit(aligned)
    np.testing.assert_allclose(aligned.mean(axis=0), mean.ravel() / 1e4, atol=1e-3)
    np.testing.assert_allclose(record["shares"], pca.explained_variance_ratio_, atol=5e-3)
    shifts = pca.components_ * np.sqrt(pca.explained_variance_)[:, None]
    np.testing.assert_allclose(np.abs(record["components"]) / 1e4, np.abs(shifts), atol=5e-4)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("9,F", "`9` under `rater` gave no rating"),
        ("1,F", "earlier line"),
        ("1,2", "neither female nor male"),
    ],
)
def test_bad_rater_is_rejected_at_its_line(rejection, folder, edit, row, words):
    edit("raters.csv", lambda rows: [*rows, row])
    message = rejection(KIND, folder)
    assert "raters.csv, line 10:" in message
    assert words in message


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"version: 1\nn_points: 86\n", "binary format"),
        (HEADER + bytes(400), "binary format"),
        (HEADER + bytes(688), "no shape"),
        (HEADER + np.full(172, np.nan, "<f4").tobytes(), "no shape"),
        (HEADER + np.arange(172, dtype="<f4").tobytes(), "other landmarks"),
    ],
)
def test_bad_landmark_file_is_rejected_by_name(rejection, folder, content, words):
    name = zipfile.ZipFile(folder / "landmarks.zip").namelist()[0]
    (folder / name).write_bytes(content)
    message = rejection(KIND, folder)
    assert name in message
    assert words in message


def test_files_that_serve_nothing_are_named_in_a_note(read, folder):
    lists, raters = folder / "train_test_files", folder / "raters.csv"
    assert "needs All_Ratings.xlsx" in read(KIND, lists, raters).notes[0]
    assert "Left out `people.csv`" in read(KIND, lists, raters.rename(folder / "people.csv")).notes[0]


def test_scoring_at_home_does_no_analysis(read, folder):
    assert read(KIND, folder, wanted=()).facts == {}
