import csv
import hashlib
import json

import click
import numpy as np
import pytest
from click.testing import CliRunner

from facebench.cli.bundle_folder import write_bundle
from facebench.cli.main import main


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, ["report", *map(str, arguments), "--out", "paper"])


@pytest.fixture
def ratings(tmp_path, report):
    """Reports on a synthetic table, for which there are the files good.csv and poor.csv."""
    random = np.random.default_rng(0)
    true = random.uniform(1, 5, 60)
    for name, column, noise in (("truth", "label", 0), ("good", "score", 0.1), ("poor", "score", 0.8)):
        rows = (f"i{place},{value}\n" for place, value in enumerate(true + random.normal(0, noise, 60)))
        (tmp_path / f"{name}.csv").write_text(f"id,{column}\n" + "".join(rows))
    return lambda *arguments: report("table", "truth.csv", "--task", "regression", *arguments)


def table(folder, name):
    return list(csv.DictReader((folder / f"paper/tables/{name}.csv").read_text().splitlines()))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def bundle_of(**files):
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return files | {"facebench.json": json.dumps({"files": digests}).encode()}


def test_several_files_are_compared_and_a_second_run_replaces_the_first(ratings, tmp_path):
    done = ratings("good.csv", "poor.csv", "--name", "Ours", "--name", "Theirs", "--primary", "mae")
    assert done.exit_code == 0, done.output
    assert [row["Method"] for row in table(tmp_path, "headline")] == ["Ours", "Theirs"]
    row = table(tmp_path, "comparison")[0]
    assert row["Metric"] == "mae"
    assert float(row["Difference"]) < 0 < float(row["p"]) < 0.001
    methods = json.loads((tmp_path / "paper/facebench.json").read_text())["methods"]
    assert methods[1]["file"] == hashlib.sha256((tmp_path / "poor.csv").read_bytes()).hexdigest()

    again = ratings("good.csv", "--json")
    assert json.loads(again.stdout)["files"] == sorted(contents(tmp_path / "paper"))
    assert [row["Method"] for row in table(tmp_path, "headline")] == ["good"]


def test_a_rejected_file_is_named_and_nothing_is_written(ratings, tmp_path):
    (tmp_path / "short.csv").write_text("id,score\ni0,3\n")
    done = ratings("good.csv", "short.csv")
    assert done.exit_code == 1
    assert done.stderr.startswith("short.csv")
    assert not (tmp_path / "paper").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["good.csv", "poor.csv", "--name", "One"], "once for each file (2)"),
        (["good.csv", "good.csv"], "a name of its own"),
        (["good.csv", "--primary", "auc"], "must be one of pc"),
    ],
)
def test_a_wrong_call_says_why(ratings, arguments, cause):
    done = ratings(*arguments)
    assert done.exit_code == 2
    assert cause in done.stderr


def test_other_files_in_the_folder_stay(tmp_path):
    (tmp_path / "notes").write_bytes(b"mine")
    write_bundle(bundle_of(old=b"1", edited=b"2"), tmp_path)
    (tmp_path / "edited").write_bytes(b"mine too")
    write_bundle(bundle_of(new=b"3"), tmp_path)
    assert contents(tmp_path) == bundle_of(new=b"3") | {"notes": b"mine", "edited": b"mine too"}


@pytest.mark.parametrize("name", ["main", "tables", "facebench.json"])
def test_a_users_file_in_the_way_stops_everything(tmp_path, name):
    write_bundle(bundle_of(main=b"1"), tmp_path)
    (tmp_path / name).write_bytes(b"mine")
    before = contents(tmp_path)
    with pytest.raises(click.ClickException, match="Nothing was written"):
        write_bundle(bundle_of(main=b"2", **{"tables/a": b"3"}), tmp_path)
    assert contents(tmp_path) == before


def test_a_manifest_reaches_no_file_outside_its_folder(tmp_path):
    (tmp_path / "outside").write_bytes(b"mine")
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper/facebench.json").write_bytes(bundle_of(**{"../outside": b"mine"})["facebench.json"])
    write_bundle(bundle_of(main=b"1"), tmp_path / "paper")
    assert (tmp_path / "outside").exists()


@pytest.mark.slow
def test_a_real_model_on_lfw_gets_its_known_values(report, data, tmp_path):
    done = report("lfw", data / "lfw/pairs.txt", data / "lfw-scores/angles-by-image.txt", "--distance")
    assert done.exit_code == 0, done.output
    assert "96.47 & 0.19 & 0.9753 & 5.10" in (tmp_path / "paper/tables/headline.tex").read_text()
    assert "Labeled Faces in the Wild" in (tmp_path / "paper/references.bib").read_text()
