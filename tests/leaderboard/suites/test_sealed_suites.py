import pytest

from benchmark.accounts.models import Entrant
from evaluation.organiser import reveals
from evaluation.results.standings import change_own
from evaluation.submissions.membership import move
from tests.leaderboard.suites.scene import get, make, reveal, rows, table, value
from tests.world import drain, fresh


@pytest.fixture
def two(world):
    return table(world, "a", sealed=True), table(world, "b", sealed=True)


def cells(world, **query):
    return {name: (each["value"], each["ci"]) for name, each in rows(world, **query)[0]["protocols"].items()}


def boards(world, protocols, metric="pc", **query):
    found = {str(each): world.board(each, **query)["results"][0]["metrics"][metric] for each in protocols}
    return {name: (each["value"], each.get("ci")) for name, each in found.items()}


def test_suite_shows_what_each_board_shows_at_every_stage(world, two):
    make(*two)
    for protocol in two:
        world.score("lab", protocol, name="Best", skill=0.9)
        picked = world.score("lab", protocol, name="Picked", skill=0.3)
    change_own(picked, final=True)
    public = boards(world, two)
    (row,) = rows(world)
    assert (cells(world), row["name"], row["rank_interval"]) == (public, "Best", None)
    assert row["overall"] == {
        "value": pytest.approx(sum(each for each, _ in public.values()) / 2),
        "ci": None,
    }

    reveal(world, two[0])
    assert cells(world) == public
    assert [get(world, split=split).status_code for split in ("private", "all")] == [403, 403]

    reveal(world, two[1])
    final = boards(world, two)
    assert (cells(world), cells(world, split="public")) == (final, public)
    assert (rows(world)[0]["name"], rows(world)[0]["rank_interval"]) == ("Best / Picked", [1, 1])

    for protocol in two:
        assert cells(world) == final
        reveals.turn_open(fresh(protocol), world.user("olga"))
        drain()
    assert (get(world).json()["split"], len(rows(world))) == ("all", 2)
    assert cells(world, split="private") == final


def test_another_metric_waits_for_the_reveal(world, two):
    make(*((each, {"metric": "mae"}) for each in two))
    for protocol in two:
        world.score("lab", protocol)
    assert cells(world) == boards(world, two)
    assert "stands in" in world.browser().get("/suites/all/").text
    for protocol in two:
        reveal(world, protocol)
    assert cells(world) == boards(world, two, "mae")
    assert cells(world, split="public") == boards(world, two, split="public")


def test_teams_of_two_datasets_are_one_row_where_an_account_entered_for_both(world, two):
    make(*two)
    move(two[0].dataset, world.user("bob"), Entrant.objects.get(user=world.user("ann", two[0])).team)
    world.score("ann", two[0], skill=0.2)
    best = world.score("bob", two[0], skill=0.9)
    world.score("ann", two[1])
    world.score("bob", two[1])
    world.score("eve", two[1])
    found = rows(world)
    assert [(row["rank"], row["team"]) for row in found] == [(1, "ann"), (None, "bob"), (None, "eve")]
    assert found[0]["protocols"]["a/main"]["value"] == round(value(best, "pc", "public"), 3)
