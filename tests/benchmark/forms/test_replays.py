import copy
import re
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db.models import F

from benchmark.accounts.models import SentForm, Token, User
from benchmark.requests import replays
from tests.pages import form_on

PASSWORD = "a long synthetic phrase"


@pytest.fixture
def browser(world):
    browser = world.browser(world.user("lab"))
    browser.handler.enforce_csrf_checks = True
    return browser


def age(**time):
    SentForm.objects.update(saved_at=F("saved_at") - timedelta(**time))


def token_in(response):
    return re.search(r"FACEBENCH_TOKEN=(\w+)", response.text)[1]


def test_reload_shows_the_same_token_which_is_stored_only_encrypted(browser):
    form = form_on(browser, "/account/", "Make a token")
    token = token_in(form.post(browser, name="Laptop"))
    assert (token_in(form.post(browser, name="Laptop")), Token.objects.count()) == (token, 1)
    stored = str([list(model.objects.values()) for model in (SentForm, Session, Token)])
    assert token not in stored
    assert form.values["csrfmiddlewaretoken"][0] not in stored


def test_other_fields_or_a_fresh_page_are_no_repeat(browser):
    form = form_on(browser, "/account/", "Make a token")
    form.post(browser, name="Laptop")
    form.post(browser, name="Desktop")
    form_on(browser, "/account/", "Make a token").post(browser, name="Laptop")
    assert Token.objects.count() == 3


def test_back_button_shows_no_secret_after_signing_out(world, browser):
    form = form_on(browser, "/account/", "Make a token")
    token = token_in(form.post(browser, name="Laptop"))
    form_on(browser, "/account/", "Sign out").post(browser)
    for client in (browser, world.browser(world.user("next"))):
        again = form.post(client, name="Laptop")
        assert (again.status_code, token in again.text, Token.objects.count()) == (409, False, 1)


@pytest.mark.parametrize("first_answer", ["dropped", "taken"])
def test_double_click_on_sign_up_signs_in(world, first_answer):
    browser = world.browser()
    browser.handler.enforce_csrf_checks = True
    form, cookies = form_on(browser, "/account/signup/", "Sign Up"), copy.deepcopy(browser.cookies)
    fields = {"username": "new", "password1": PASSWORD, "password2": PASSWORD}
    form.post(browser, **fields)
    if first_answer == "dropped":
        browser.cookies = cookies
    assert form.post(browser, **fields).status_code == 302
    assert form_on(browser, "/account/", "Make a token").post(browser, name="A").status_code == 200
    assert browser.cookies["sessionid"]["httponly"]


def test_late_repeat_says_that_nothing_was_done(world, browser):
    page = world.pairs().dataset.get_absolute_url() + "team/"
    form = form_on(browser, page, "Enter")
    form.post(browser)
    age(minutes=1)
    assert replays.SENT_ALREADY in browser.get(form.post(browser)["Location"]).text


def test_form_that_was_turned_down_can_be_sent_again(world):
    browser = world.browser()
    form = form_on(browser, "/account/login/", "Sign In")
    assert form.post(browser, login="late", password=PASSWORD).status_code == 200
    User.objects.create_user("late", password=PASSWORD)
    assert form.post(browser, login="late", password=PASSWORD).status_code == 302


def test_post_that_changes_nothing_is_not_kept(world):
    browser = world.browser()
    form = form_on(browser, "/account/login/", "Sign In")
    assert browser.post("/account/", form.values).status_code == 302
    assert not SentForm.objects.exists()


def test_repeat_of_a_request_that_was_killed_does_not_run(browser, monkeypatch):
    monkeypatch.setattr(replays, "WAIT_SECONDS", 0)
    form = form_on(browser, "/account/", "Make a token")
    form.post(browser, name="Laptop")
    SentForm.objects.update(answer="")
    again = form.post(browser, name="Laptop")
    assert (again.status_code, "not done yet" in again.text, Token.objects.count()) == (409, True, 1)


def test_answers_go_once_their_session_must_have_ended(browser):
    form = form_on(browser, "/account/", "Make a token")
    form.post(browser, name="Laptop")
    age(days=15)
    form.post(browser, name="Desktop")
    assert SentForm.objects.count() == 1
