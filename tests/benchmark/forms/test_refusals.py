"""A refusal is shown where the user was, and a page does not offer what must be refused."""

import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from benchmark.accounts.models import Entrant, Team, User
from benchmark.accounts.tokens import issue_token
from benchmark.models import Dataset, Protocol
from evaluation.models import Submission
from tests.pages import Page, form_on, question
from tests.world import api

PAGES = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


def at(browser, address):
    """From now on it sends the headers of a browser that shows this page."""
    browser.defaults |= {"HTTP_REFERER": f"http://testserver{address}", "HTTP_ACCEPT": PAGES}
    return browser


def shown(browser, response):
    """The page on which the browser ends, and its alerts."""
    while "Location" in response:
        response = browser.get(response["Location"])
    alerts = re.findall(r'role="alert">(.*?)</p>', response.text)
    return response.request["PATH_INFO"], [html.unescape(alert) for alert in alerts]


def buttons(browser, address):
    return [form.button for form in Page(browser.get(address)).forms]


def link_of(name):
    team = Team.objects.get(name=name)
    return f"{team.dataset.get_absolute_url()}join/{team.invitation}/"


def test_third_final_pick_is_refused_on_my_submissions_and_works_once_there_is_room(world):
    protocol = world.challenge()
    made = [world.score("lab", protocol, seed=seed) for seed in range(3)]
    browser = at(world.browser(made[0].user), "/submissions/")
    third = form_on(browser, "/submissions/", "Pick as final")
    Submission.objects.exclude(id=made[2].id).update(final=True)
    refused = ("/submissions/", ["A team has at most 2 final entries. Unpick one first."])
    assert shown(browser, third.post(browser)) == refused
    Submission.objects.update(final=False)
    assert shown(browser, third.post(browser)) == ("/submissions/", [])
    assert Submission.objects.get(final=True) == made[2]


def test_wrong_password_on_deletion_stays_on_its_page(world):
    browser = at(world.browser(world.user("lab")), "/account/delete/")
    refused = form_on(browser, "/account/delete/", "Delete my account").post(browser, password="wrong")
    assert shown(browser, refused) == (
        "/account/delete/",
        ["That is not your password. Nothing was deleted."],
    )
    assert User.objects.exists()


@pytest.mark.parametrize(("name", "cause"), [("RIVAL", "has that name"), (" ", "is required")])
def test_taken_or_blank_team_name_is_an_error_of_its_field(world, name, cause):
    protocol = world.pairs()
    world.user("rival", protocol)
    page = protocol.dataset.get_absolute_url() + "team/"
    browser = at(world.browser(world.user("lab", protocol)), page)
    refused = form_on(browser, page, "Rename").post(browser, name=name)
    assert cause in re.search("errorlist.*", refused.text)[0]
    assert next(form for form in Page(refused).forms if form.button == "Rename").values["name"] == [name]


def test_refusal_after_a_question_goes_to_the_page_before_the_question(world):
    protocol = world.challenge()
    submission = world.score("lab", protocol)
    edit = submission.get_absolute_url() + "edit/"
    browser = at(world.browser(submission.user), edit)
    asked = question(form_on(browser, edit, "Withdraw").post(browser))
    protocol.dataset.phases.update(closes_at=submission.created_at)
    page, (alert,) = shown(browser, asked.post(at(browser, asked.action)))
    assert (page, "has closed" in alert) == (edit, True)


def test_organisers_refusal_stays_on_their_page(world):
    protocol = world.challenge(organiser=world.user("olga"))
    page = f"/organise/datasets/{protocol.dataset.slug}/"
    browser = at(world.browser(world.user("olga")), page)
    ended, (alert,) = shown(browser, browser.post(page + "publish/"))
    assert (ended, "published already" in alert) == (page, True)


def test_button_for_what_is_gone_says_so_on_its_page(world):
    user = world.user("lab")
    issue_token(user, "Laptop")
    browser = at(world.browser(user), "/account/")
    revoke = form_on(browser, "/account/", "Revoke")
    user.set_password("secret")
    user.save()
    browser.force_login(user)
    page, (alert,) = shown(browser, revoke.post(browser))
    assert (page, "no longer there" in alert) == ("/account/", True)


def test_expired_form_goes_back_unless_cookies_are_off(world):
    browser = at(Client(enforce_csrf_checks=True), "/account/login/")
    form = form_on(browser, "/account/login/", "Sign In")
    page, (alert,) = shown(browser, form.post(browser, csrfmiddlewaretoken="x" * 64))
    assert (page, "had expired" in alert) == ("/account/login/", True)
    browser.cookies.clear()
    assert "needs its cookies" in form.post(browser).text


def test_forgotten_password_is_answered_on_the_sign_in_page(world):
    browser = at(world.browser(), "/account/login/")
    page, (alert,) = shown(browser, browser.get("/account/password/reset/"))
    assert (page, "ask the organiser" in alert) == ("/account/login/", True)


def test_page_that_leads_to_the_refusal_again_makes_no_loop(world):
    browser = at(world.browser(world.user("lab")), "/account/login/?next=/organise/new/")
    ended = browser.get("/organise/new/", follow=True)
    assert (ended.status_code, ended.text.count("Only organisers can create")) == (403, 1)


@pytest.mark.parametrize("origin", ["https://example.org/", "//example.org/", "javascript:alert(1)"])
def test_refusal_never_leads_to_another_site(world, origin):
    browser = world.browser(world.user("lab"))
    for sent in ({"headers": {"Referer": origin}}, {"data": {"back_to_page": origin}}):
        assert at(browser, "/account/").post("/account/delete/", **sent).status_code == 403


def test_material_is_refused_in_words_to_a_browser_and_in_json_to_a_program(world):
    protocol = world.challenge()
    Protocol.objects.update(materials={"train.csv": protocol.truth.trials_file})
    address, page = api(protocol, "materials/train.csv"), protocol.get_absolute_url()
    assert "Sign in" in world.browser().get(address).json()["detail"]
    pasted = world.browser().get(address, headers={"Accept": PAGES})
    assert (pasted.status_code, pasted["Content-Type"][:9]) == (403, "text/html")
    browser = at(world.browser(), page)
    ended, (alert,) = shown(browser, browser.get(address))
    assert (ended, "Sign in" in alert) == (page, True)
    assert "<h1>Not found" in browser.get(api(protocol, "materials/none.csv")).text


def test_file_over_the_limit_is_refused_on_the_upload_page(world):
    protocol = world.pairs()
    page = protocol.get_absolute_url() + "submit/"
    browser = at(world.browser(world.user("lab")), page)
    refused = browser.post(page, {"name": "A"}, CONTENT_LENGTH=str(100 << 20))
    assert shown(browser, refused) == (
        page,
        ["The upload is over the limit of 16 MB. Trim it, or compress it."],
    )


@pytest.mark.parametrize("page", ["protocols/view2-al/submit/", "embeddings/"])
def test_signed_out_upload_is_told_to_sign_in(world, page):
    address, browser = world.pairs().dataset.get_absolute_url() + page, world.browser()
    ended = browser.post(address, {"file": SimpleUploadedFile("a.csv", b"0\n" * (1 << 20))}, follow=True)
    assert ended.redirect_chain == [(f"/account/login/?next={address}", 302)]
    assert "You are signed out, so nothing was uploaded" in ended.text


def test_form_without_a_limit_of_its_own_names_the_general_one(world):
    refused = world.browser(world.user("lab")).post("/account/", {"name": "x" * (2 << 20)})
    assert (refused.status_code, "limit of 1 MB" in refused.text) == (413, True)


def test_invitee_who_has_joined_is_told_their_team(world):
    protocol = world.challenge()
    world.user("host", protocol)
    Dataset.objects.update(entry_terms="Research only.")
    page = world.browser(world.user("guest")).post(link_of("host"), follow=True).text
    assert "You are in the team <bdi>host</bdi>" in page
    assert "of your own" not in page


@pytest.mark.parametrize(
    ("cause", "words"),
    [("host", "fixed at its first"), ("guest", "it has submitted"), ("size", "it is full")],
)
def test_join_is_not_offered_where_it_must_fail(world, cause, words):
    protocol = world.challenge()
    host, guest = (world.browser(world.user(name, protocol)) for name in ("host", "guest"))
    link = link_of("host")
    assert buttons(guest, link) == ["Join the team"]
    Dataset.objects.update(team_size=1) if cause == "size" else world.queue(cause, protocol)
    assert (buttons(guest, link), words in guest.get(link).text) == ([], True)
    assert (link in host.get(link, follow=True).text) == (cause == "guest")


def test_sign_up_in_the_header_keeps_an_invitation(world):
    world.user("host", world.pairs())
    browser = world.browser()
    header = browser.get(link_of("host"), follow=True).text.partition("</header>")[0]
    sign_up = form_on(browser, re.search('href="([^"]+)">Sign up', header)[1], "Sign Up")
    password = "a long synthetic phrase"
    joining = sign_up.post(browser, username="guest", password1=password, password2=password).url
    form_on(browser, joining, "Join the team").post(browser)
    assert Entrant.objects.get(user__username="guest").team.name == "host"
