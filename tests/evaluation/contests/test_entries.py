import io
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.utils import timezone

from benchmark.config.connection_pool import STARTED
from benchmark.errors.refusals import Refused
from benchmark.models import Phase
from evaluation.organiser import reveals
from evaluation.organiser.people.rulings import hide
from evaluation.results.standings import change_own
from evaluation.submissions.rules import GRACE
from tests.evaluation.contests.moods import LABELS, ORGANISE, file_of, flipped, guesses, kill_worker, table
from tests.pages import form_on
from tests.world import api, drain, fresh

MINUTE = timedelta(minutes=1)


def test_private_file_made_public_after_turning_open_reaches_the_open_board_only(moods):
    moods.enter("honest", 7, 7, name="Honest")
    lucky = moods.enter("sly", 9, 10, name="Lucky", private=True)
    moods.reveal()
    contest = [moods.world.board(moods.protocol, split=split)["results"] for split in ("public", "private")]
    moods.turn_open()
    change_own(lucky, private=False)
    assert moods.board() == [(1, "Lucky", 0.95), (2, "Honest", 0.7)]
    assert contest == [
        moods.world.board(moods.protocol, split=each)["results"] for each in ("public", "private")
    ]
    answer = moods.world.browser().get(f"/api/v1/submissions/{lucky.id}/?split=private").json()
    assert "private at the close" in answer["unranked"]


@pytest.mark.parametrize(
    "steps", ["hide close restore reveal", "close hide restore reveal", "close hide reveal restore"]
)
def test_hiding_and_restoring_a_pick_keeps_the_winner(moods, steps):
    moods.enter("winner", 10, 4, name="Overfit")
    pick = moods.enter("winner", 6, 9, name="Pick")
    moods.enter("rival", 8, 7, name="Rival")
    change_own(pick, final=True)
    acts = {
        "hide": lambda: hide(pick, moods.organiser, "A mistake"),
        "restore": lambda: hide(pick, moods.organiser, ""),
        "close": moods.close,
        "reveal": moods.reveal,
    }
    for step in steps.split():
        acts[step]()
    assert moods.board() == [(1, "Pick", 0.9), (2, "Rival", 0.7)]


def test_pick_is_not_made_private_without_a_word(moods):
    pick = moods.enter("lab", 6, 9)
    change_own(pick, final=True)
    script, address = moods.world.script(pick.user), f"/api/v1/submissions/{pick.id}/"
    refusal = script.patch(address, {"private": True}, "application/json")
    assert (refusal.status_code, "Unpick it first" in refusal.json()["detail"]) == (403, True)
    assert script.get(address).json()["final"] is True
    answer = script.patch(address, {"private": True, "final": False}, "application/json").json()
    assert (answer["private"], answer["final"]) == (True, False)


def test_team_with_only_private_files_is_warned(moods):
    hidden = moods.enter("lab", 6, 9, private=True)
    browser, upload = moods.world.browser(hidden.user), moods.protocol.get_absolute_url() + "submit/"
    assert "takes no part in the contest" in browser.get(hidden.get_absolute_url()).text
    assert "cannot be a final entry" in browser.get(upload).text
    for page in upload, "/submissions/":
        assert "not in the contest" in browser.get(page).text
    change_own(hidden, private=False)
    for page in upload, "/submissions/":
        assert "not in the contest" not in browser.get(page).text


@pytest.mark.parametrize("way", ["form", "api"])
@pytest.mark.parametrize(
    ("began", "closed", "taken"),
    [(3 * MINUTE, MINUTE, True), (MINUTE, 3 * MINUTE, False), (GRACE + 3 * MINUTE, GRACE + MINUTE, False)],
)
def test_upload_counts_from_its_first_byte_within_the_grace(moods, way, began, closed, taken):
    protocol, now = moods.protocol, timezone.now()
    user = moods.world.user("lab", protocol)
    Phase.objects.update(closes_at=now - closed)
    client, address = moods.world.script(user), api(protocol, "submissions/")
    if way == "form":
        client, address = moods.world.browser(user), protocol.get_absolute_url() + "submit/"
    fields = {"name": "Late", "file": SimpleUploadedFile("a.csv", file_of(guesses(8, 6)))}
    assert (client.post(address, fields, **{STARTED: now - began}).status_code != 403) == taken
    drain()
    moods.reveal()
    assert moods.board() == [(1, "Late", 0.6)] * taken


def send_slowly(moods, way, meanwhile):
    """An upload whose body comes only after `meanwhile` has run."""
    protocol = moods.protocol
    user = moods.world.user("lab", protocol)
    client, address = moods.world.script(user), api(protocol, "submissions/")
    if way == "form":
        client, address = moods.world.browser(user), protocol.get_absolute_url() + "submit/"

    class Slow(io.BytesIO):
        def read(self, size):
            if not self.tell():
                meanwhile()
            return super().read(size)

    fields = {"name": "Late", "file": SimpleUploadedFile("a.csv", file_of(guesses(8, 6)))}
    body = encode_multipart(BOUNDARY, fields)
    sent = {"wsgi.input": Slow(body), STARTED: timezone.now()}
    return client.generic("POST", address, body, MULTIPART_CONTENT, **sent)


@pytest.mark.parametrize("way", ["form", "api"])
def test_reveal_waits_for_an_upload_that_began_before_the_close(moods, way):
    def try_to_reveal():
        with pytest.raises(Refused, match="still arriving"):
            moods.reveal()

    assert send_slowly(moods, way, try_to_reveal).status_code in (202, 302)
    drain()
    reveals.reveal(moods.protocol.phase, moods.organiser)
    assert moods.board() == [(1, "Late", 0.6)]


@pytest.mark.parametrize("began", ["after the close", "too long ago"])
def test_reveal_waits_for_no_upload_that_cannot_count(moods, began):
    def reveal():
        if began == "too long ago":
            moods.protocol.dataset.arrivals.update(started_at=timezone.now() - GRACE - 2 * MINUTE)
            Phase.objects.update(closes_at=timezone.now() - GRACE - MINUTE)
        reveals.reveal(moods.protocol.phase, moods.organiser)

    moods.close()
    assert send_slowly(moods, "api", reveal).status_code == 403


@pytest.mark.parametrize("stage", ["closed", "revealed", "turned open"])
def test_deleted_account_leaves_a_blank_row_and_the_other_ranks(moods, stage):
    gone = moods.enter("leaver", 9, 9, name="Leaver's net", paper_url="https://example.org/leaver")
    moods.enter("second", 8, 8, name="Second")
    moods.close() if stage == "closed" else moods.reveal()
    if stage == "turned open":
        moods.turn_open()
    moods.erase(gone.user)
    if stage == "closed":
        moods.reveal()
    assert moods.board("private") == moods.board("public") == [(1, "Deleted", 0.9), (2, "Second", 0.8)]
    assert not default_storage.exists(gone.file)
    assert not default_storage.exists(gone.values_file)
    visitor = moods.world.browser()
    for address in moods.protocol.get_absolute_url(), gone.get_absolute_url():
        page = visitor.get(address, {"split": "private"})
        assert (page.status_code, "leaver" in page.text.lower()) == (200, False)
    if stage == "turned open":
        assert moods.board() == [(1, "Second", 0.8)]


def test_deleted_entry_keeps_its_last_result_through_a_correction(moods):
    gone, other = moods.enter("leaver", 9, 9), moods.enter("second", 8, 8, name="Second")
    moods.reveal()
    moods.erase(gone.user)
    moods.load(table(flipped(LABELS, {10})))
    drain()
    assert moods.board() == [(1, "Deleted", 0.9), (2, "Second", 0.7)]
    rows = moods.world.board(moods.protocol)["results"]
    assert [(row["outdated"], row["rank_interval"]) for row in rows] == [(True, None), (False, [1, 2])]
    assert moods.world.browser().get("/compare/", {"a": gone.id, "b": other.id}).status_code == 410


def test_reveal_first_names_the_teams_whose_upload_the_server_failed_on(moods):
    for team in "unlucky", "persistent":
        moods.world.queue(team, moods.protocol)
        kill_worker()
    moods.enter("persistent", 5, 5)
    moods.close()
    asked = form_on(moods.browser, ORGANISE, "Reveal").post(moods.browser)
    assert ("unlucky" in asked.text, "persistent" in asked.text) == (True, False)


def test_withdrawn_pick_frees_its_place_and_a_hidden_one_does_not(moods):
    first, second, third = (moods.enter("lab", 5, private) for private in (5, 6, 7))
    for pick in first, second:
        change_own(pick, final=True)
    hide(first, moods.organiser, "Under review")
    with pytest.raises(Refused, match="at most 2"):
        change_own(third, final=True)
    change_own(second, withdrawn=True)
    change_own(third, final=True)


def test_rules_change_for_a_whole_phase_and_a_protocol_moves_to_another(world):
    organiser = world.user("organiser")
    protocol, browser = world.pairs(organiser=organiser), world.browser(organiser)
    sibling = protocol.dataset.protocols.exclude(id=protocol.id).get()
    overview = f"/organise{protocol.dataset.get_absolute_url()}"
    form_on(browser, overview + "phases/main/edit/", "Save").post(browser, closes_at="2031-01-01T00:00")
    times = {"opens_at": "2030-01-01T00:00", "closes_at": "2031-01-01T00:00"}
    form_on(browser, overview + "add-phase/", "Save").post(browser, slug="late", **times)
    late = protocol.dataset.phases.get(slug="late")
    own = f"/organise{protocol.get_absolute_url()}edit/"
    form_on(browser, own, "Save").post(browser, phase=late.id, title="Mine")
    answers = [browser.get(api(each)).json() for each in (protocol, sibling)]
    assert [(each["opens_at"], each["closes_at"], each["title"] == "Mine") for each in answers] == [
        ("2030-01-01T00:00:00Z", "2031-01-01T00:00:00Z", True),
        (None, "2031-01-01T00:00:00Z", False),
    ]
    assert fresh(protocol).phase != fresh(sibling).phase
