import csv
import io
import zipfile
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmark.accounts.models import Entrant, User
from benchmark.models import Dataset
from facebench.synthetic import datasets
from tests.pages import confirm, followed
from tests.world import fresh, scores

ORGANISE = "/organise/datasets/demo-challenge/"
RULES = {"slug": "main", "feedback": "public", "daily_limit": 5, "total_limit": 50, "zone": "Asia/Tokyo"}


@pytest.fixture
def organiser(world):
    return world.user("organiser", is_organiser=True)


@pytest.fixture
def protocol(world, organiser):
    return world.challenge(organiser=organiser)


@pytest.fixture
def browser(world, organiser):
    return world.browser(organiser)


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\N{BYTE ORDER MARK}"))))


def create(world, browser, **fields):
    with datasets.write_table(world.folder, subjects=60).paths[0].open("rb") as file:
        given = {"title": "Mine", "slug": "mine", "kind": "table", "task": "regression", "lists": file}
        return followed(browser, browser.post("/organise/new/", given | fields))


def test_new_dataset_is_a_sealed_draft_until_it_is_published(world, browser):
    assert "scale" in create(world, browser).context["form"].non_field_errors()[0]
    assert create(world, browser, low=1, high=10).status_code == 302
    assert Dataset.objects.get().protocols.get().sealed
    assert [client.get("/datasets/mine/").status_code for client in (browser, world.browser())] == [200, 404]
    browser.post("/organise/datasets/mine/publish/")
    assert world.browser().get("/datasets/mine/").status_code == 200


def test_draft_can_be_deleted_and_a_published_dataset_cannot(world, protocol, browser):
    create(world, browser, low=1, high=10)
    assert browser.post(ORGANISE + "discard/").status_code == 403
    confirm(browser, browser.post("/organise/datasets/mine/discard/"))
    assert [dataset.slug for dataset in Dataset.objects.all()] == ["demo-challenge"]


def test_only_organisers_create_datasets_and_none_takes_anothers_slug(world, protocol):
    assert create(world, world.browser(world.user("lab")), low=1, high=10).status_code == 403
    other = world.browser(world.user("other", is_organiser=True))
    assert create(world, other, low=1, high=10, slug="demo-challenge").status_code == 400
    assert protocol.dataset.organisers.count() == 1


def test_times_are_read_in_the_named_zone(protocol, browser):
    browser.post(ORGANISE + "phases/main/edit/", RULES | {"closes_at": "2031-03-01T09:00"})
    assert fresh(protocol).phase.closes_at == datetime(2031, 3, 1, tzinfo=UTC)
    far = RULES | {"closes_at": "9999-12-31T23:59", "zone": "America/New_York"}
    assert browser.post(ORGANISE + "phases/main/edit/", far).status_code == 400
    assert "closes_at" in protocol.dataset.audit_log.all()[1].action


def test_hidden_entry_and_banned_team_leave_the_board_and_see_why(world, protocol, browser):
    hidden, banned = world.score("hidden", protocol), world.score("banned", protocol)
    assert browser.post(f"{ORGANISE}submissions/{hidden.id}/hide/").status_code == 400
    browser.post(f"{ORGANISE}submissions/{hidden.id}/hide/", {"reason": "Trained on the test set"})
    browser.post(
        f"{ORGANISE}teams/{banned.team_id}/", {"extra_slots": 0, "zone": "UTC", "ban_reason": "Two accounts"}
    )
    assert world.rows(protocol) == []
    assert "Trained on the test set" in world.browser(hidden.user).get(hidden.get_absolute_url()).text
    assert "Two accounts" in world.post(banned.user, protocol).json()["detail"]
    assert "Two accounts" in browser.get(ORGANISE + "log/").text
    browser.post(f"{ORGANISE}submissions/{hidden.id}/hide/", {"restore": ""})
    assert world.rows(protocol) == [(1, "hidden", "Method")]


def test_course_has_a_roster_a_dataset_for_its_entrants_and_results_per_person(world, protocol, browser):
    Dataset.objects.update(visibility="draft")
    browser.post(ORGANISE + "publish/", {"entrants": ""})
    world.user("s002")
    roster = SimpleUploadedFile("roster.csv", "Number;Username\r\n1;s001\r\n2;S002\r\n".encode("utf-16"))
    logins = rows(browser.post(ORGANISE + "roster/", {"roster": roster}).text)
    assert [(row["username"], bool(row["password"])) for row in logins] == [("s001", True), ("s002", False)]
    student = world.browser()
    student.post("/account/login/", {"login": "s001", "password": logins[0]["password"]})
    outsider = world.browser(world.user("outsider"))
    assert [client.get(protocol.get_absolute_url()).status_code for client in (student, outsider)] == [
        200,
        404,
    ]
    file = SimpleUploadedFile("scores.csv", scores(protocol))
    assert (
        student.post(protocol.get_absolute_url() + "submit/", {"name": "A", "file": file}).status_code == 302
    )
    submission = world.score("s001", protocol)
    people = rows(browser.get(ORGANISE + "people.csv").text)
    assert [(row["username"], row["main private rank"]) for row in people] == [("s001", "1")]
    assert (
        float(people[0]["main private pc"]) == submission.results.get(split="private").metrics["pc"]["value"]
    )


def test_bad_roster_names_the_line_and_enters_nobody(protocol, browser):
    roster = SimpleUploadedFile("roster.csv", b"username,group\ns001,1\nnot <a> name,2\n")
    assert "Line 3" in browser.post(ORGANISE + "roster/", {"roster": roster}).text
    assert not Entrant.objects.exists()


def test_organiser_resets_only_the_passwords_of_accounts_that_their_roster_made(world, protocol, browser):
    world.user("outsider", protocol)
    browser.post(ORGANISE + "roster/", {"roster": SimpleUploadedFile("r.csv", b"username\ns001\noutsider\n")})
    made, outsider = (Entrant.objects.get(user__username=name) for name in ("s001", "outsider"))
    assert browser.post(f"{ORGANISE}entrants/{outsider.id}/", {"password": ""}).status_code == 403
    password = confirm(browser, browser.post(f"{ORGANISE}entrants/{made.id}/", {"password": ""})).context[
        "password"
    ]
    assert User.objects.get(username="s001").check_password(password)


def test_export_holds_truth_uploads_and_results(world, protocol, browser):
    submission = world.score("lab", protocol, name="=1+1")
    archive = zipfile.ZipFile(io.BytesIO(browser.get(ORGANISE + "everything.zip").getvalue()))
    assert archive.read(f"main/uploads/{submission.id}-scores.csv") == scores(protocol)
    assert {"main/truth.parquet", f"main/results/{submission.id}-private.json"} <= set(archive.namelist())
    assert rows(archive.read("submissions.csv").decode())[0]["name"] == "'=1+1"


def test_papers_result_with_its_roc_joins_the_boards_plot(world, organiser, browser):
    protocol = world.pairs(organiser=organiser)
    world.score("lab", protocol)
    curve = SimpleUploadedFile("roc.txt", b"0 0\n0.5 0.01\n0.9 0.1\n1 1\n")
    given = {"name": "Published", "citation": "Table 1", "accuracy": 0.9, "curve": curve}
    address = f"/organise{protocol.get_absolute_url()}reported/"
    assert (
        browser.post(address, {"name": "Percent", "citation": "Table 1", "accuracy": 90}).status_code == 400
    )
    assert browser.post(address, given).status_code == 302
    assert (
        "Published (reported),0.01,0.5"
        in world.browser().get(protocol.get_absolute_url() + "plots/roc.csv").text
    )
    confirm(
        browser,
        browser.post(f"/organise/datasets/demo-quality/reported/{protocol.reported.get().id}/remove/"),
    )
    assert world.board(protocol)["reported"] == []
