"""Accounts on a server that sends mail."""

import re

import pytest

from benchmark.accounts.models import Entrant, Team, User
from tests.pages import form_on
from tests.servers import free_port

PASSWORD = "a long synthetic phrase"
WAITING = "/account/confirm-email/"

pytestmark = pytest.mark.usefixtures("with_mail")


def sign_up(browser, address, name="ada", page="/account/signup/"):
    fields = {"username": name, "email": address, "password1": PASSWORD, "password2": PASSWORD}
    return browser.get(form_on(browser, page, "Sign Up").post(browser, **fields).url)


def sign_in(browser, name="ada"):
    return browser.post("/account/login/", {"login": name, "password": PASSWORD}, follow=True)


def link_in(mail):
    return re.search(r"/account/\S+", mail.body)[0]


def send_again(browser, **fields):
    return form_on(browser, WAITING, "Send the link again").post(browser, **fields)


@pytest.fixture
def mend_mail(settings):
    """The mail server is down until this is called."""
    working = settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    return lambda: setattr(settings, "EMAIL_BACKEND", working)


def test_no_page_says_that_a_mail_was_sent_until_one_was(world, mend_mail, mailoutbox):
    browser = world.browser()
    for page in (
        sign_up(browser, "ada@example.org"),
        sign_in(browser),
        send_again(browser),
        browser.get(WAITING),
    ):
        assert ("could not be sent" in page.text, "have sent" in page.text) == (True, False)
    mend_mail()
    assert "We have sent a link to <strong><bdi>ada@example.org" in sign_in(browser).text
    assert [mail.to for mail in mailoutbox] == [["ada@example.org"]]


def test_failed_mail_for_a_reset_is_told_on_its_form(world, mend_mail):
    world.user("ada", email="ada@example.org")
    page = "/account/password/reset/"
    ended = world.browser().post(page, {"email": "ada@example.org"}, headers={"Referer": page}, follow=True)
    assert (ended.redirect_chain, "could not be sent" in ended.text) == ([(page, 303)], True)


def test_mistyped_address_is_corrected_after_signing_in_and_its_link_stops_working(world, mailoutbox):
    sign_up(world.browser(), "ada@exmaple.org")
    browser = world.browser()
    assert "ada@exmaple.org" in sign_in(browser).text
    send_again(browser, email="Ada@Example.org")
    mistyped, right = mailoutbox
    assert right.to == ["ada@example.org"]
    assert world.browser().post(link_in(mistyped)).status_code == 404
    form_on(browser, link_in(right), "Confirm").post(browser)
    assert (browser.get("/account/").status_code, User.objects.get().email) == (200, "ada@example.org")


def test_address_is_corrected_only_with_the_password_and_before_it_is_confirmed(world, mailoutbox):
    browser = world.browser()
    sign_up(browser, "ada@example.org")
    assert world.browser().post(WAITING, {"email": "eve@example.org"}).url == "/account/login/"
    world.browser().post(link_in(mailoutbox[0]))
    assert browser.post(WAITING, {"email": "eve@example.org"}).url == "/account/login/"
    assert (User.objects.get().email, len(mailoutbox)) == ("ada@example.org", 1)


def test_corrections_and_repeats_cannot_flood_mailboxes(world, mailoutbox):
    browser = world.browser()
    sign_up(browser, "ada@example.org")
    assert "no new one was sent" in browser.get(send_again(browser).url).text
    statuses = [send_again(browser, email=f"ada{number}@example.org").status_code for number in range(6)]
    assert (statuses, len(mailoutbox)) == ([302] * 5 + [429], 6)


def test_sign_up_with_a_known_address_looks_like_any_other(world, mailoutbox):
    world.user("bea", email="bea@example.org")
    browser = world.browser()
    assert "We have sent a link to" in sign_up(browser, "bea@example.org").text
    assert send_again(browser, email="ada@example.org").url == "/account/signup/"
    assert (list(User.objects.values_list("email", flat=True)), len(mailoutbox)) == (["bea@example.org"], 1)


def test_invitation_outlasts_the_confirmation(world, mailoutbox):
    world.user("host", protocol := world.pairs())
    link, browser = (
        f"{protocol.dataset.get_absolute_url()}join/{Team.objects.get().invitation}/",
        world.browser(),
    )
    sign_up(browser, "ada@example.org", page=f"/account/signup/?next={link}")
    joining = form_on(browser, link_in(mailoutbox[0]), "Confirm").post(browser).url
    form_on(browser, joining, "Join the team").post(browser)
    assert Entrant.objects.get(user__username="ada").team.name == "host"
