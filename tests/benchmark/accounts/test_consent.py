"""Nobody is entered unasked, nobody stays in a team unwanted, and no token outlives its password."""

import csv
import io
import zipfile

import pytest
from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.contrib.auth.hashers import make_password
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmark.accounts.models import Entrant, Invitation, Team, User
from benchmark.accounts.signup import new_password
from benchmark.models import Dataset
from tests.pages import Page, confirm, form_on

PASSWORD = "a long synthetic phrase"
MAIL = "ada@example.org"


@pytest.fixture
def protocol(world):
    return world.challenge(organiser=world.user("olga", is_organiser=True))


@pytest.fixture
def olga(world, protocol):
    return world.browser(world.user("olga"))


def organise(protocol, page):
    return f"/organise/datasets/{protocol.dataset.slug}/{page}"


def enrol(olga, protocol, *names):
    roster = SimpleUploadedFile("roster.csv", "\n".join(["username", *names]).encode())
    answer = olga.post(organise(protocol, "roster/"), {"roster": roster})
    return {row["username"]: row for row in csv.DictReader(io.StringIO(answer.text))}


def all_that_the_organiser_sees(olga, protocol):
    archive = zipfile.ZipFile(io.BytesIO(olga.get(organise(protocol, "everything.zip")).getvalue()))
    pages = [olga.get(organise(protocol, page)).content for page in ("entrants/", "people.csv", "log/")]
    return b"".join([*pages, *map(archive.read, archive.namelist())])


def test_roster_invites_an_existing_account_and_shows_nothing_of_it_until_it_accepts(world, olga, protocol):
    Dataset.objects.update(visibility="entrants")
    ada = world.browser(world.user("ada", email=MAIL))
    assert "invited" in enrol(olga, protocol, "ADA", "new")["ada"]["account"]
    assert MAIL.encode() not in all_that_the_organiser_sees(olga, protocol)
    assert ada.get(protocol.get_absolute_url()).status_code == 404

    form = form_on(ada, "/", "Accept")
    assert form.post(world.browser(world.user("rival")), csrfmiddlewaretoken=None).status_code == 409
    assert "You are entered" in ada.get(form.post(ada).url).text
    assert MAIL.encode() in all_that_the_organiser_sees(olga, protocol)
    assert not Invitation.objects.exists()


@pytest.mark.parametrize("ending", ["declined", "withdrawn"])
def test_invitation_that_has_ended_cannot_be_accepted(world, olga, protocol, ending):
    ada = world.browser(world.user("ada"))
    enrol(olga, protocol, "ada")
    accept = form_on(ada, "/account/", "Accept")
    if ending == "declined":
        confirm(ada, form_on(ada, "/", "Decline").post(ada))
    else:
        form_on(olga, organise(protocol, "entrants/"), "Withdraw the invitation").post(olga)
    assert (accept.post(ada).status_code, Entrant.objects.count()) == (409, 0)


def test_roster_approves_whoever_had_asked_to_enter(world, olga, protocol):
    world.browser(world.user("ada")).post(protocol.dataset.get_absolute_url() + "team/")
    enrol(olga, protocol, "ada")
    assert (Entrant.objects.get().approved, Invitation.objects.count()) == (True, 0)


def test_roster_that_is_sent_again_lifts_no_suspension(olga, protocol):
    enrol(olga, protocol, "ada")
    form_on(olga, organise(protocol, f"entrants/{Entrant.objects.get().id}/"), "Suspend").post(olga)
    assert "suspended" in enrol(olga, protocol, "ada")["ada"]["account"]
    assert not Entrant.objects.get().approved


class Lab:
    """A team whose guest came in by its link, though they entered the dataset first."""

    def __init__(self, world, protocol):
        self.page = protocol.dataset.get_absolute_url() + "team/"
        self.guest, self.host = (world.browser(world.user(name, protocol)) for name in ("guest", "host"))
        self.link = self.present_link()
        self.guest.post(self.link)

    def present_link(self):
        return self.page.replace("team/", f"join/{Team.objects.get(name='host').invitation}/")

    def press(self, button):
        return confirm(self.host, form_on(self.host, self.page, button).post(self.host))


def test_renewed_link_lets_nobody_in_by_the_old_one(world, protocol):
    lab, late = Lab(world, protocol), world.browser(world.user("late", protocol))
    lab.press("Renew the link")
    assert [late.post(link).status_code for link in (lab.link, lab.present_link())] == [404, 302]
    assert Team.objects.get().members.count() == 3


def test_removed_member_loses_the_teams_files_and_its_link(world):
    protocol = world.pairs()
    lab = Lab(world, protocol)
    private = world.score("host", protocol, private=True).get_absolute_url()
    assert lab.guest.get(private + "file").status_code == 200
    lab.press("Remove")
    answers = [
        lab.guest.get(private + "file"),
        lab.guest.post(private + "withdraw/"),
        lab.guest.post(lab.link),
    ]
    assert [answer.status_code for answer in answers] == [404] * 3
    assert world.post(world.user("guest"), protocol).status_code == 202


def test_later_member_cannot_remove_an_earlier_one(world, protocol):
    lab = Lab(world, protocol)
    assert "Remove" not in [form.button for form in Page(lab.guest.get(lab.page)).forms]
    assert confirm(lab.guest, lab.guest.post(lab.page, {"remove": "host"})).status_code == 403
    assert Team.objects.get().members.count() == 2


@pytest.mark.parametrize("team", ["has submitted", "is banned"])
def test_removal_wins_no_second_quota_and_escapes_no_ban(world, protocol, team):
    lab = Lab(world, protocol)
    if team == "is banned":
        Team.objects.update(ban_reason="Cheating")
    else:
        world.score("guest", protocol)
    lab.press("Remove")
    assert "approval" in world.post(world.user("guest"), protocol).json()["detail"]
    assert "removed guest" in protocol.dataset.audit_log.first().action
    assert not Team.objects.get(name="guest").submissions.exists()


def change(world, user):
    fields = {"oldpassword": "secret", "password1": PASSWORD, "password2": PASSWORD}
    assert "tokens that you had are revoked" in (
        world.browser(user).post("/account/password/change/", fields, follow=True).text
    )


def reset_by_mailed_link(world, user):
    key = f"{user_pk_to_url_str(user)}-{default_token_generator.make_token(user)}"
    browser = world.browser()
    page = browser.get(f"/account/password/reset/key/{key}/").url
    assert "revokes all your API tokens" in browser.get(page).text
    browser.post(page, {"password1": PASSWORD, "password2": PASSWORD})


def reset_by_organiser_or_operator(world, user):
    new_password(user)


@pytest.mark.parametrize("way", [change, reset_by_mailed_link, reset_by_organiser_or_operator])
def test_new_password_revokes_that_accounts_tokens(world, way):
    scripts = [world.script(world.user(name)) for name in ("ada", "other")]
    way(world, world.user("ada"))
    assert [script.get("/api/v1/submissions/").status_code for script in scripts] == [401, 200]


def test_sign_in_that_renews_the_hash_revokes_nothing(world):
    script, weak = world.script(world.user("ada")), make_password("secret", salt="short")
    User.objects.update(password=weak)
    world.browser().post("/account/login/", {"login": "ada", "password": "secret"})
    assert User.objects.get().password != weak
    assert script.get("/api/v1/submissions/").status_code == 200
