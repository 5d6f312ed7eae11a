from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from django.utils import timezone

from benchmark.accounts.models import Team
from benchmark.errors.refusals import Refused
from benchmark.models import Phase
from evaluation.models import Submission
from evaluation.organiser import reveals
from evaluation.organiser.people.rulings import hide
from evaluation.results.standings import change_own
from tests.world import api, drain, fresh, scores

pytestmark = pytest.mark.slow

HOUR = timedelta(hours=1)


@pytest.fixture
def organiser(world):
    return world.user("organiser", is_organiser=True)


@pytest.fixture
def protocol(world, organiser):
    return world.challenge(organiser=organiser)


def rule(protocol, **fields):
    Phase.objects.filter(protocols=protocol).update(**fields)


def reveal(protocol, organiser):
    rule(protocol, closes_at=timezone.now())
    reveals.reveal(protocol.phase, organiser)


def answers(protocol, *, public, private):
    """A file whose error on each split is noise of the given size."""
    truth = protocol.truth.load().table
    size = np.where(truth["split"] == "public", public, private)
    noisy = truth["label"].to_numpy() + size * np.random.default_rng(1).normal(size=len(truth))
    return pl.DataFrame({"id": truth["id"], "score": noisy.clip(1, 10)})


def pc(protocol, file, split):
    rows = protocol.truth.load().table.join(file, on="id").filter(split=split)
    return np.corrcoef(rows["label"], rows["score"])[0, 1]


def enter(world, team, protocol, *, public, private, **fields):
    return world.score(
        team, protocol, answers(protocol, public=public, private=private).write_csv().encode(), **fields
    )


def test_participant_sees_only_the_public_primary_value_to_three_decimals(world, protocol):
    submission = enter(world, "lab", protocol, public=1, private=3)
    expected = {"pc": {"value": round(pc(protocol, answers(protocol, public=1, private=3), "public"), 3)}}
    result = world.script(submission.user).get(f"/api/v1/submissions/{submission.id}/").json()["result"]
    assert result["metrics"] == expected
    assert (result["folds"], result["slices"], result["series"]) == ([], [], {})
    assert result["trials"] == protocol.truth.trials
    (row,) = world.board(protocol)["results"]
    assert (row["metrics"], row["rank_interval"], row["level_with_leader"]) == (expected, None, None)


def test_order_tells_no_more_than_the_rounded_value(world, protocol):
    enter(world, "earlier", protocol, public=1.00001, private=1)
    enter(world, "later-and-a-hair-better", protocol, public=1, private=1)
    assert [(rank, team[:5]) for rank, team, _ in world.rows(protocol)] == [(1, "earli"), (1, "later")]


def test_other_orders_slices_splits_and_comparisons_are_closed(world, protocol):
    a, b = world.score("a", protocol), world.score("b", protocol, seed=1)
    script = world.script(a.user)
    for query in ("sort=mae", "slice=camera=phone", "split=private", "split=all"):
        assert script.get(api(protocol, f"leaderboard/?{query}")).status_code in (400, 403)
    assert script.get(f"/api/v1/submissions/{a.id}/?split=private").status_code == 403
    assert script.get("/api/v1/compare/", {"a": a.id, "b": b.id}).status_code == 403


def test_board_has_one_row_per_team(world, protocol):
    world.score("lab", protocol, name="Weak", skill=0.1)
    world.score("lab", protocol, name="Strong", skill=0.9)
    assert world.rows(protocol) == [(1, "lab", "Strong")]


def test_sixth_upload_of_a_day_says_when_the_next_slot_opens(world, protocol):
    user = world.user("lab", protocol)
    first = world.queue("lab", protocol, created_at=timezone.now() - 20 * HOUR)
    statuses = [world.post(user, protocol).status_code for _ in range(4)]
    refusal = world.post(user, protocol)
    assert [*statuses, refusal.status_code] == [202] * 4 + [429]
    assert f"{first.created_at + 24 * HOUR:%Y-%m-%d %H:%M}" in refusal.json()["detail"]
    assert int(refusal["Retry-After"]) <= 4 * 3600
    assert world.post(user, protocol, ending="checks/").status_code == 202
    Submission.objects.filter(id=first.id).update(created_at=timezone.now() - 25 * HOUR)
    assert world.post(user, protocol).status_code == 202


def test_rejected_and_failed_files_spend_no_slot_but_null_and_withdrawn_ones_do(world, protocol):
    rule(protocol, total_limit=2)
    assert world.score("lab", protocol, b"id,score\nx,1").status == "rejected"
    Submission.objects.filter(id=world.score("lab", protocol).id).update(status="failed")
    # Constant on the public split alone, which only the truth can tell.
    public = protocol.truth.load().table["split"] == "public"
    file = pl.read_csv(scores(protocol)).with_columns(score=pl.when(public).then(3.0).otherwise("score"))
    null = world.score("lab", protocol, file.write_csv().encode())
    assert (null.status, null.results.get(split="public").sort_key) == ("scored", None)
    change_own(world.score("lab", protocol), withdrawn=True)
    with pytest.raises(Refused, match="used all its 2"):
        world.queue("lab", protocol)


def test_granted_slots_are_spent_once(world, protocol):
    rule(protocol, daily_limit=1)
    user = world.queue("lab", protocol).user
    Team.objects.update(extra_slots=2)
    assert [world.post(user, protocol).status_code for _ in range(3)] == [202, 202, 429]


def test_uploads_count_between_opening_and_close_however_late_they_are_scored(world, protocol, organiser):
    user = world.user("lab", protocol)
    rule(protocol, opens_at=timezone.now() + HOUR)
    assert "opens at" in world.post(user, protocol).json()["detail"]
    rule(protocol, opens_at=None)
    world.queue("lab", protocol)
    rule(protocol, closes_at=timezone.now())
    assert world.post(user, protocol).status_code == 403
    with pytest.raises(Refused, match="still being scored"):
        reveals.reveal(protocol.phase, organiser)
    drain()
    assert world.rows(protocol) == [(1, "lab", "Method")]


def test_granted_time_keeps_one_team_open_and_holds_the_reveal_back(world, protocol, organiser):
    late, other = world.user("late", protocol), world.user("other", protocol)
    rule(protocol, closes_at=timezone.now())
    Team.objects.filter(name="late").update(closes_at=timezone.now() + HOUR)
    assert [world.post(user, protocol).status_code for user in (late, other)] == [202, 403]
    drain()
    with pytest.raises(Refused, match="Team late was granted a later close"):
        reveals.reveal(protocol.phase, organiser)


def test_close_alone_reveals_nothing(world, protocol):
    world.score("lab", protocol)
    rule(protocol, closes_at=timezone.now())
    assert world.board(protocol)["split"] == "public"


def test_reveal_ranks_final_entries_or_else_the_best_public_one(world, protocol, organiser):
    enter(world, "overfit", protocol, public=0.1, private=3, name="Best public")
    enter(world, "overfit", protocol, public=2, private=0.1, name="Lucky but not picked")
    enter(world, "picker", protocol, public=0.5, private=4, name="Not picked")
    for name, private in (("Picked", 2), ("Picked and better", 1)):
        change_own(enter(world, "picker", protocol, public=1, private=private, name=name), final=True)
    with pytest.raises(Refused, match="at most 2"):
        change_own(Submission.objects.get(name="Not picked"), final=True)
    reveal(protocol, organiser)
    rows = world.board(protocol)["results"]
    assert [(row["name"], row["public_rank"]) for row in rows] == [
        ("Picked and better", 2),
        ("Best public", 1),
    ]
    metric_value = rows[0]["metrics"]["pc"]
    assert metric_value["value"] == pytest.approx(
        pc(protocol, answers(protocol, public=1, private=1), "private")
    )
    assert metric_value["ci"][0] < metric_value["value"] < metric_value["ci"][1]
    hide(Submission.objects.get(name="Best public"), organiser, "Against the rules")
    assert world.rows(protocol) == [(1, "picker", "Picked and better")]


@pytest.mark.parametrize("field", ["final", "private", "withdrawn"])
def test_entries_are_fixed_at_the_close(world, protocol, field):
    submission = world.score("lab", protocol)
    rule(protocol, closes_at=timezone.now())
    with pytest.raises(Refused, match="fixed"):
        change_own(submission, **{field: True})


def test_reveal_opens_large_slices_and_comparisons_but_no_curve(world, organiser):
    protocol = world.pairs(sealed=True, organiser=organiser)
    a, b = world.score("a", protocol), world.score("b", protocol, seed=1)
    protocol.dataset.phases.update(closes_at=timezone.now())
    reveals.reveal(protocol.phase, organiser)
    result = world.browser().get(f"/api/v1/submissions/{a.id}/").json()["result"]
    comparison = world.browser().get("/api/v1/compare/", {"a": a.id, "b": b.id}).json()
    sizes = [part.trials for part in a.results.get(split="private").slices.order_by("place")]
    assert min(sizes) < 50 <= max(sizes)
    for shown in (result, comparison):
        assert [part["trials"] for part in shown["slices"]] == [size for size in sizes if size >= 50]
    assert (result["series"], result["folds"]) == ({}, [])
    assert world.browser().get(a.get_absolute_url() + "plots/roc.svg").status_code == 404
    assert world.post(a.user, protocol).status_code == 403

    reveals.turn_open(fresh(protocol), organiser)
    drain()
    assert world.browser().get(a.get_absolute_url() + "plots/roc.svg").status_code == 200
    assert world.board(protocol)["split"] == "all"


def test_turning_open_keeps_the_contests_final_board_and_grades(world, protocol, organiser):
    enter(world, "overfit", protocol, public=0, private=1.1)
    sound = enter(world, "sound", protocol, public=4, private=1)
    reveal(protocol, organiser)
    final = world.board(protocol)["results"]
    reveals.turn_open(fresh(protocol), organiser)
    drain()
    assert [team for _, team, _ in world.rows(protocol)] == ["overfit", "sound"]
    assert world.board(protocol, split="private")["results"] == final
    assert final[0]["team"] == "sound"
    people = world.browser(organiser).get("/organise/datasets/demo-challenge/people.csv").content
    assert pl.read_csv(people)["main private rank"].to_list() == [2, 1]
    assert "Rank 1" in world.browser().get(sound.get_absolute_url() + "?split=private").text
    with pytest.raises(Refused, match="fixed"):
        change_own(sound, final=False)


def test_team_whose_final_entry_is_hidden_before_the_reveal_keeps_its_place(world, protocol, organiser):
    world.score("lab", protocol, name="Other")
    picked = world.score("lab", protocol, name="Picked", private=True, seed=1)
    change_own(picked, private=False, final=True)
    hide(picked, organiser, "Against the rules")
    reveal(protocol, organiser)
    assert world.rows(protocol) == [(1, "lab", "Other")]


def test_count_of_failures_does_not_tell_training_pairs_from_test_pairs(world):
    protocol = world.pairs(sealed=True).dataset.protocols.get(slug="view1-al")
    file = pl.read_csv(scores(protocol), infer_schema=False)
    file = file.with_columns(
        similarity=pl.when(pl.row_index() < 60).then(pl.lit("FAIL")).otherwise(pl.lit("0.5"))
    )
    submission = world.score("lab", protocol, file.write_csv().encode())
    assert world.browser().get(f"/api/v1/submissions/{submission.id}/").json()["result"]["failures"] == 60
