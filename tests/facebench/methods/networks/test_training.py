import os
import re
import shutil
import signal
import subprocess

import numpy as np
import polars as pl
import pytest

from facebench.datasets.columns import shuffled
from facebench.datasets.spec import ProtocolSpec
from facebench.datasets.truth import Brief, Truth
from facebench.methods.baseline import predict
from facebench.methods.networks.settings import NETWORKS, Settings
from facebench.methods.registry import load_method
from tests.servers import FACEBENCH

pytestmark = pytest.mark.slow
RANDOM = "--random-weights"
IS_TEST = pl.col("role") == "test"


def errors(printed):
    return [float(error) for error in re.findall(r"validation RMSE (\S+)", printed)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("alexnet", ["--epochs", 2, "--learning-rate", 1e-4]),
        ("resnet18", ["--epochs", 5]),
        ("resnext50", ["--epochs", 3]),
        *((name, ["--frozen"]) for name in NETWORKS),
    ],
)
def test_network_learns_and_no_test_row_reaches_its_training(predicted, faces, save, tmp_path, name, options):
    rows, printed = predicted(name, faces, RANDOM, *options)
    assert rows.select(pl.corr("label", "score")).item() > 0.8
    assert (rows["label"] - rows["score"]).abs().mean() < 0.85 * (rows["label"] - 3).abs().mean()

    # Every test label changes, and every second test image. Batch normalisation would spread either.
    for image in rows["id"][::2]:
        save(tmp_path / image, np.ones((48, 48)))
    changed = faces.with_columns(label=pl.when(IS_TEST).then(100 - pl.col("label")).otherwise("label"))
    again, printed_again = predicted(name, changed, RANDOM, *options)
    assert printed_again == printed
    assert (again["score"] == rows["score"]).to_list() == [False, True] * 10


@pytest.mark.parametrize("options", [["--epochs", 4], ["--frozen"]])
def test_network_learns_classes(predicted, faces, options):
    table = faces.with_columns(label=np.where(faces["label"] > 3, "red", "blue"))
    rows, _ = predicted("resnet18", table, RANDOM, *options, task="classification")
    assert (rows["label"] == rows["class"]).mean() >= 0.85


@pytest.mark.parametrize("options", [{"epochs": 5, "batch_size": 8}, {"frozen": True}])
def test_network_learns_distributions(faces, tmp_path, options):
    high = (faces["label"].to_numpy() - 1) / 4
    shares = np.column_stack([1 - high, np.zeros(len(high)), high])
    table = faces.with_columns(label=shares)
    truth = Truth(Brief("distribution", classes=("1", "2", "3")), table.filter(IS_TEST).drop("role"))
    protocol = ProtocolSpec("main", "", "", truth, materials={"train.csv": table.filter(~IS_TEST)})
    method = load_method("resnet18", Settings(random_weights=True, size=64, cpu=True, **options))
    estimates = predict(method, protocol, images=tmp_path, landmarks=None, notes=[]).drop("id").to_numpy()
    assert estimates.min() > 0
    assert estimates.sum(axis=1) == pytest.approx(1)
    assert np.corrcoef(estimates[:, 2], high[-len(estimates) :])[0, 1] > 0.8
    assert estimates[:, 1].mean() < 0.1


def test_validation_rows_choose_the_epoch_and_the_rate_and_train_nothing(predicted, faces, save, tmp_path):
    # Copies of the validation rows are the test rows, so the kept model's error on them shows.
    train = faces.filter(~IS_TEST)
    held = train.filter(pl.col("id").is_in(shuffled(train["id"], seed="validation")[:4]))
    for image in held["id"]:
        (tmp_path / f"copy-{image}").write_bytes((tmp_path / image).read_bytes())
    # Backwards labels make the validation error grow as the network learns, unless it learns these too.
    held = held.with_columns(label=6 - pl.col("label"))
    copies = held.with_columns(id="copy-" + pl.col("id"), role=pl.lit("test"))
    table = pl.concat([train.update(held, on="id"), copies])
    rates = "--learning-rate", 3e-4, "--learning-rate", 1e-5, "--learning-rate", 1e-4
    rows, printed = predicted("resnet18", table, RANDOM, "--epochs", 3, *rates)
    seen = errors(printed)
    assert len(seen) == 9
    assert min(seen) < min(seen[2::3])
    assert ((rows["label"] - rows["score"]) ** 2).mean() ** 0.5 == pytest.approx(min(seen), abs=1e-4)

    # Among themselves the validation labels may change places without changing what is learnt.
    swapped = table.update(held.with_columns(pl.col("label").reverse()), on="id")
    before, after = (predicted("resnet18", each, RANDOM, "--epochs", 1)[0] for each in (table, swapped))
    assert after["score"].to_list() == pytest.approx(before["score"].to_list(), abs=1e-5)


def test_stopped_run_resumes_to_the_file_of_an_unbroken_one(run, arguments, faces, tmp_path):
    table = faces.head(32).select("id", "label", fold=pl.int_range(32) % 2 + 1)
    command = arguments("resnet18", table, RANDOM, "--epochs", 3)
    out, checkpoints = tmp_path / "out.csv", tmp_path / "out.csv.checkpoints"
    whole = run(*command)
    unbroken = out.read_bytes()
    out.unlink()

    with subprocess.Popen(
        [FACEBENCH, *map(str, command)],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        # A shell starts a background job with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if line.startswith("Fold 2"))
        process.send_signal(signal.SIGINT)
        assert "The same command resumes" in process.stderr.read()
    assert process.returncode == 1
    assert not out.exists()

    kept = shutil.copytree(checkpoints, tmp_path / "kept")
    resumed = run(*command)
    assert errors(resumed) == errors(whole)[-len(errors(resumed)) :]
    assert len(errors(resumed)) <= 2
    assert out.read_bytes() == unbroken
    assert not checkpoints.exists()

    # With other labels, nothing that was kept is used.
    kept.rename(checkpoints)
    other = table.with_columns(pl.col("label").reverse())
    assert len(errors(run(*arguments("resnet18", other, RANDOM, "--epochs", 3)))) == 6


def test_unreadable_images_are_all_named_before_training(run, arguments, faces, tmp_path):
    (tmp_path / "3.png").write_bytes((tmp_path / "3.png").read_bytes()[:200])
    (tmp_path / "55.png").write_text("Not found")
    printed = run(*arguments("resnet18", faces, RANDOM), status=1)
    assert re.findall(r"(\d+)\.png: This is no readable image", printed) == ["3", "55"]
    assert "epoch" not in printed
    assert not (tmp_path / "out.csv").exists()


def test_too_few_training_rows_are_refused(run, arguments, faces):
    assert "Too few faces to train on: 0" in run(*arguments("resnet18", faces.drop("role"), RANDOM), status=1)
