"""Two servers on one database, with a real mail server: limits, verification and password reset."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.servers import Site, free_port
from tests.services.contest import OPEN
from tests.services.mail import mail_server

PASSWORD = "a long phrase"
MAIL_PORT = free_port()
CLASS_SIZE = 24


@pytest.fixture(scope="module")
def sites(seeded, tmp_path_factory):
    settings = {"EMAIL_URL": f"smtp://127.0.0.1:{MAIL_PORT}", "UPLOAD_RATE": "3/hour"}
    first = seeded("--no-worker", **settings)
    second = Site(
        tmp_path_factory.mktemp("second"), "--no-worker", "--processes", 1, HOME=first.home, **settings
    )
    with first, second:
        yield first, second


def send(browser, address, **fields):
    page = browser.get(address, follow_redirects=True)
    fields["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
    return browser.post(page.url, data=fields, follow_redirects=True)


def sign_up(site, name):
    fields = {"username": name, "email": f"{name}@example.org", "password1": PASSWORD, "password2": PASSWORD}
    return send(site.client(), "/account/signup/", **fields)


def sign_in(site, name, password=PASSWORD):
    return send(site.client(), "/account/login/", login=name, password=password)


def test_address_is_verified_and_a_password_reset_by_mail(sites):
    first, second = sites
    with mail_server(MAIL_PORT) as inbox:
        sign_up(first, "ada")
        assert sign_in(second, "ada").url.path == "/account/confirm-email/"
        send(first.client(), inbox["ada@example.org"])
        assert sign_in(second, "ada").url.path == "/"

        send(second.client(), "/account/password/reset/", email="ada@example.org")
        send(
            second.client(), inbox["ada@example.org"], password1="another phrase", password2="another phrase"
        )
    assert sign_in(first, "ada").url.path == "/account/login/"
    assert sign_in(first, "ada", "another phrase").url.path == "/"


def test_mail_server_that_is_down_is_named(sites):
    answer = sign_up(sites[0], "bea")
    for page in answer, sign_in(sites[1], "bea"):
        assert ("mail could not be sent" in page.text, "have sent" in page.text) == (True, False)
    with mail_server(MAIL_PORT) as inbox:
        assert "We have sent a link" in sign_in(sites[1], "bea").text
    assert list(inbox) == ["bea@example.org"]


def test_guessing_locks_one_account_on_every_process_and_no_classmate(sites):
    guessed, classmate = (sites[0].add_user(name) for name in ("guessed", "classmate"))
    for attempt in range(10):
        assert "not correct" in sign_in(sites[attempt % 2], "guessed", "wrong").text
    for site in sites:
        assert "Too many failed login attempts" in sign_in(site, "guessed", guessed["password"]).text
    assert sign_in(sites[0], "classmate", classmate["password"]).url.path == "/"


def test_class_behind_one_address_signs_up_and_in_at_the_same_moment(sites):
    def join(number):
        site, name = sites[number % 2], f"student{number}"
        return sign_up(site, name).url.path, sign_in(site, name).url.path

    with mail_server(MAIL_PORT) as inbox, ThreadPoolExecutor(CLASS_SIZE) as pool:
        assert set(pool.map(join, range(CLASS_SIZE))) == {("/account/confirm-email/",) * 2}
    assert len(inbox) == CLASS_SIZE


def test_upload_rate_holds_across_processes(sites, contest):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda site: site.client(contest.tokens[0]).upload(OPEN, b"x"), sites * 4))
    assert sorted(answer.status_code for answer in answers) == [202] * 3 + [429] * 5
    assert sites[0].client(contest.tokens[1]).upload(OPEN, b"x").status_code == 202


def test_api_takes_a_cookie_only_with_the_csrf_header(sites):
    browser, user = sites[0].client(), sites[0].add_user("cookie")
    send(browser, "/account/login/", login="cookie", password=user["password"])
    assert browser.upload(OPEN, b"x").status_code == 403
    assert (
        browser.upload(OPEN, b"x", headers={"X-CSRFToken": browser.cookies["csrftoken"]}).status_code == 202
    )
