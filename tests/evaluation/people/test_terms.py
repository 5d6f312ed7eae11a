"""Terms and affiliations."""

import csv
import io

from django.utils.html import escape

from benchmark.models import Suite, SuiteColumn
from evaluation.organiser.editing import change_dataset
from evaluation.submissions.erasing import erase_account
from evaluation.suites.defining import save_suite
from tests.pages import form_on

TERMS = "Research only. Do not label the test images.\r\n\r\nCite the paper."
NEW_TERMS = "Research only. Publish your code.\r\n\r\nCite the paper."


def enter(contest, name, button="Enter", **fields):
    browser = contest.of(name)
    return form_on(browser, contest.page + "team/", button).post(browser, **fields)


def test_terms_stay_readable_and_changed_ones_are_shown_and_accepted_again(contest):
    contest.edit(needs_approval=None, entry_terms=TERMS)
    assert "Do not label" in contest.world.browser().get(contest.page).text
    enter(contest, "ada", accept="on")
    assert "Do not label" in contest.of("ada").get(contest.page + "team/").text
    assert contest.upload("ada") is None

    contest.edit(entry_terms=NEW_TERMS)
    assert "terms have changed" in contest.upload("ada")
    assert "terms have changed" in contest.notices("ada")[0]
    assert "has older terms" in contest.browser.get(contest.organise + "entrants/").text
    form = contest.of("ada").get(contest.page + "team/").context["entry_form"]
    assert (form.added, form.dropped) == (["Publish your code."], ["Do not label the test images."])
    assert enter(contest, "ada", "Accept the terms").status_code == 400
    enter(contest, "ada", "Accept the terms", accept="on")
    assert (contest.upload("ada"), contest.entrant("ada").accepted_terms) == (None, NEW_TERMS)


def test_terms_that_are_only_wrapped_anew_need_no_new_consent(contest):
    contest.edit(needs_approval=None, entry_terms=TERMS)
    enter(contest, "ada", accept="on")
    contest.edit(entry_terms=TERMS.replace(". ", ".\r\n"))
    assert (contest.upload("ada"), contest.notices("ada")) == (None, [])


def test_change_that_changes_nothing_is_not_logged(contest):
    contest.edit(entry_terms=TERMS)
    same = {"entry_terms": TERMS.replace("\r", "") + "\n", "needs_approval": True, "team_size": 5}
    before = contest.log()
    assert (change_dataset(contest.dataset, same, None), contest.log()) == ({}, before)


def test_script_accepts_only_the_terms_that_it_has_read(contest):
    contest.edit(entry_terms=TERMS)
    read = contest.call("get", "entry/", by="ada").json()
    assert (read["standing"], read["terms"], read["owes_terms"]) == (None, TERMS, True)
    assert contest.call("post", "entry/", {}, by="ada").status_code == 400
    contest.edit(entry_terms=NEW_TERMS)
    stale = {"accept_terms": True, "terms_version": read["terms_version"]}
    assert contest.call("post", "entry/", stale, by="ada").status_code == 409
    assert not contest.dataset.entrants.exists()


def test_affiliation_is_required_and_reaches_the_organiser(contest):
    contest.edit(needs_approval=None, asks_affiliation="on")
    assert "affiliation" in contest.upload("ada")
    assert enter(contest, "ada").status_code == 400
    enter(contest, "ada", affiliation="Lab")
    enter(contest, "ada", "Save the affiliation", affiliation="=Université <de> Test")
    assert contest.upload("ada") is None
    assert "=Université &lt;de&gt; Test" in contest.browser.get(contest.organise + "entrants/?q=test").text
    assert contest.call("get", "entrants/ada/").json()["affiliation"] == "=Université <de> Test"
    (row,) = csv.DictReader(io.StringIO(contest.browser.get(contest.organise + "people.csv").text))
    assert (row["affiliation"], row["standing"]) == ("'=Université <de> Test", "approved")


def test_entrants_from_before_are_asked_for_their_affiliation(contest):
    contest.world.user("ada", contest.protocol)
    contest.edit(asks_affiliation="on")
    assert "affiliation" in contest.notices("ada")[0]
    assert "affiliation" in contest.upload("ada")
    contest.call("post", "entry/", {"affiliation": "Lab"}, by="ada")
    assert contest.upload("ada") is None


def test_boards_and_their_exports_follow_a_teams_affiliations(contest):
    contest.edit(needs_approval=None, asks_affiliation="on")
    save_suite(Suite(slug="track", title="Track"), [SuiteColumn(protocol=contest.protocol)], contest.olga)
    team = contest.call("post", "entry/", {"affiliation": "A <lab>"}, by="ada").json()["team"]
    for name, affiliation in (("bea", "a <LAB>"), ("cy", "A firm"), ("dan", "A school")):
        contest.call("post", "entry/", {"affiliation": affiliation, "join": team["invitation"]}, by=name)
    contest.world.score("ada", contest.protocol)
    visitor = contest.world.browser()

    def shown():
        found = set()
        for board in (contest.protocol.get_absolute_url(), "/suites/track/"):
            text = visitor.get(f"/api/v1{board}leaderboard/").json()["results"][0]["affiliation"]
            (row,) = csv.DictReader(io.StringIO(visitor.get(board + "board.csv").text))
            assert (row.get("Affiliation", ""), escape(text) in visitor.get(board).text) == (text, True)
            found.add(text)
        return found

    assert shown() == {"A <lab>; A firm; A school"}
    contest.call("post", "entry/", {"affiliation": "Another firm"}, by="cy")
    assert shown() == {"A <lab>; Another firm; A school"}
    contest.press("Suspend", "cy")
    assert shown() == {"A <lab>; A school"}
    erase_account(contest.world.user("dan"))
    assert shown() == {"A <lab>"}
    contest.edit(asks_affiliation=None)
    assert shown() == {""}
