import pytest

from facebench.synthetic.datasets import write_table
from tests.servers import Site

PHONE = {"viewport": {"width": 390, "height": 800}}
ORGANISE, TEAM = "/organise/datasets/ages/", "/datasets/ages/team/"


@pytest.fixture(scope="module")
def site(tmp_path_factory, chromium):
    folder = tmp_path_factory.mktemp("people")
    site = Site(folder, "--processes", 1)
    (labels,) = write_table(folder).paths
    site.run(
        "import", "table", labels, "--slug", "ages", "--task", "regression", "--scale", 1, 10, "--publish"
    )
    with site:
        yield site


def test_entrant_from_asking_to_a_suspension_and_a_co_teacher_with_a_roster(site, visit, tmp_path):
    olga = visit().sign_in(**site.add_user("olga", "--organises", "ages"))

    def set_terms(text):
        olga.page.goto(ORGANISE + "edit/")
        olga.page.get_by_label("Terms to accept on entry").fill(text)
        olga.page.get_by_label("Entry asks for an affiliation").check()
        olga.press("Save")

    set_terms("Research only. Do not label the test images.")
    ada = visit(**PHONE).sign_up("ada")
    ada.page.goto(TEAM)
    ada.page.get_by_label("I accept these terms").check()
    ada.page.get_by_label("Affiliation").fill("University of Synthetic Studies")
    ada.inspect()
    ada.press("Ask to enter")
    ada.sees("waiting for the organiser's approval")

    olga.page.goto("/")
    olga.sees("ada is waiting for approval")
    olga.page.goto(ORGANISE + "entrants/")
    olga.inspect()
    olga.press("Approve")
    olga.follow("Announcements")
    olga.page.get_by_label("New announcement").fill("The close has moved.\nSee https://example.org/rules")
    olga.press("Announce")
    olga.inspect()
    set_terms("Research only. Publish your code.")

    ada.page.goto("/datasets/ages/")
    for text in ("has approved your entry", "The close has moved.", "The terms have changed"):
        ada.sees(text)
    ada.inspect()
    ada.press("Mark as read")
    ada.page.goto(TEAM)
    ada.sees("New since you accepted them")
    ada.inspect()
    ada.page.get_by_label("I accept these terms").check()
    ada.press("Accept the terms")
    (tmp_path / "scores.csv").write_bytes(
        site.client().get("/api/v1/datasets/ages/protocols/main/sample.csv").content
    )
    ada.upload("ages/main", tmp_path / "scores.csv", "Random")
    ada.sees("Rank 1")
    ada.page.goto("/datasets/ages/protocols/main/")
    ada.sees("University of Synthetic Studies")
    ada.inspect()

    olga.page.goto(ORGANISE + "entrants/")
    olga.follow("Suspend or remove")
    olga.sees("Their team leaves the boards")
    olga.inspect()
    olga.page.get_by_label("Reason").fill("Two accounts")
    olga.press("Suspend")
    olga.sees("off the boards")
    ada.page.goto(TEAM)
    ada.sees("Your entry is suspended: Two accounts")
    ada.inspect()
    ada.follow("Notices")
    ada.inspect()
    assert site.client().board("ages/main")["results"] == []

    olga.follow("Enter a roster")
    roster = tmp_path / "roster.csv"
    roster.write_text("username\nAnna Smith\nBo Li\n")
    olga.page.get_by_label("Roster").set_input_files(roster)
    olga.press("Save")
    olga.sees("looks like a full name")
    olga.inspect()
    olga.errors[:] = [error for error in olga.errors if "status of 400" not in error]
    roster.write_text("name,username\nAnna Smith,anna.smith\n")
    olga.page.get_by_label("Roster").set_input_files(roster)
    with olga.page.expect_download():
        olga.page.get_by_role("button", name="Save").click()

    oscar = visit(**PHONE).sign_up("oscar")
    olga.follow("Organisers")
    olga.page.get_by_label("Their username").fill("oscar")
    olga.press("Invite")
    olga.inspect()
    oscar.page.goto("/")
    oscar.inspect()
    oscar.press("Organise it")
    oscar.follow("Entrants")
    oscar.inspect()
    oscar.follow("anna.smith")
    oscar.inspect()
    oscar.press("Reset password")
    oscar.press("Reset")
    oscar.sees("The new password of anna.smith")
