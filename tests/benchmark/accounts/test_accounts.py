import re

import pytest

from benchmark.accounts.models import Entrant, Team, Token
from benchmark.models import Dataset
from tests.pages import confirm

PASSWORD = "a long synthetic phrase"


def team_page(protocol):
    return protocol.dataset.get_absolute_url() + "team/"


def invitation(protocol, name):
    return f"{protocol.dataset.get_absolute_url()}join/{Team.objects.get(name=name).invitation}/"


def team_of(name):
    return Entrant.objects.get(user__username=name).team.name


def test_sign_up_and_sign_in_need_no_mail(world, mailoutbox):
    world.browser().post(
        "/account/signup/", {"username": "lab", "password1": PASSWORD, "password2": PASSWORD}
    )
    browser = world.browser()
    browser.post("/account/login/", {"login": "lab", "password": PASSWORD})
    assert browser.get("/account/").status_code == 200
    assert mailoutbox == []
    assert "ask the organiser" in world.browser().get("/account/password/reset/").text


def test_sign_up_can_be_closed(world, settings, django_user_model):
    settings.SIGNUP_OPEN = False
    world.browser().post(
        "/account/signup/", {"username": "lab", "password1": PASSWORD, "password2": PASSWORD}
    )
    assert not django_user_model.objects.exists()


def test_token_is_named_stored_hashed_and_revocable(world):
    browser = world.browser(world.user("lab"))
    token = re.search(r"FACEBENCH_TOKEN=(\w+)", browser.post("/account/", {"name": "Laptop"}).text)[1]
    (stored,) = Token.objects.values()
    assert stored["name"] == "Laptop"
    assert token not in str(stored)

    def status():
        return (
            world.browser()
            .get("/api/v1/submissions/", headers={"Authorization": f"Bearer {token}"})
            .status_code
        )

    world.browser(world.user("rival")).post("/account/revoke/", {"name": stored["token_key"]})
    assert status() == 200
    confirm(browser, browser.post("/account/revoke/", {"name": stored["token_key"]}))
    assert status() == 401


def test_sealed_entry_needs_approval_and_the_terms(world):
    protocol, user = world.challenge(), world.user("lab")
    Dataset.objects.update(entry_terms="Research only.")
    browser = world.browser(user)
    assert browser.post(team_page(protocol)).status_code == 400
    assert "terms" in world.post(user, protocol).json()["detail"]
    browser.post(team_page(protocol), {"accept": "on"})
    assert "approval" in world.post(user, protocol).json()["detail"]
    Entrant.objects.update(approved=True)
    assert world.post(user, protocol).status_code == 202


def test_invitation_does_not_stand_in_for_approval(world):
    protocol, guest = world.challenge(), world.user("guest")
    world.user("host", protocol)
    world.browser(guest).post(invitation(protocol, "host"))
    assert (team_of("guest"), world.post(guest, protocol).status_code) == ("host", 403)


def test_team_is_named_joined_up_to_its_size_and_left(world):
    protocol = world.challenge()
    Dataset.objects.update(team_size=2)
    host, guest, third = (world.browser(world.user(name, protocol)) for name in ("host", "guest", "third"))
    assert host.post(team_page(protocol), {"name": "THIRD"}).status_code == 403
    host.post(team_page(protocol), {"name": "The lab"})
    link = invitation(protocol, "The lab")
    guest.post(link)
    assert "full" in third.post(link).text
    assert (team_of("guest"), team_of("third")) == ("The lab", "third")
    confirm(guest, guest.post(team_page(protocol), {"leave": ""}))
    assert (team_of("guest"), guest.post(link).status_code) == ("guest", 404)


def test_members_share_submissions_and_quota(world):
    protocol = world.challenge()
    world.user("host", protocol)
    guest = world.user("guest", protocol)
    world.browser(guest).post(invitation(protocol, "host"))
    submissions = [world.queue("host", protocol, private=True) for _ in range(5)]
    assert world.post(guest, protocol).status_code == 429
    assert world.browser(guest).get(submissions[0].get_absolute_url() + "file").status_code == 200


@pytest.mark.parametrize("submitter", ["host", "guest"])
def test_team_is_fixed_at_its_first_submission(world, submitter):
    protocol = world.challenge()
    world.user("host", protocol)
    guest = world.browser(world.user("guest", protocol))
    world.queue(submitter, protocol)
    assert "fixed" in guest.post(invitation(protocol, "host")).text
    assert team_of("guest") == "guest"


def test_check_or_rejected_file_does_not_fix_a_team(world):
    protocol = world.challenge()
    world.user("host", protocol)
    world.score("guest", protocol, check_only=True)
    rejected = world.score("guest", protocol, b"junk")
    guest = world.browser(rejected.user)
    guest.post(invitation(protocol, "host"))
    assert (team_of("guest"), guest.get(rejected.get_absolute_url()).status_code) == ("host", 200)


def test_member_who_is_not_approved_has_no_power_over_the_teams_submissions(world):
    protocol, guest = world.challenge(), world.user("guest")
    world.user("host", protocol)
    world.browser(guest).post(invitation(protocol, "host"))
    submission = world.score("host", protocol)
    assert world.browser(guest).get(submission.get_absolute_url() + "file").status_code == 404
    assert world.script(guest).delete(f"/api/v1/submissions/{submission.id}/").status_code == 404
    assert world.browser(guest).post(team_page(protocol), {"name": "Mine"}).status_code == 403
