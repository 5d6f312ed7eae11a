"""The organisers' baselines, on the boards of protocols and of suites."""

import csv
import io
from datetime import timedelta

import polars as pl
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from benchmark.models import Dataset
from evaluation.models import ContestEntry, Submission
from evaluation.organiser import actions, reveals
from tests.leaderboard.suites.scene import get, make, reveal, table, value
from tests.pages import form_on
from tests.world import drain, fresh, scores


@pytest.fixture
def olga(world):
    return world.user("olga", is_organiser=True)


@pytest.fixture
def contest(world, olga):
    return table(world, "contest", sealed=True, organiser=olga)


def send(world, protocol, name="Baseline", *, skill=0.95, content=None, **fields):
    content = content or scores(protocol, skill)
    answer = world.post(world.user("olga"), protocol, content, name=name, baseline=True, **fields)
    assert answer.status_code == 202, answer.text
    drain()
    return Submission.objects.get(id=answer.json()["id"])


def names(board):
    return [(row["rank"], row["name"]) for row in board["baselines"]]


def entries(world, *protocols):
    for protocol in protocols:
        for seed, team in enumerate("abc"):
            world.score(team, protocol, skill=0.5 + seed / 30, seed=seed)


@pytest.mark.parametrize("rank_by", ["mean", "borda"])
def test_a_baseline_shifts_no_rank_interval_or_count(world, olga, rank_by):
    first, second = world.ratings(organiser=olga).dataset.protocols.all()[:2]
    make(first, second, rank_by=rank_by)
    entries(world, first, second)

    def ranked():
        return [{**board, "baselines": []} for board in (world.board(first), get(world).json())]

    before = ranked()
    strong = [send(world, each, "Strong") for each in (first, second)]
    send(world, first, "Weak", skill=0.2)
    assert (ranked(), bool(before[0]["results"][0]["rank_interval"])) == (before, True)
    assert names(world.board(first)) == names(get(world).json()) == [(None, "Strong"), (None, "Weak")]
    whole, part = get(world).json()["baselines"]
    mean = pytest.approx(sum(value(each, "pc") for each in strong) / 2)
    assert (whole["overall"]["value"], part["lacks"]) == (mean if rank_by == "mean" else None, [str(second)])


def test_several_stand_on_a_sealed_board_and_show_no_more_than_an_entry(world, contest):
    make(contest)
    entries(world, contest)
    strong = send(world, contest, "Strong")
    send(world, contest, "Weak", skill=0.2)
    rounded = round(value(strong, "pc", "public"), 3)
    assert world.board(contest)["baselines"][0]["metrics"] == {"pc": {"value": rounded}}
    assert get(world).json()["baselines"][0]["overall"] == {"value": rounded, "ci": None}
    assert ContestEntry.objects.count() == 3
    reveal(world, contest)
    final = world.board(contest)
    assert ([row["rank"] for row in final["results"]], len(final["baselines"])) == ([1, 2, 3], 2)
    assert final["baselines"][0]["metrics"]["pc"]["value"] == value(strong, "pc", "private")
    assert not Submission.objects.filter(baseline=True, final=True).exists()
    reveals.turn_open(fresh(contest), world.user("olga"))
    drain()
    assert [len(world.board(contest, split=each)["baselines"]) for each in ("all", "private")] == [2, 2]


def test_a_phase_without_feedback_shows_no_baseline_before_the_reveal(world, contest):
    contest.dataset.phases.update(feedback="none")
    make(contest)
    sent = send(world, contest)
    assert names(world.board(contest)) == names(get(world).json()) == []
    answer = world.browser().get(f"/api/v1/submissions/{sent.id}/").json()
    assert answer["result"]["metrics"]["pc"]["value"] is None
    reveal(world, contest)
    assert names(world.board(contest)) == names(get(world).json()) == [(None, "Baseline")]


def test_the_last_of_a_name_stands_and_a_private_or_withdrawn_one_does_not(world, olga, contest):
    first, last = send(world, contest), send(world, contest, skill=0.3)
    send(world, contest, "Secret", private=True)
    assert [row["submission"] for row in world.board(contest)["baselines"]] == [str(last.id)]
    contest.dataset.organisers.add(colleague := world.user("colleague"))
    assert world.script(colleague).delete(f"/api/v1/submissions/{last.id}/").status_code == 200
    assert [row["submission"] for row in world.board(contest)["baselines"]] == [str(first.id)]
    picked = world.script(olga).patch(f"/api/v1/submissions/{first.id}/", {"final": True}, "application/json")
    assert "A baseline is no entry" in picked.text
    contest.dataset.organisers.remove(olga)
    assert world.script(olga).delete(f"/api/v1/submissions/{first.id}/").status_code == 404


def test_it_needs_no_entry_no_slot_and_no_open_phase(world, olga, contest):
    Dataset.objects.update(needs_approval=True, entry_terms="Research only.")
    contest.dataset.phases.update(opens_at=timezone.now() + timedelta(days=1), daily_limit=0, total_limit=0)
    sent = send(world, contest)
    answer = world.script(olga).get(f"/api/v1/submissions/{sent.id}/").json()
    assert (answer["baseline"], answer["rank"], "baseline" in answer["unranked"]) == (True, None, True)
    assert not contest.dataset.entrants.exists()
    assert world.post(olga, contest).status_code == 403


def test_no_page_treats_it_as_an_entry(world, olga, contest):
    send(world, contest)
    wrong, browser = send(world, contest, content=b"nothing"), world.browser(olga)
    mine = browser.get("/submissions/").text
    assert ("Baseline" in mine, "Pick as final" in mine, "Final entries" in mine) == (True, False, False)
    assert f"/organise{contest.get_absolute_url()}baseline/" in browser.get(wrong.get_absolute_url()).text
    own = world.score("lab", contest)
    reveal(world, contest)
    assert "Baseline (baseline)" in world.browser().get(own.get_absolute_url()).text


def test_only_the_datasets_organisers_send_one(world, contest):
    for user in world.user("lab", contest), world.user("other", is_organiser=True):
        assert world.post(user, contest, baseline=True).status_code == 403
        assert world.browser(user).get(f"/organise{contest.get_absolute_url()}baseline/").status_code == 404
    assert not Submission.objects.exists()


def test_a_baseline_may_give_every_trial_the_same_answer(world, contest):
    constant = pl.read_csv(scores(contest)).select("id", score=3.0).write_csv().encode()
    assert "same answer" in world.score("lab", contest, constant).problems[0]["message"]
    assert send(world, contest, "The mean", content=constant).status == "scored"
    send(world, contest, "Weak", skill=0.2)
    assert names(world.board(contest)) == [(None, "Weak"), (None, "The mean")]


def test_pages_and_exports_mark_it_and_never_make_it_bold(world, olga):
    protocol = table(world, "pairs", "verification", organiser=olga)
    make(protocol)
    entries(world, protocol)
    browser = world.browser(olga)
    form = form_on(browser, f"/organise{protocol.get_absolute_url()}baseline/", "Send the baseline")
    form.post(browser, name="Oracle", file=SimpleUploadedFile("scores.csv", scores(protocol, 0.99)))
    drain()
    for board in protocol.get_absolute_url(), "/suites/all/":
        page, table_, text = (
            world.browser().get(board + each).text for each in ("", "board.csv", "board.md")
        )
        assert page.index("baselines. Scored here") < page.index("Oracle")
        last = list(csv.DictReader(io.StringIO(table_)))[-1]
        assert [last[each] for each in ("Rank", "Method", "Team")] == ["", "Oracle", "organisers' baseline"]
        assert "**" not in next(line for line in text.splitlines() if "Oracle" in line)
        assert "**" in world.browser().get(f"{board}board.md", {"q": "Method"}).text
        assert "Oracle" not in world.browser().get(board, {"q": "Method"}).text
    (row,) = world.board(protocol, slice="group=east")["baselines"]
    assert row["metrics"] != world.board(protocol)["baselines"][0]["metrics"]


def test_plots_mark_it_and_it_sets_no_record(world, olga):
    protocol = table(world, "pairs", "verification", organiser=olga)
    send(world, protocol, "Oracle")

    def drawn(key):
        text = world.browser().get(f"{protocol.get_absolute_url()}plots/{key}.csv").text
        return {row["method"] for row in csv.DictReader(io.StringIO(text))}

    assert drawn("roc") == {"Oracle (baseline)"}
    world.score("lab", protocol)
    assert drawn("roc") == drawn("progress") == {"Method", "Oracle (baseline)"}
    assert "Oracle (baseline)" in world.browser().get(f"{protocol.get_absolute_url()}plots/progress.svg").text


def test_a_draft_with_only_baselines_can_be_deleted(world, contest, django_capture_on_commit_callbacks):
    Dataset.objects.update(visibility="draft")
    sent = send(world, contest)
    with django_capture_on_commit_callbacks(execute=True):
        actions.discard(fresh(contest).dataset)
    assert (Dataset.objects.exists(), default_storage.exists(sent.file)) == (False, False)
