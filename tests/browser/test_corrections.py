import pytest

from tests.servers import Site, paused, wait_for

LABELS = ["happy", "sad"] * 100
ROWS = [f"{label}_{row}.jpg,{label}" for row, label in enumerate(LABELS)]


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path, "--processes", 1) as site:
        yield site


def test_organiser_publishes_a_flagged_list_damages_its_truth_and_goes_back(site, visit, tmp_path):
    whole, few = tmp_path / "whole.csv", tmp_path / "few.csv"
    whole.write_text("\n".join(["id,label", *ROWS]))
    few.write_text("\n".join(["id,label", *ROWS[:40]]))
    assert (
        "stays a draft" in site.run("import", "table", whole, "--task", "classification", "--keep-ids").stdout
    )
    account = site.add_user("olga", "--organises", "table", "--enter", "table")
    organiser, api = visit().sign_in(**account), site.client(account["token"])
    page = organiser.page
    page.goto("/organise/datasets/table/")
    organiser.sees("This is severe")
    organiser.inspect()
    organiser.press("Publish")
    organiser.press("Publish anyway")
    api.score("table/main", "\n".join(["id,class", *ROWS]))

    organiser.follow("Correct the truth")
    page.get_by_label("Files").set_input_files(few)
    organiser.press("Preview")
    organiser.sees("160 of 200 trials removed")
    organiser.press("Correct")
    wait_for(lambda: api.get(api.address("table/main")).json()["trials"] == 40)
    organiser.follow("Correct the truth")
    organiser.inspect()
    organiser.press("Go back to this")
    organiser.press("Go back")
    assert api.get(api.address("table/main")).json()["trials"] == 200


def test_import_shows_its_progress_and_then_leads_to_the_dataset(site, visit, tmp_path):
    (whole := tmp_path / "whole.csv").write_text("\n".join(["id,label", *ROWS]))
    organiser = visit().sign_in(**site.add_user("olga", "--organiser"))
    page = organiser.page
    page.goto("/organise/new/")
    page.get_by_label("Title").fill("Moods")
    page.get_by_label("Slug").fill("moods")
    page.get_by_label("Files").set_input_files(whole)
    page.get_by_label("Task").select_option("classification")
    with paused(site.role("worker", "large")):
        organiser.press("Save")
        organiser.sees("Waiting for a worker.")
        organiser.inspect()
    organiser.sees("Imported main.")
