import pytest

from tests.servers import Site, wait_for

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
