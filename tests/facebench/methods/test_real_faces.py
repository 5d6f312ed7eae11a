"""The image tools on the ORL faces."""

import json

import polars as pl
import pytest

from tests.servers import Site

pytestmark = pytest.mark.slow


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
        assert row["metrics"]["accuracy"]["ci"][0] > 0.7
        slices = api.outcome(row["submission"])["result"]["slices"]
        assert len([part for part in slices if part["by"] == "impairment_level"]) == 20
        shown = {f"{part['by']}={part['value']}": part["metrics"]["accuracy"]["value"] for part in slices}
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
    assert metrics["accuracy"]["ci"][0] > 0.6
    assert metrics["auc"]["ci"][0] > 0.7
