"""A track from its form to its filters, with entries from a browser, the command line and Python."""

import io

import polars as pl
import pytest
from playwright.sync_api import expect

import facebench
from facebench.datasets.registry import read_dataset
from facebench.synthetic.datasets import write_qlfw
from facebench.synthetic.predictions import predictions
from tests.servers import Site

PROTOCOL = "qlfw/view2-al"


@pytest.fixture
def lists(tmp_path):
    return write_qlfw(tmp_path, folds=2, pairs=30, lists=["al"])


@pytest.fixture
def site(tmp_path, chromium, lists):
    site = Site(tmp_path)
    site.run("import", "qlfw", *lists.paths)
    with site:
        yield site


def test_a_track_asks_shows_and_filters(site, visit, lists, tmp_path):
    truth = next(
        each for each in read_dataset("qlfw", lists.paths, lists.options).protocols if each.slug == "view2-al"
    ).truth

    def scores(skill):
        predictions(truth, skill=skill, seed=0).write_csv(path := tmp_path / f"{skill}.csv")
        return path

    organiser, account = site.add_user("olga", "--organises", "qlfw"), site.add_user("lab")
    olga = visit().sign_in(**organiser)
    olga.page.goto("/organise/suites/new/")
    olga.page.get_by_label("Title", exact=True).fill("Light models")
    olga.page.get_by_label("Slug").fill("light")
    olga.page.get_by_role("checkbox", name=PROTOCOL).check()
    olga.page.get_by_label("Title: new field 1").fill("Parameters (M)")
    olga.page.get_by_label("Key: new field 1").fill("parameters")
    olga.page.get_by_label("Required: new field 1").check()
    olga.page.get_by_label("Title: new field 2").fill("Training")
    olga.page.get_by_label("Type: new field 2").select_option("choice")
    olga.page.get_by_label("Choices: new field 2").fill("synthetic\nreal")
    olga.press("Save")
    olga.inspect()
    olga.page.goto("/organise/datasets/qlfw/protocols/view2-al/baseline/")
    olga.page.get_by_label("Prediction file").set_input_files(scores(0.2))
    olga.page.get_by_label("Method name").fill("Pixels")
    olga.inspect()
    olga.press("Send the baseline")
    olga.sees("outside the ranks")

    command = "submit", PROTOCOL, scores(0.8), "--name", "Large"
    assert "declare: Parameters (M)" in site.run(*command, token=account["token"], check=False).stderr
    site.run(*command, "--declare", "parameters=65", "--declare", "training=real", token=account["token"])
    client = facebench.Client(site.url, account["token"])
    assert client.submit(PROTOCOL, scores(0.3), name="Handmade", declared={"parameters": 0}).rank == 2
    with pytest.raises(facebench.ServerError, match="organisers can send a baseline"):
        client.submit(PROTOCOL, scores(0.3), name="Mine", baseline=True)
    lab = visit(viewport={"width": 390, "height": 800}).sign_in(**account)
    lab.page.goto("/datasets/qlfw/protocols/view2-al/submit/")
    lab.page.get_by_label("Parameters (M)").fill("1.2")
    lab.page.get_by_label("Training", exact=True).select_option("synthetic")
    lab.page.get_by_label("Prediction file").set_input_files(scores(0.5))
    lab.page.get_by_label("Method name").fill("Small")
    lab.press("Submit")
    lab.sees("Rank 2")

    lab.page.goto("/suites/light/")
    names = lab.page.locator("th[scope=row] > bdi")
    expect(names).to_have_text(["Large", "Small", "Handmade", "Pixels"])
    lab.inspect()
    lab.page.get_by_label("Parameters (M) at most").fill("2")
    lab.page.keyboard.press("Enter")
    expect(names).to_have_text(["Small", "Handmade"])
    lab.page.get_by_label("Training", exact=True).select_option("synthetic")
    expect(names).to_have_text(["Small"])
    table = pl.read_csv(io.BytesIO(lab.download("CSV").read_bytes()))
    assert table.select("Rank", "Parameters (M)", "Training").rows() == [(2, 1.2, "synthetic")]
    olga.page.goto("/organise/datasets/qlfw/protocols/view2-al/results/")
    olga.follow("All trials")
    expect(olga.page.locator("th[scope=row] bdi")).to_have_text(["Large", "Small", "Handmade", "Pixels"])
    olga.inspect()
