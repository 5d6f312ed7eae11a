"""A file that can be read in several ways is asked about, and one click settles it."""

import html
import re
from datetime import timedelta

import polars as pl
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from benchmark.models import Dataset, Phase
from evaluation.models import Submission
from evaluation.submissions.erasing import erase_account
from tests.pages import followed
from tests.world import drain, scores

pytestmark = pytest.mark.slow


@pytest.fixture
def protocol(world):
    return world.pairs(sealed=True)


@pytest.fixture
def clean(protocol):
    return pl.read_csv(scores(protocol), infer_schema=False)


@pytest.fixture
def vague(clean):
    """No ids, two columns, and no word on the polarity."""
    return (
        clean.select(pl.col("similarity").alias("<b>mine"), other=pl.col("similarity").reverse())
        .write_csv()
        .encode()
    )


@pytest.fixture
def user(world, protocol):
    return world.user("lab", protocol)


def choose(browser, submission, choice):
    response = browser.post(f"/submissions/{submission.id}/choose/", {"choice": choice})
    drain()
    return Submission.objects.get(id=response.url.split("/")[2]) if response.status_code == 302 else response


def answer(world, user, submission):
    return world.script(user).get(f"/api/v1/submissions/{submission.id}/").json()


def test_three_clicks_give_the_clean_files_result_for_one_slot(world, protocol, user, vague):
    submission, browser = world.score("lab", protocol, vague, name="Mine"), world.browser(user)
    for choice in ("<b>mine", "similarity", "true"):
        page = browser.get(submission.get_absolute_url()).text
        assert f'name="choice" value="{html.escape(choice)}"' in page
        assert "<b>mine" not in page
        submission = choose(browser, submission, choice)
    assert (submission.status, submission.name) == ("scored", "Mine")
    assert Submission.objects.spending_quota().count() == 1
    assert "matched rows to trials by their order alone" in browser.get(submission.get_absolute_url()).text
    result, expected = (
        answer(world, user, each)["result"] for each in (submission, world.score("lab", protocol))
    )
    assert result["metrics"] == expected["metrics"]
    assert result["read_as"] == {"column": "<b>mine", "matched_by": "order", "polarity": "similarity"}
    assert answer(world, world.user("other", protocol), submission)["result"]["read_as"] is None


@pytest.fixture
def asked(world, protocol, clean):
    return world.score("lab", protocol, clean.select("similarity").write_csv().encode())


def test_the_same_choice_twice_spends_one_slot(world, user, asked):
    assert choose(world.browser(user), asked, "true") == choose(world.browser(user), asked, "true")


def test_the_same_choice_by_a_teammate_spends_no_second_slot(world, protocol, user, asked):
    teammate = world.user("teammate", protocol)
    teammate.entries.update(team=asked.team)
    assert choose(world.browser(user), asked, "true") == choose(world.browser(teammate), asked, "true")


@pytest.mark.parametrize(
    ("rules", "status"),
    [({"closes_at": timezone.now() + timedelta(days=-1)}, 403), ({"daily_limit": 0}, 429)],
)
def test_a_choice_meets_the_rules_of_an_upload(rules, status, world, user, asked):
    Phase.objects.update(**rules)
    assert choose(world.browser(user), asked, "true").status_code == status
    assert Submission.objects.count() == 1


def test_only_the_team_sees_the_rows_and_only_offered_choices_count(world, protocol, user, asked):
    organiser = world.user("olga", protocol)
    protocol.dataset.organisers.add(organiser)
    assert answer(world, user, asked)["question"]["option"] == "in_order"
    assert answer(world, organiser, asked)["question"] is None
    assert "first rows" not in world.browser(organiser).get(asked.get_absolute_url()).text
    assert choose(world.browser(organiser), asked, "true").status_code == 404
    assert choose(world.browser(user), asked, "distance").status_code == 409


def test_a_deleted_account_leaves_no_row_of_its_file(user, asked):
    erase_account(user)
    asked.refresh_from_db()
    assert asked.question is None


def test_a_check_asks_too_and_says_what_it_read_and_left_open(world, protocol, user, clean):
    check = world.score("lab", protocol, clean.select("similarity").write_csv().encode(), check_only=True)
    passed = choose(world.browser(user), check, "true")
    said = answer(world, user, passed)
    assert (said["check_only"], said["result"], said["read_as"]["matched_by"]) == (True, None, "order")
    assert "really mean more alike" in said["not_checked"]
    assert said["not_checked"] in html.unescape(world.browser(user).get(passed.get_absolute_url()).text)
    assert default_storage.exists(check.file)


def test_rest_takes_in_order(world, protocol, user, clean):
    response = world.post(user, protocol, clean.select("similarity").write_csv().encode(), in_order="true")
    drain()
    assert Submission.objects.get(id=response.json()["id"]).status == "scored"


def test_constant_scores_spend_no_slot(world, protocol, clean):
    world.score("lab", protocol, clean.with_columns(similarity=0.5).write_csv().encode())
    assert not Submission.objects.spending_quota().exists()


def test_the_copy_ready_lines_state_no_polarity(world, protocol):
    page = world.browser().get(f"{protocol.get_absolute_url()}submit/").text
    lines = re.findall(r"<pre data-copy.*?</pre>", page, re.DOTALL)
    assert len(lines) >= 3
    assert "similarity" not in " ".join(lines)


def test_an_organiser_chooses_the_label_and_the_id_without_a_second_upload(world):
    browser = world.browser(world.user("olga", is_organiser=True))
    rows = "".join(f"face{row},{20 + row},{150 + row}\n" for row in range(40))
    fields = {"title": "Ages", "slug": "ages", "kind": "table", "task": "regression", "labels": "open"}
    file = SimpleUploadedFile("ages.csv", f"Face,Age,Height\n{rows}".encode())
    response = followed(browser, browser.post("/organise/new/", fields | {"lists": file}))
    for choice in ("label=Age", "id=Face"):
        assert f'value="{choice}"' in response.text
        assert "face3" in response.text
        kept = {
            "pending": response.context["pending"],
            "headings": response.context["form"]["headings"].value() or "",
        }
        response = followed(browser, browser.post("/organise/new/", fields | kept | {"choice": choice}))
    assert response.status_code == 302
    assert Dataset.objects.get().protocols.get().truth.load().table.row(1) == ("face1", 21)
