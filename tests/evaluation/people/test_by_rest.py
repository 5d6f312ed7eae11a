"""Entry and rosters with nothing but the API."""

from django.core.files.uploadedfile import SimpleUploadedFile

from benchmark.accounts.models import User


def test_team_enters_is_approved_and_is_ranked(contest):
    contest.edit(entry_terms="Research only.", asks_affiliation="on")
    form = {"accept_terms": True, "affiliation": "A lab"}
    ada = contest.call("post", "entry/", form | {"team_name": "The lab"}, by="ada").json()
    assert (ada["standing"], ada["obstacle"]) == (
        "waiting",
        "Your entry is waiting for the organiser's approval.",
    )
    assert contest.call("post", "entry/", form | {"join": "wrong"}, by="bea").status_code == 400
    assert contest.call("get", "entrants/bea/").status_code == 404
    bea = contest.call("post", "entry/", form | {"join": ada["team"]["invitation"]}, by="bea").json()
    assert (bea["team"]["name"], sorted(bea["team"]["members"])) == ("The lab", ["ada", "bea"])

    for waiting in contest.call("get", "entrants/?standing=waiting").json():
        contest.call("post", f"entrants/{waiting['username']}/ruling/", {"ruling": "approved"})
    assert contest.call("get", "entry/", by="bea").json()["obstacle"] is None
    contest.world.score("bea", contest.protocol)
    assert contest.teams() == [team["name"] for team in contest.call("get", "teams/").json()] == ["The lab"]


def test_course_is_entered_from_a_roster(contest):
    contest.edit(visibility="entrants")
    for name in ("ada", "bea"):
        contest.world.user(name)
    file = SimpleUploadedFile("roster.csv", b"username\ns001\nada\nbea\n")
    logins = contest.world.script(contest.olga).post(f"/api/v1{contest.page}roster/", {"file": file}).json()
    assert User.objects.get(username="s001").check_password(logins[0]["password"])
    assert contest.call("delete", "invitations/bea/").status_code == 204
    assert contest.call("get", "invitations/").json() == [{"username": "ada", "invited_by": "olga"}]

    (offer,) = contest.call("get", "/api/v1/invitations/", by="ada").json()
    replies = [
        contest.call("post", "/api/v1/invitations/", offer | {"accept": True}, by=by) for by in ("ada", "bea")
    ]
    assert [reply.status_code for reply in replies] == [200, 404]
    assert contest.upload("ada") is None


def test_roster_with_one_wrong_name_enters_nobody(contest):
    for body in ({"usernames": ["s001", "Anna Smith"]}, {"usernames": []}, {}, [1]):
        answer = contest.call("post", "roster/", body)
        assert (answer.status_code, bool(answer.json()["detail"])) == (400, True)
    assert list(User.objects.all()) == [contest.olga]
