"""The example challenge, set up through the pages alone."""

import tomllib

import polars as pl
import pytest

from facebench.synthetic.challenge import write_challenge
from tests.servers import Site


@pytest.fixture(scope="module")
def site(tmp_path_factory, chromium):
    with Site(tmp_path_factory.mktemp("setting-up")) as site:
        yield site


def fill(page, fields):
    for label, value in fields.items():
        field = page.get_by_label(label).first
        if isinstance(value, bool):
            field.set_checked(value)
        elif field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(value)
        else:
            field.fill(str(value))


def typed(time):
    return f"{time:%Y-%m-%dT%H:%M}"


def test_pages_make_the_challenge_that_the_example_file_describes(site, visit, tmp_path):
    file = write_challenge(tmp_path, pairs=100)
    wanted = tomllib.loads(file.read_text())
    user = site.add_user("olga", "--organiser")
    organiser = visit(timezone_id="UTC").sign_in(**user)
    page, overview = organiser.page, "/organise/datasets/demo-phases/"

    def do(link, fields, lists=None, button="Save"):
        organiser.follow(link)
        fill(page, fields)
        if lists:
            page.get_by_label("Files", exact=True).set_input_files(tmp_path / lists)
        organiser.inspect()
        organiser.press(button)

    # The first table has headings of its own, so the organiser says which column is which.
    pl.read_csv(tmp_path / "dev.csv").rename({"label": "same person", "fold": "set"}).write_csv(
        tmp_path / "own.csv"
    )
    organiser.follow("Organise")
    named = {"Title": wanted["title"], "Slug": "demo-phases", "Protocol": "dev", "Task": "verification"}
    do("Create a dataset", named, "own.csv", "Choose the columns")
    organiser.sees("dev_0000a.jpg")
    page.locator('[name="column.same person"]').select_option("label")
    page.locator('[name="column.set"]').select_option("fold")
    organiser.inspect()
    organiser.press("Save")
    organiser.sees("Imported dev")

    development, final = wanted["phases"].values()
    do("Text, phase and metric", {"Title": "Development pairs"})
    do("Rules of the phase Main", {"Slug": "development", "Closes at": typed(development["closes"])})
    times = {"Opens at": typed(final["opens"]), "Closes at": typed(final["closes"])}
    do("Add a phase", {"Slug": "final", **times, "in all": 3, "Feedback": "none"})
    for slug in final["protocols"]:
        how = {"Protocol": slug, "Phase": "final", "Task": "verification", "Embeddings only": "blind" in slug}
        do("Add a protocol", how, f"{slug}.csv")
        organiser.sees(f"{slug}: imported")
    for slug, suite in wanted["suites"].items():
        page.goto(overview)
        organiser.follow("Make a suite")
        fill(page, {"Title": suite["title"], "Slug": slug, "Rank by": suite.get("rank_by", "mean")})
        for protocol in suite["protocols"]:
            page.locator(f'[name=columns][value="demo-phases/{protocol}"]').check()
        for key, field in suite.get("fields", {}).items():
            for name, value in ("title", field["title"]), ("key", key):
                page.locator(f"[name=new-1-{name}]").fill(value)
            page.locator("[name=new-1-type]").select_option(field["type"])
            page.locator("[name=new-1-required]").check()
        organiser.press("Save")
        organiser.sees("The suite is made")
    page.goto(overview)
    text = {
        "Description": wanted["description"],
        "Terms to accept": wanted["terms"],
        "asks for an affiliation": True,
    }
    do("Text and entry", text)
    organiser.press("Publish")
    organiser.inspect()

    exported = tomllib.loads(organiser.download("The challenge file").read_text())
    assert exported["protocols"]["dev"]["headings"] == {"label": "same person", "fold": "set"}
    file.write_text(file.read_text().replace('"dev.csv"', '"own.csv"'))
    applied = site.run("apply", file, "--url", site.url, "--dry-run", token=user["token"])
    assert applied.stdout == f"Nothing to change on {site.url}.\n"

    do("Text, phase and metric", {"Metric to rank by": "auc"}, button="Preview the change")
    organiser.sees("ranked by auc in place of accuracy")
    organiser.press("Change the metric")
    organiser.sees("dev is ranked by AUC")

    visitor = visit(viewport={"width": 390, "height": 800})
    visitor.page.goto("/datasets/demo-phases/")
    visitor.sees("Sign in to take part")
    visitor.sees("no feedback before the reveal")
    visitor.inspect()
