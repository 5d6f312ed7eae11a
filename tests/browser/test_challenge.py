import re
import zipfile

import polars as pl
import pytest

from facebench.synthetic.datasets import write_table
from tests.servers import Site, wait_for

BOARD = "/datasets/contest/protocols/main/"


@pytest.fixture(scope="module")
def site(tmp_path_factory, chromium):
    with Site(tmp_path_factory.mktemp("challenge")) as site:
        yield site


def test_whole_challenge_from_its_files_to_the_reveal_and_a_correction(site, visit, tmp_path):
    (labels,) = write_table(tmp_path).paths
    organiser = visit(timezone_id="Asia/Tokyo").sign_in(**site.add_user("organiser", "--organiser"))
    page = organiser.page
    organiser.follow("Organise")
    organiser.follow("Create a dataset")
    for label, value in {
        "Title": "Contest",
        "Slug": "contest",
        "Lowest rating": "1",
        "Highest rating": "10",
    }.items():
        page.get_by_label(label).fill(value)
    page.get_by_label("Task").select_option("regression")
    page.get_by_label("Files", exact=True).set_input_files(labels)
    organiser.press("Save")
    organiser.sees("Leak audit")
    assert site.client().get(BOARD).status_code == 404
    organiser.follow("Text and entry")
    page.get_by_label("Terms to accept on entry").fill("Research only.")
    organiser.press("Save")
    organiser.press("Publish")

    # The organiser's own export stands in for a model that has seen the images.
    truth = pl.read_parquet(zipfile.ZipFile(organiser.download("Everything")).read("main/truth.parquet"))
    noise = pl.int_range(pl.len()) % 5 - 2
    teams = {}
    for name, good in (("overfit", "public"), ("sound", "private")):
        score = pl.col("label") + noise * pl.when(pl.col("split") == good).then(0.1).otherwise(1.0)
        truth.select("id", score=score).write_csv(tmp_path / f"{name}.csv")
        team = teams[name] = visit(timezone_id="America/New_York", locale="en-US").sign_up(name)
        team.page.goto("/datasets/contest/team/")
        team.page.get_by_label("I accept these terms").check()
        team.press("Ask to enter")
        team.sees("waiting for the organiser's approval")
        page.goto("/organise/datasets/contest/entrants/")
        organiser.press("Approve")
        team.upload("contest/main", tmp_path / f"{name}.csv", f"Model {name}")
        team.sees("on the public board")
    team.follow("My submissions")
    team.press("Pick as final")
    team.page.goto(BOARD)
    team.sees(re.compile("Model overfit.*Model sound", re.S))
    team.inspect()

    organiser.follow("Overview")
    organiser.sees("Give the phase main a closing time first")
    organiser.follow("Rules of the phase Main")
    page.get_by_label("Closes at").fill("2020-01-15T09:00")
    organiser.press("Save")
    team.page.reload()
    team.sees("closes 2020-01-14 19:00 EST")
    organiser.press("Reveal")
    organiser.press("Reveal")
    team.page.reload()
    team.sees(re.compile("Model sound.*up from public rank 2.*Model overfit", re.S))
    team.inspect()

    pl.read_csv(labels).with_columns(label=11 - pl.col("label")).write_csv(labels)
    organiser.follow("Correct the truth")
    page.get_by_label("Files", exact=True).set_input_files(labels)
    organiser.press("Preview")
    organiser.sees("may change its ranks")
    organiser.press("Correct")
    organiser.sees("main: corrected")
    wait_for(lambda: site.client().board("contest/main")["results"][0]["metrics"]["pc"]["value"] < 0)
    team.page.reload()
    team.sees(re.compile("Model overfit.*Model sound", re.S))
    organiser.follow("Audit log")
    organiser.sees(re.compile("corrected.*Revealed main.*Approved sound.*Published", re.S))
