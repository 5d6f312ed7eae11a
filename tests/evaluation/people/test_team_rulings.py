"""Extra slots, a later close, a ban, and hiding a submission."""

from datetime import UTC, datetime

import pytest
from django.utils import timezone

from tests.pages import form_on

CLOSE = datetime(2031, 3, 1, tzinfo=UTC)


@pytest.fixture
def team(contest):
    contest.world.user("ada", contest.protocol)
    contest.dataset.phases.update(closes_at=CLOSE)
    return f"teams/{contest.entrant('ada').team_id}/"


@pytest.mark.parametrize("time", ["2031-02-28T12:00:00", "2031-03-01T00:00:00"])
def test_later_close_must_be_later(contest, team, time):
    cause = "closes for all at 2031-03-01 00:00:00 UTC"
    page = form_on(contest.browser, contest.organise + team, "Save").post(contest.browser, closes_at=time)
    call = contest.call("patch", team, {"closes_at": time + "Z"})
    assert [(each.status_code, cause in each.text) for each in (page, call)] == [(400, True)] * 2
    assert contest.entrant("ada").team.closes_at is None


@pytest.mark.parametrize(
    ("phase", "time", "cause"),
    [
        ({"closes_at": None}, "2031-04-01T00:00:00Z", "has no close"),
        ({"revealed_at": timezone.now()}, "2031-04-01T00:00:00Z", "is revealed"),
        ({}, "2031-04-01T00:00:00", "zone"),
        ({}, "9999-12-31T23:00:00-12:00", "year"),
    ],
)
def test_later_close_that_would_mislead_is_refused(contest, team, phase, time, cause):
    contest.dataset.phases.update(**phase)
    answer = contest.call("patch", team, {"closes_at": time})
    assert (answer.status_code, cause in answer.text) == (400, True)


def test_later_close_names_its_phase_where_there_are_several(contest, team):
    contest.dataset.phases.create(slug="final", closes_at=CLOSE.replace(month=6))
    grant = {"closes_at": "2031-04-01T00:00:00Z"}
    for phase, cause in ((None, "which phase"), ("finale", "no phase"), ("final", "closes for all")):
        assert cause in contest.call("patch", team, grant | {"phase": phase}).json()["detail"]
    first = contest.protocol.phase.slug
    assert contest.call("patch", team, grant | {"phase": first}).json()["phase"] == first
    assert contest.notices("ada") == [
        f"Your team's uploads now close at 2031-04-01 00:00:00 UTC in the phase {first}."
    ]
    assert contest.call("patch", team, {"closes_at": None}).json()["phase"] is None


def test_grant_that_the_general_close_has_overtaken_blocks_no_other_ruling(contest, team):
    contest.call("patch", team, {"closes_at": "2031-04-01T00:00:00Z"})
    contest.dataset.phases.update(closes_at=CLOSE.replace(month=6))
    form = form_on(contest.browser, contest.organise + team, "Save")
    assert form.post(contest.browser, extra_slots=1).status_code == 302
    assert contest.call("patch", team, {"extra_slots": 2}).json()["extra_slots"] == 2


def test_team_hears_of_each_ruling_once(contest, team):
    submission = f"submissions/{contest.world.score('ada', contest.protocol).id}/"
    for body in ({"extra_slots": 1}, {"extra_slots": 1}, {"ban_reason": "Two accounts"}, {"ban_reason": ""}):
        contest.call("patch", team, body)
    hidings = [
        contest.call("post", submission + "hide/", {"reason": why}) for why in ("", "Copied", "Copied")
    ]
    assert ([each.status_code for each in hidings], contest.teams()) == ([400, 204, 409], [])
    contest.call("post", submission + "restore/")
    assert contest.teams() == ["ada"]
    assert contest.notices("ada")[::-1] == [
        "Your team now has 1 extra slot on each protocol.",
        "The organiser has banned your team: Two accounts",
        "The organiser has lifted your team's ban.",
        "The organiser has hidden your submission Method to main: Copied",
        "The organiser has restored your submission Method to main.",
    ]
