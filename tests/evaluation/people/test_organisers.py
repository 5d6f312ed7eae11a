"""Several organisers of one dataset."""

import pytest

from benchmark.accounts.models import User
from benchmark.accounts.teams import enter
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset
from evaluation.organiser.people.organisers import add_organiser, organiser_names, set_organisers
from evaluation.submissions.membership import move
from tests.pages import confirm, form_on


def invite(contest, name):
    form = form_on(contest.browser, contest.organise + "organisers/", "Invite")
    return form.post(contest.browser, username=name)


def test_co_organiser_has_no_rights_until_they_accept_and_none_once_removed(contest):
    oscar = contest.of("oscar")
    invite(contest, "Oscar")
    assert oscar.get(contest.organise).status_code == 404
    assert form_on(oscar, "/", "Organise it").post(oscar).url == contest.organise
    assert oscar.get(contest.organise).status_code == 200
    assert contest.notices("olga") == ["oscar has accepted the invitation to organise it."]
    confirm(oscar, form_on(oscar, contest.organise + "organisers/", "Remove").post(oscar))
    assert contest.browser.get(contest.organise).status_code == 404
    assert contest.notices("olga")[0] == "You no longer organise it."


def test_last_organiser_stays_even_while_another_is_invited(contest):
    contest.world.user("oscar")
    invite(contest, "oscar")
    assert contest.call("delete", "organisers/olga/").status_code == 409
    assert contest.browser.post(contest.organise + "organisers/olga/remove/").status_code == 409
    with pytest.raises(Refused, match="last organiser"):
        set_organisers(contest.dataset, [], None)
    assert organiser_names(contest.dataset) == ["olga", "oscar"]
    assert "the only organiser of" in contest.browser.get("/account/delete/").text


def test_unknown_name_is_told_on_the_form(contest):
    answer = invite(contest, "nobody")
    assert (answer.status_code, "No account is named nobody" in answer.text) == (400, True)


def test_invitations_of_a_removed_organiser_end_with_them(contest):
    oscar = contest.world.user("oscar")
    add_organiser(contest.dataset, oscar, None)
    add_organiser(contest.dataset, contest.world.user("oscar2"), oscar)
    contest.call("delete", "organisers/oscar/")
    assert contest.call("get", "organisers/").json() == [{"username": "olga", "accepted": True}]


def test_one_who_competes_becomes_no_organiser_until_their_entry_is_removed(contest):
    for name in ("ada", "bea", "cy"):
        contest.world.user(name, contest.protocol)
    move(contest.dataset, contest.world.user("bea"), contest.entrant("cy").team)
    assert "competes in team cy" in invite(contest, "bea").text
    invite(contest, "ada")
    contest.world.score("ada", contest.protocol)
    reply = {"dataset": contest.dataset.slug, "role": "organiser", "accept": True}
    assert contest.call("post", "/api/v1/invitations/", reply, by="ada").status_code == 409
    assert contest.notices("olga") == []
    contest.press("Remove", "ada")
    assert contest.call("post", "/api/v1/invitations/", reply, by="ada").json() == []
    assert (contest.dataset.organisers.count(), contest.teams()) == (2, [])


def test_setting_the_organisers_twice_changes_nothing_and_never_drops_the_one_who_sets_them(contest):
    for name in ("oscar", "otto"):
        contest.world.user(name)
    assert set_organisers(contest.dataset, ["oscar"], contest.olga) == ["Invited oscar to organise"]
    before = contest.log()
    assert (set_organisers(contest.dataset, ["OSCAR", "olga"], contest.olga), contest.log()) == ([], before)
    assert set_organisers(contest.dataset, ["otto"], None) == [
        "Added the organiser otto",
        "Withdrew the invitation of oscar to organise",
        "Removed the organiser olga",
    ]


def test_co_teacher_resets_the_courses_passwords_after_the_teacher_has_left(contest):
    contest.call("post", "roster/", {"usernames": ["s001"]})
    contest.world.user("oscar")
    set_organisers(contest.dataset, ["oscar"], None)
    oscar = contest.of("oscar")
    answer = confirm(oscar, form_on(oscar, contest.page_of("s001"), "Reset password").post(oscar))
    assert User.objects.get(username="s001").check_password(answer.context["password"])


@pytest.mark.parametrize("tie", ["entry", "invitation", "invitation to organise"])
def test_no_reset_gives_a_way_into_another_organisers_dataset(contest, tie):
    contest.call("post", "roster/", {"usernames": ["s001"]})
    student, other = contest.world.user("s001"), Dataset.objects.create(slug="other")
    if tie == "entry":
        enter(other, student)
    else:
        (other.invitations if tie == "invitation" else other.organiser_invitations).create(user=student)
    assert contest.call("post", "entrants/s001/password/").status_code == 403
    assert "Reset password" not in contest.browser.get(contest.page_of("s001")).text
