import json
import sys
import zipfile
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest

import facebench
from facebench.methods.baseline import predict
from facebench.methods.folds import parts_of
from facebench.methods.registry import SHALLOW, load_method
from facebench.synthetic.datasets import write_fgnet, write_mirror, write_scut

pytestmark = pytest.mark.slow

SCUT = "scut-fbp5500"


@pytest.fixture(scope="module")
def beauty(tmp_path_factory, pattern, save):
    """Synthetic lists and landmarks, and images whose stripes grow with the rating."""
    root = write_scut(tmp_path_factory.mktemp("beauty"), images=60, raters=6).paths[0]
    stripes = np.sin(np.arange(175) * np.pi / 2)
    for place, line in enumerate((root / "train_test_files/All_labels.txt").read_text().splitlines()):
        name, rating = line.split()
        save(root / "Images" / name, pattern(place, size=(175, 175)) / 4 + stripes * float(rating) / 8)
    return root


@pytest.fixture(scope="module")
def ageing(tmp_path_factory, pattern, save):
    """Symmetric synthetic faces that drift with age, each in a direction of its own."""
    root = write_fgnet(tmp_path_factory.mktemp("ageing"), subjects=20).paths[0]
    for place, name in enumerate((root / "image_names.txt").read_text().split()):
        subject, age = int(name[:3]), int(name[4:6])
        face = pattern(subject) + pattern(subject, 1) * (age - 12) / 40 + pattern(place, 2) / 100
        save(root / name, (face + face[:, ::-1]) / 2)
    return root


@pytest.fixture
def scored(run, tmp_path):
    def metrics(method, kind, path, *options, more=()):
        run("baseline", method, kind, path, *options, *more, "--out", tmp_path / "out.csv")
        result = json.loads(run("score", kind, path, tmp_path / "out.csv", *options, "--json"))
        # Means tie, and these datasets are small. Any other note says that the file is not a clean one.
        expected = "Many answers tie", "The dataset's files"
        assert [note for note in result["notes"] if not note.startswith(expected)] == []
        return {key: metric_value["value"] for key, metric_value in result["metrics"].items()}

    return metrics


def relabelled(protocol, rows):
    """The labels of these rows, in another order."""
    label = pl.when(rows).then(pl.col("label").shuffle(seed=1).over(rows)).otherwise("label")
    return replace(
        protocol, truth=replace(protocol.truth, table=protocol.truth.table.with_columns(label=label))
    )


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        *((name, "cv5") for name in SHALLOW if name not in ("eigenfaces", "pointfive-bayes")),
        ("eigenfaces", "verification"),
        ("pointfive-bayes", "verification"),
        ("pointfive-bayes", "age-gap"),
    ],
)
def test_changing_a_folds_labels_changes_none_of_its_predictions(beauty, ageing, name, slug):
    kind, root = (SCUT, beauty) if slug == "cv5" else ("fgnet", ageing)
    protocol, method = facebench.load(kind, root, protocol=slug).spec, load_method(name)
    table = protocol.truth.table.with_columns(pl.col("fold") % 2)
    protocol, held = replace(protocol, truth=replace(protocol.truth, table=table)), pl.col("fold") == 1
    changed = relabelled(protocol, held)
    if "mean" in name:
        table = table.with_columns(label=pl.when(held).then(5.0).otherwise("label"))
        changed = replace(protocol, truth=replace(protocol.truth, table=table))
    assert not changed.truth.table.equals(protocol.truth.table)
    files = {"images": root, "landmarks": root if method.needs_landmarks else None}
    before, after = (predict(method, each, **files, notes=[]) for each in (protocol, changed))
    rows = table["fold"] == 1
    assert before.filter(rows).equals(after.filter(rows))
    # The other fold learns from those labels, unless the method uses none.
    assert before.filter(~rows).equals(after.filter(~rows)) == (name == "eigenfaces")


def test_view_1_scores_each_pair_with_a_model_that_has_not_seen_it(data):
    protocol = facebench.load("lfw", data / "lfw", protocol="view1").spec
    table, parts = protocol.truth.table, parts_of(protocol)
    assert sorted(pl.concat(part.test for part in parts)["id"]) == table["id"].to_list()
    unseen = set(table.filter(role="test")["image_a"])
    for train, test in parts:
        assert test.columns == ["id", "image_a", "image_b"]
        assert set(train["image_a"]).isdisjoint({*test["image_a"], *unseen})


@pytest.mark.parametrize(
    "method", [name for name in SHALLOW if name.startswith(("ratios", "shape", "gabor"))]
)
def test_regressor_finds_a_planted_signal(scored, beauty, method):
    assert scored(method, SCUT, beauty, "--protocol", "split-60-40")["pc"] > 0.4


@pytest.mark.parametrize(
    ("slug", "metric", "expected"),
    [
        # Of `mean` and `subset-mean`, from plain loops over the seeded labels.
        ("cv5", "mae", [0.478819, 0.528503]),
        ("split-60-40", "mae", [0.534722, 0.56671]),
        ("cv5-classes", "accuracy", [0.633333, 0.566667]),
        ("cv5-distribution", "kl", [0.505838, 0.853674]),
    ],
)
def test_means_serve_every_task_of_ratings(scored, beauty, slug, metric, expected):
    values = [scored(method, SCUT, beauty, "--protocol", slug)[metric] for method in ("mean", "subset-mean")]
    assert values == pytest.approx(expected, abs=1e-6)


def test_file_trained_for_other_folds_is_refused(run, beauty, tmp_path):
    run("baseline", "mean", SCUT, beauty, "--protocol", "cv10", "--out", tmp_path / "out.csv")
    run("score", SCUT, beauty, "--protocol", "cv10", tmp_path / "out.csv")
    assert "another protocol" in run(
        "score", SCUT, beauty, "--protocol", "cv5", tmp_path / "out.csv", status=1
    )


def test_subset_mean_reaches_the_independently_computed_values(scored, data):
    metrics = scored("subset-mean", SCUT, data / "scut-fbp5500/train_test_files.zip")
    expected = [0.143315, 0.556460, 0.681123]
    assert [metrics[key] for key in ("pc", "mae", "rmse")] == pytest.approx(expected, abs=1e-6)


def test_real_landmarks_predict_ratings_and_the_empty_file_gets_the_training_mean(run, data, tmp_path):
    lists, out = data / "scut-fbp5500/train_test_files.zip", tmp_path / "out.csv"
    truth = facebench.load(SCUT, lists, protocol="cv10-cm").spec.truth.table
    options = ["--protocol", "cv10-cm", "--landmarks", lists.with_name("landmarks.zip"), "--out", out]
    for method in ("ratios-lr", "shape-svr"):
        assert "`CM152.jpg` got the training mean" in run("baseline", method, SCUT, lists, *options)
        joined = truth.join(pl.read_csv(out), on="id")
        assert joined.select(pl.corr("label", "score")).item() > 0.5
        empty = joined.row(by_predicate=pl.col("id") == "CM152.jpg", named=True)
        assert empty["score"] == pytest.approx(truth.filter(pl.col("fold") != empty["fold"])["label"].mean())


def test_second_stage_tells_age_gaps_apart(scored, ageing):
    options = "fgnet", ageing, "--protocol", "age-gap"
    assert scored("pointfive-bayes", *options)["accuracy"] > scored("mean", *options)["accuracy"] + 0.2


def test_eigenfaces_identify_in_a_mirrored_tree(run, scored, pattern, save, tmp_path):
    listing = write_mirror(tmp_path, subjects=3, angles=1).paths[0] / "listing.txt"
    for place, path in enumerate(listing.read_text().replace("angle_1", "angle_4").split()):
        if "m_pos" not in path:
            save(tmp_path / "busts" / path, pattern(int(path[10:14])) + pattern(place, 1) / 2)
    run("mirror", tmp_path / "busts")
    assert scored("eigenfaces", "mirror", tmp_path / "busts", "--protocol", "mirrored")["rank_1"] == 1


def test_pairs_with_nothing_to_train_on_suit_eigenfaces_alone(run, scored, ageing, tmp_path):
    names = sorted(path.name for path in ageing.glob("00[12]*"))
    rows = [(f"p{n}", int(a[:3] == b[:3]), a, b) for n, (a, b) in enumerate(product(names, names)) if a < b]
    path, task = tmp_path / "pairs.csv", ("--task", "verification")
    pl.DataFrame(rows, ["id", "label", "image_a", "image_b"], orient="row").write_csv(path)
    assert scored("eigenfaces", "table", path, *task, more=("--images", ageing))["auc"] == 1
    options = *task, "--images", ageing, "--out", tmp_path / "none.csv"
    assert "Too few pairs to train on: 0" in run(
        "baseline", "pointfive-bayes", "table", path, *options, status=1
    )


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["eigenfaces"], 2, "These do: mean, subset-mean, ratios-lr"),
        (
            ["pointfive-bayes", "--protocol", "cv5-classes"],
            2,
            "These do: mean, subset-mean, alexnet, resnet18, resnext50.",
        ),
        (["ratios-lr"], 1, "--landmarks"),
        (["mean", "--epochs", 3], 2, "--epochs is for the networks"),
        (["resnet18", "--frozen", "--learning-rate", 0.1], 2, "Leave out --learning-rate or --frozen"),
        (["resnet18", "--random-weights", "--weights", __file__], 2, "not both"),
        (["gabor-grid-svr"], 1, "Missing: `AF"),
    ],
)
def test_wrong_call_says_what_would_work_and_writes_nothing(run, beauty, tmp_path, arguments, status, words):
    method, *options = arguments
    lists, out = beauty / "train_test_files", tmp_path / "out.csv"
    assert words in run("baseline", method, SCUT, lists, *options, "--out", out, status=status)
    assert not out.exists()


def test_network_without_the_extra_says_how_to_install_it(run, beauty, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    printed = run("baseline", "resnet18", SCUT, beauty, "--out", tmp_path / "out.csv", status=1)
    assert "pip install '.[deep]'" in printed


def test_output_that_cannot_be_written_is_refused_before_the_work(run, beauty, tmp_path):
    (tmp_path / "file").touch()
    printed = run("baseline", "resnet18", SCUT, beauty, "--out", tmp_path / "file/out.csv", status=2)
    assert "No file can be written" in printed


def test_landmarks_may_be_unpacked_and_have_the_older_names(run, beauty, tmp_path):
    zipfile.ZipFile(beauty / "landmarks.zip").extractall(tmp_path / "points")
    for path in list((tmp_path / "points").glob("AF*")):
        path.rename(path.with_name(path.name.replace("AF", "fty")))
    run("baseline", "ratios-lr", SCUT, beauty, "--out", tmp_path / "a.csv")
    run(
        "baseline", "ratios-lr", SCUT, beauty, "--landmarks", tmp_path / "points", "--out", tmp_path / "b.csv"
    )
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
