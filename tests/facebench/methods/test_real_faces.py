"""The image tools on the ORL faces."""

import json

import polars as pl
import pytest

from tests.servers import Site

pytestmark = pytest.mark.slow


def assert_measured(metrics, *, accuracy, auc):
    """The seeded values of docs/methods.md. Another JPEG encoder or BLAS may move one pair of the 180."""
    assert metrics["accuracy"]["value"] == pytest.approx(accuracy, abs=0.007)
    assert metrics["auc"]["value"] == pytest.approx(auc, abs=0.001)


def test_impaired_faces_reach_a_board_by_impairment_and_level(orl, tmp_path):
    site, protocol = Site(tmp_path), "orl/view2-al"
    site.run("impair", orl, "--out", "impaired", "--folds", 5)
    assert "not the official QLFW" in site.run("import", "qlfw", "impaired", "--slug", "orl").stdout
    site.run("baseline", "eigenfaces", "qlfw", "impaired", "--protocol", "view2-al", "--out", "scores.csv")
    token = site.add_user("lab")["token"]
    with site:
        site.run("submit", protocol, "scores.csv", "--name", "Eigenfaces", token=token)
        api = site.client()
        (row,) = api.board(protocol)["results"]
        assert_measured(row["metrics"], accuracy=0.8597, auc=0.9416)
        slices = api.outcome(row["submission"])["result"]["slices"]
        assert len([part for part in slices if part["by"] == "impairment_level"]) == 20
        shown = {f"{part['by']}={part['value']}": part["metrics"]["accuracy"]["value"] for part in slices}
        levels = [shown[f"level={level}"] for level in "1234"]
        assert levels == pytest.approx([31 / 34, 32 / 36, 30 / 38, 30 / 36], abs=0.03)
        for chosen in ("impairment=gb", "level=4", "impairment_level=j2-4"):
            page = api.get("/datasets/orl/protocols/view2-al/", params={"slice": chosen})
            assert f"{100 * shown[chosen]:.2f}" in page.text
        assert "Methods by impairment" in api.get("/datasets/orl/").text


def test_pointfive_verifies_subjects_that_it_did_not_train_on(run, orl, tmp_path):
    truth, out, task = tmp_path / "truth.csv", tmp_path / "out.csv", ("--task", "verification")
    run("pairs", orl, "--folds", 5, "--out", truth)
    sides = pl.read_csv(truth).unpivot(["subject_a", "subject_b"], index="fold")
    assert sides.n_unique(["value", "fold"]) == sides["value"].n_unique() == 40
    run("baseline", "pointfive-bayes", "table", truth, *task, "--images", orl, "--out", out)
    metrics = json.loads(run("score", "table", truth, out, *task, "--json"))["metrics"]
    assert_measured(metrics, accuracy=0.7888, auc=0.8625)
