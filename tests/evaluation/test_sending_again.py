"""The upload's form after a rejection or a check, and what an entrant's pages offer."""

import re

import numpy as np
import polars as pl
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from benchmark.accounts.models import Entrant, Team
from evaluation.models import Submission
from evaluation.results.standings import change_own
from evaluation.submissions.membership import move
from facebench.synthetic import datasets
from tests.benchmark.forms.test_refusals import buttons
from tests.leaderboard.suites.test_tracks import PARAMETERS, track
from tests.pages import Page, form_on
from tests.world import drain, scores

SAID = {
    "name": "MyNet",
    "private": "on",
    "setting": "restricted",
    "polarity": "similarity",
    "paper_url": "https://example.org/paper",
}


@pytest.fixture
def protocol(world):
    return world.load(datasets.write_lfw(world.folder, folds=2, pairs=20))


def sent(browser, page, button, content=None, **fields):
    """The page that the form leads to, once its file is scored."""
    file = None if content is None else SimpleUploadedFile("mine.csv", content)
    response = form_on(browser, page, button).post(browser, file=file, **fields)
    assert response.status_code == 302, re.findall("errorlist.*", response.text)
    drain()
    return response.url


def link(browser, page, words):
    return re.search(f'href="([^"]+)">{words}<', browser.get(page).text)[1]


def test_form_keeps_everything_after_a_rejection(world, protocol):
    browser = world.browser(world.user("lab"))
    rejected = sent(browser, protocol.get_absolute_url() + "submit/", "Submit", b"junk", **SAID)
    again = link(browser, rejected, "Upload another file")
    assert form_on(browser, again, "Submit").values.items() >= {k: [v] for k, v in SAID.items()}.items()
    sent(browser, again, "Submit", scores(protocol))
    scored = Submission.objects.get(status="scored")
    assert (scored.name, scored.private, scored.setting) == ("MyNet", True, "restricted")


def test_passed_check_is_submitted_without_a_second_upload_and_only_once(world, protocol):
    browser = world.browser(world.user("lab"))
    checked = sent(browser, protocol.get_absolute_url() + "submit/", "Check only", scores(protocol), **SAID)
    again = link(browser, checked, "Go on to submit it")
    other_tab = form_on(browser, again, "Submit")
    sent(browser, again, "Submit")
    assert "Choose a file" in other_tab.post(browser).text
    made = Submission.objects.get(check_only=False)
    assert (made.status, made.file_name, made.private, made.setting) == (
        "scored",
        "mine.csv",
        True,
        "restricted",
    )
    assert default_storage.open(made.file).read() == scores(protocol)


@pytest.mark.parametrize("button", ["Check only", "Submit"])
def test_declared_values_are_kept_too(world, button):
    demo = datasets.write_qlfw(world.folder, folds=2, pairs=30)
    first, second, *_ = world.load(demo, organiser=world.user("olga")).dataset.protocols.all()
    track(first, second, fields={"parameters": PARAMETERS})
    browser, said = world.browser(world.user("lab")), {"name": "Net", "declared.parameters": "4.5"}
    sent(browser, first.get_absolute_url() + "submit/", button, b"junk", **said)
    assert form_on(browser, Submission.objects.get().form_url, "Submit").values["declared.parameters"] == [
        "4.5"
    ]


def test_unnamed_check_asks_for_a_name_and_keeps_its_file_meanwhile(world, protocol):
    browser = world.browser(world.user("lab"))
    checked = sent(browser, protocol.get_absolute_url() + "submit/", "Check only", scores(protocol))
    again = link(browser, checked, "Go on to submit it")
    assert "is required" in form_on(browser, again, "Submit").post(browser).text
    sent(browser, again, "Submit", name="Named")
    assert world.rows(protocol) == [(1, "lab", "Named")]


def test_checked_embeddings_are_submitted_without_a_second_upload(world):
    protocol = world.load(datasets.write_image_list(world.folder, subjects=80))
    vectors = np.random.default_rng(0).normal(size=(protocol.truth.images, 4))
    said = {"metric": "euclidean", "in_order": True, "protocols": "all-pairs"}
    checked = world.embedded("lab", protocol, vectors, ending="embeddings/checks/", **said)["all-pairs"]
    browser = world.browser(checked.user)
    sent(browser, link(browser, checked.upload_url, "Go on to submit it"), "Submit", name="Net")
    made = Submission.objects.get(check_only=False)
    assert (made.status, made.metric, made.protocol.slug) == ("scored", "euclidean", "all-pairs")
    assert made.file_digest == checked.file_digest


def test_another_teams_upload_fills_nothing_in_and_lends_no_file(world, protocol):
    theirs = world.score("rival", protocol, name="Secret", check_only=True)
    browser = world.browser(world.user("lab"))
    for address in theirs.form_url, theirs.form_url + "x":
        assert "Secret" not in browser.get(address).text
        assert browser.post(address, {"name": "Mine"}).status_code == 400


def test_scored_file_is_never_sent_again_by_an_empty_field(world, protocol):
    scored = world.score("lab", protocol)
    assert world.browser(scored.user).post(scored.form_url, {"name": "Again"}).status_code == 400


def test_edited_setting_moves_the_submission_to_its_row(world, protocol):
    world.score("lab", protocol, skill=0.9)
    weaker = world.score("lab", protocol, skill=0.3)
    browser = world.browser(weaker.user)
    assert world.rows(protocol, setting="restricted") == []
    form_on(browser, weaker.get_absolute_url() + "edit/", "Save").post(browser, setting="restricted")
    assert world.rows(protocol, setting="restricted") == [(2, "lab", "Method")]


def test_setting_is_changed_by_rest_only_where_the_protocol_has_settings(world, protocol):
    def change(submission, setting):
        address = f"/api/v1/submissions/{submission.id}/"
        return (
            world.script(submission.user).patch(address, {"setting": setting}, "application/json").status_code
        )

    pairs, ratings = world.score("lab", protocol), world.score("lab", world.challenge())
    assert [change(pairs, "restricted"), change(pairs, ""), change(ratings, "restricted")] == [200, 400, 400]
    assert world.rows(protocol, setting="restricted") == [(1, "lab", "Method")]


def test_submit_and_a_questions_choices_are_not_offered_without_a_slot(world):
    protocol = world.challenge()
    bare = b"\n".join(line.split(b",")[-1] for line in scores(protocol).splitlines()[1:])
    asked = world.score("lab", protocol, bare)
    browser, page = world.browser(asked.user), protocol.get_absolute_url() + "submit/"
    assert "Submit" in buttons(browser, page)
    assert buttons(browser, asked.get_absolute_url())
    for _ in range(5):
        world.queue("lab", protocol)
    assert (buttons(browser, page), buttons(browser, asked.get_absolute_url())) == (["Check only"], [])
    assert "no submission left until <time" in browser.get(page).text
    Team.objects.update(extra_slots=1)
    assert "Submit" in buttons(browser, page)


def test_embeddings_are_not_offered_to_a_protocol_without_a_slot(world):
    protocol = world.load(datasets.write_image_list(world.folder, subjects=80))
    browser = world.browser(world.user("lab", protocol))
    page = protocol.dataset.get_absolute_url() + "embeddings/"
    assert buttons(browser, page) == ["Submit", "Check only"]
    protocol.dataset.phases.update(daily_limit=0)
    assert buttons(browser, page) == ["Check only"]


def test_picks_are_explained_and_offered_only_while_they_can_work(world):
    protocol = world.challenge()
    first, second, _ = (
        world.score("lab", protocol, name=name, seed=len(name)) for name in ("A", "Bb", "Ccc")
    )
    browser, edit = world.browser(first.user), first.get_absolute_url() + "edit/"
    assert "If it picks none, its best on the public split stands" in browser.get("/submissions/").text
    assert buttons(browser, "/submissions/") == ["Pick as final"] * 3
    change_own(first, final=True)
    change_own(second, final=True)
    assert buttons(browser, "/submissions/") == ["Unpick"] * 2
    assert "<bdi>A</bdi> and <bdi>Bb</bdi>. To pick another" in browser.get("/submissions/").text
    before_the_close = form_on(browser, edit, "Save")
    protocol.dataset.phases.update(closes_at=timezone.now())
    assert (buttons(browser, "/submissions/"), buttons(browser, edit)) == ([], ["Save"])
    assert "private" not in Page(browser.get(edit)).forms[0].inputs
    assert "The challenge has closed" in before_the_close.post(browser, private="on").text
    assert form_on(browser, edit, "Save").post(browser, name="Renamed").status_code == 302


def test_my_submissions_names_the_file_and_its_uploader(world, protocol):
    host = world.user("host", protocol)
    move(protocol.dataset, world.user("guest"), Entrant.objects.get(user=host).team)
    world.score("guest", protocol)
    page = world.browser(host).get("/submissions/").text
    assert ("<bdi>scores.csv</bdi></a>" in page, "by <bdi>guest</bdi>" in page) == (True, True)


def test_reasons_for_a_hide_and_a_ban_are_alerts(world, protocol):
    submission = world.score("lab", protocol)
    Submission.objects.update(hidden_reason="Trained on <test>")
    Team.objects.update(ban_reason="Two accounts")
    for address in "/submissions/", submission.get_absolute_url():
        alerts = re.findall(
            'role="alert">.*reason: <bdi>(.*)</bdi>', world.browser(submission.user).get(address).text
        )
        assert alerts == ["Two accounts", "Trained on &lt;test&gt;"]


def test_partial_file_is_told_what_a_rank_needs(world):
    protocol = world.ratings()
    one_fold = pl.read_csv(scores(protocol)).filter(protocol.truth.load().table["fold"] == 1)
    partial = world.score("lab", protocol, one_fold.write_csv().encode())
    page = world.browser(partial.user).get(partial.get_absolute_url()).text
    assert f"To be ranked, send one file with all {protocol.truth.trials} trials." in page


def test_remedies_use_the_forms_own_words(world, protocol):
    named = scores(protocol)
    header, _, rows = named.partition(b"\n")
    unnamed = header.replace(b"similarity", b"value") + b"\n" + rows
    for content in named, unnamed:
        (problem,) = world.score("lab", protocol, content, polarity="distance").problems
        assert "that the scores are" in problem["message"]
        assert "polarity" not in problem["message"]
