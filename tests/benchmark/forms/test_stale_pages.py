import pytest

from benchmark.accounts.models import Entrant, Team
from benchmark.models import Dataset
from evaluation.models import Submission
from tests.pages import Page, confirm, form_on, question


@pytest.fixture
def protocol(world):
    return world.challenge(organiser=world.user("olga", is_organiser=True))


@pytest.fixture
def olga(world, protocol):
    return world.browser(world.user("olga"))


def organise(protocol, page):
    return f"/organise/datasets/{protocol.dataset.slug}/{page}"


def test_old_page_does_not_unpublish_a_contest(olga, protocol):
    Dataset.objects.update(visibility="draft", description="Two\nlines")
    form = form_on(olga, organise(protocol, "edit/"), "Save")
    Dataset.objects.update(visibility="public", description="New\nlines")
    form.post(olga, title="Renamed")
    assert list(Dataset.objects.values_list("title", "visibility", "description")) == [
        ("Renamed", "public", "New\nlines")
    ]


def test_old_page_does_not_lift_a_ban(world, olga, protocol):
    world.user("lab", protocol)
    form = form_on(olga, organise(protocol, f"teams/{Team.objects.get().id}/"), "Save")
    Team.objects.update(ban_reason="Two accounts")
    form.post(olga, extra_slots=2)
    assert list(Team.objects.values_list("extra_slots", "ban_reason")) == [(2, "Two accounts")]


def test_old_page_does_not_publish_a_private_result(world, protocol):
    submission = world.score("lab", protocol)
    browser = world.browser(submission.user)
    form = form_on(browser, submission.get_absolute_url() + "edit/", "Save")
    Submission.objects.update(private=True)
    form.post(browser, name="Renamed")
    assert list(Submission.objects.values_list("name", "private")) == [("Renamed", True)]


def test_field_that_both_changed_is_shown_before_it_is_replaced(world, protocol):
    submission = world.score("lab", protocol)
    browser = world.browser(submission.user)
    form = form_on(browser, submission.get_absolute_url() + "edit/", "Save")
    Submission.objects.update(name="Theirs", private=True)
    answer = form.post(browser, name="Mine")
    assert ("became: Theirs" in answer.text, Submission.objects.get().name) == (True, "Theirs")
    Page(answer).forms[0].post(browser)
    assert list(Submission.objects.values_list("name", "private")) == [("Mine", True)]


def test_old_page_does_not_lift_a_suspension(world, olga, protocol):
    world.user("lab", protocol)
    Entrant.objects.update(approved=False)
    page = organise(protocol, "entrants/")
    old = form_on(olga, page, "Approve")
    for button in ("Approve", "Suspend"):
        form_on(olga, f"{page}{Entrant.objects.get().id}/", button).post(olga)
    assert (old.post(olga).status_code, Entrant.objects.get().approved) == (409, False)


def test_old_page_does_not_accept_new_terms(world, protocol):
    Dataset.objects.update(entry_terms="Research only.")
    browser = world.browser(world.user("lab"))
    form = form_on(browser, protocol.dataset.get_absolute_url() + "team/", "Ask to enter")
    Dataset.objects.update(entry_terms="Publish your code.")
    assert "terms have changed" in browser.get(form.post(browser, accept="on").url).text
    assert not Entrant.objects.exists()


def test_question_is_asked_again_when_its_consequences_have_changed(world, protocol):
    submission = world.score("lab", protocol)
    browser = world.browser(submission.user)
    asked = question(browser.post(submission.get_absolute_url() + "withdraw/"))
    form_on(browser, "/submissions/", "Pick as final").post(browser)
    again = asked.post(browser)
    assert ("final entries" in again.text, Submission.objects.get().withdrawn) == (True, False)
    confirm(browser, again)
    assert Submission.objects.get().withdrawn
