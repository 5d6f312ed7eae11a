"""Approving, declining, suspending and removing entrants."""

from datetime import timedelta

import pytest
from django.utils import timezone

from benchmark.accounts.models import Entrant, Team, User
from evaluation.organiser.reveals import reveal
from evaluation.submissions.erasing import erase_account
from evaluation.submissions.membership import move
from tests.pages import form_on


def ask(contest, *names):
    for name in names:
        browser = contest.of(name)
        form_on(browser, contest.page + "team/", "Ask to enter").post(browser)


def team_of_two(contest):
    for name in ("ada", "bea"):
        contest.world.user(name, contest.protocol)
    move(contest.dataset, contest.world.user("bea"), contest.entrant("ada").team)
    contest.world.score("ada", contest.protocol)


def end(contest):
    contest.dataset.phases.update(closes_at=timezone.now() - timedelta(days=1))
    reveal(contest.dataset.phases.get(), contest.olga)


def test_organiser_hears_of_one_who_waits_and_they_of_their_approval(contest):
    ask(contest, "ada")
    assert "ada is waiting for approval" in contest.browser.get("/").text
    assert contest.olga.notices.get().path == contest.page_of("ada")
    contest.press("Approve", "ada")
    assert "ada is waiting" not in contest.browser.get("/").text
    assert "has approved your entry" in contest.of("ada").get("/").text
    assert contest.upload("ada") is None


def test_organiser_hears_of_one_who_came_in_by_a_teams_link(contest):
    contest.world.user("ada", contest.protocol)
    contest.of("bea").post(f"{contest.page}join/{contest.entrant('ada').team.invitation}/")
    assert contest.notices("olga") == ["bea is waiting for approval."]


def test_declined_entrant_reads_why_and_cannot_ask_again(contest):
    ask(contest, "ada")
    contest.press("Decline", "ada", reason="Use your <b>university</b> address")
    assert contest.upload("ada") == "Your entry is declined: Use your <b>university</b> address"
    for page in ("/", contest.page + "team/", "/notices/"):
        assert "Use your &lt;b&gt;university" in contest.of("ada").get(page).text
    assert contest.call("post", "entry/", {}, by="ada").status_code == 403
    assert contest.call("get", "entrants/?standing=waiting").json() == []


@pytest.mark.parametrize(("button", "standing"), [("Suspend", "suspended"), ("Remove", "removed")])
def test_lone_entrant_leaves_the_final_board_and_approval_brings_the_same_rank_back(
    contest, button, standing
):
    for seed, name in enumerate(("ada", "bea", "cy")):
        contest.world.score(name, contest.protocol, skill=0.9 - 0.3 * seed, seed=seed)
    end(contest)
    final = contest.world.board(contest.protocol)["results"]
    assert "Their team leaves the boards" in contest.browser.get(contest.page_of("ada")).text
    contest.press(button, "ada", reason="Two accounts")
    assert contest.teams() == contest.teams(split="public") == ["bea", "cy"]
    assert contest.log()[0] == f"{standing.title()} ada: Two accounts (team ada is off the boards)"
    own = contest.call("get", f"/api/v1/submissions/{contest.world.user('ada').submissions.get().id}/")
    assert own.json()["unranked"] == "Its team is off the boards until one of its members is approved."
    page = contest.of("ada").get(contest.page + "team/").text
    assert (f"Your entry is {standing}" in page, "is on no board" in page, "waiting" in page) == (
        True,
        True,
        False,
    )
    contest.press("Approve", "ada")
    assert contest.world.board(contest.protocol)["results"] == final


def test_team_keeps_its_rank_while_it_has_an_approved_member(contest):
    team_of_two(contest)
    assert "keeps its rank" in contest.browser.get(contest.page_of("ada")).text
    contest.press("Suspend", "ada")
    assert (contest.teams(), contest.upload("ada")) == (["ada"], "Your entry is suspended.")
    contest.press("Suspend", "bea")
    assert contest.teams() == []
    contest.press("Approve", "ada")
    assert contest.teams() == ["ada"]


def test_deleting_an_account_moves_no_final_board_either_way(contest):
    team_of_two(contest)
    contest.world.score("cy", contest.protocol)
    end(contest)
    for name in ("ada", "cy"):
        contest.press("Suspend", name)
    for name in ("bea", "cy"):
        erase_account(contest.world.user(name))
    assert contest.teams() == ["ada"]


def test_removal_frees_the_place_in_the_team_and_leaves_the_lists(contest):
    team_of_two(contest)
    link = contest.entrant("ada").team.invitation
    contest.press("Remove", "bea")
    team = contest.entrant("ada").team
    assert (team.members.count(), team.invitation == link, contest.teams()) == (1, False, ["ada"])
    for page in ("entrants/", "people.csv"):
        assert "bea" not in contest.of("olga").get(contest.organise + page).text
    assert "bea" in contest.browser.get(contest.organise + "entrants/?standing=removed").text


def test_free_entry_lets_no_barred_entrant_back_in_or_into_another_team(contest):
    contest.edit(needs_approval=None)
    for name in ("ada", "bea"):
        contest.world.user(name, contest.protocol)
    contest.press("Remove", "ada")
    assert contest.upload("ada") == "Your entry is removed."
    for name, host in (("ada", "bea"), ("bea", "ada")):
        link = f"{contest.page}join/{contest.entrant(host).team.invitation}/"
        assert contest.of(name).post(link).status_code == 403
    assert Team.objects.count() == 2


def test_one_who_is_shut_out_of_a_course_is_still_told(contest):
    contest.world.user("ada", contest.protocol)
    contest.edit(visibility="entrants")
    contest.press("Suspend", "ada", reason="Not enrolled")
    assert contest.of("ada").get(contest.page + "team/").status_code == 404
    assert "Not enrolled" in contest.of("ada").get(contest.world.user("ada").notices.get().path).text


def test_turning_approval_off_admits_those_who_wait_and_nobody_else(contest):
    ask(contest, "ada", "bea", "cy")
    contest.press("Decline", "bea")
    contest.press("Approve", "cy")
    contest.press("Suspend", "cy")
    contest.edit(needs_approval=None)
    assert [each.standing for each in Entrant.objects.order_by("id")] == ["approved", "declined", "suspended"]
    assert (contest.upload("ada"), contest.notices("ada")) == (
        None,
        ["The organiser has approved your entry."],
    )


def test_approving_all_takes_only_those_whom_the_page_showed(contest):
    ask(contest, "ada", "bea")
    form = form_on(contest.browser, contest.organise + "entrants/", "Approve the 2 who wait")
    ask(contest, "cy")
    contest.press("Decline", "bea")
    form.post(contest.browser)
    assert [each.standing for each in Entrant.objects.order_by("id")] == ["approved", "declined", "waiting"]


def test_ruling_that_is_repeated_changes_nothing_and_one_that_does_not_fit_says_what_would(contest):
    ask(contest, "ada")
    refused = contest.call("post", "entrants/ada/ruling/", {"ruling": "suspended"})
    assert (refused.status_code, "approved or declined or removed" in refused.text) == (409, True)
    for _ in range(2):
        assert (
            contest.call("post", "entrants/ADA/ruling/", {"ruling": "approved"}).json()["standing"]
            == "approved"
        )
    assert (contest.log().count("Approved ada"), len(contest.notices("ada"))) == (1, 1)


def test_thousand_who_wait_are_listed_and_admitted_in_few_queries(contest, django_assert_max_num_queries):
    users = User.objects.bulk_create(User(username=f"lab{number}") for number in range(1100))
    teams = Team.objects.bulk_create(Team(dataset=contest.dataset, name=user.username) for user in users)
    Entrant.objects.bulk_create(
        Entrant(dataset=contest.dataset, user=user, team=team)
        for user, team in zip(users, teams, strict=True)
    )
    with django_assert_max_num_queries(100):
        assert [len(contest.call("get", each).json()) for each in ("entrants/", "teams/")] == [1100, 1100]
        contest.edit(needs_approval=None)
    assert (Entrant.objects.waiting().count(), len(contest.notices("lab1099"))) == (0, 1)


def test_admitting_one_who_waits_brings_their_team_back(contest):
    contest.world.user("ada", contest.protocol)
    move(contest.dataset, contest.world.user("bea"), contest.entrant("ada").team)
    contest.world.score("ada", contest.protocol)
    contest.press("Suspend", "ada")
    assert contest.teams() == []
    contest.edit(needs_approval=None)
    assert (contest.teams(), contest.olga.notices.unread().count()) == (["ada"], 0)
