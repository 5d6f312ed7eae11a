"""The organiser's table of every submission, as a page and through REST."""

import re

import pytest

from evaluation.organiser.people.rulings import hide, rule_on_team
from tests.leaderboard.suites.scene import reveal, table, value
from tests.world import api


@pytest.fixture
def olga(world):
    return world.user("olga", is_organiser=True)


@pytest.fixture
def contest(world, olga):
    return table(world, "contest", sealed=True, organiser=olga)


@pytest.fixture
def sent(world, contest):
    skills = {"middle": ("b", 0.6), "best": ("C", 0.9), "worst": ("a", 0.2), "second": ("C", 0.8)}
    made = {
        name: world.score(team, contest, name=name, skill=skill) for name, (team, skill) in skills.items()
    }
    return made | {"wrong": world.score("a", contest, b"nothing", name="wrong")}


def results(world, contest, **query):
    return world.script(world.user("olga")).get(api(contest, "results/"), query).json()["results"]


def test_each_split_has_its_value_and_the_rank_that_its_board_gives(world, contest, sent):
    rows = {row["name"]: row["splits"] for row in results(world, contest)}
    for split in "public", "private":
        assert rows["second"][split]["value"] == value(sent["second"], "pc", split)
        assert rows["wrong"][split] == {"value": None, "rank": None}
    reveal(world, contest)
    for split in "public", "private":
        ranks = {name: row[split]["rank"] for name, row in rows.items() if row[split]["rank"]}
        assert ranks == {name: rank for rank, _, name in world.rows(contest, split=split)}
        assert ranks == {"best": 1, "middle": 2, "worst": 3}


def test_page_and_rest_sort_alike(world, olga, contest, sent):
    orders = {
        "": "wrong second worst best middle",
        "sort=private": "best second middle worst wrong",
        "sort=-public": "worst middle second best wrong",
        "sort=team": "worst wrong middle best second",
        "sort=name&ranked=true": "best middle worst",
    }
    for query, order in orders.items():
        answer = world.script(olga).get(api(contest, f"results/?{query}")).json()
        page = world.browser(olga).get(f"/organise{contest.get_absolute_url()}results/?{query}").text
        shown = re.findall(r'<th scope="row".*?<bdi>(\w+)', page)
        assert [row["name"] for row in answer["results"]] == shown == order.split(), query
    assert world.script(olga).get(api(contest, "results/?sort=all")).status_code == 400


def test_a_ruling_shows_in_place_of_scored_and_takes_the_rank(world, olga, contest, sent):
    rule_on_team(sent["best"].team, olga, ban_reason="Two accounts")
    hide(sent["worst"], olga, "Copied")
    rows = results(world, contest, sort="private")
    assert [row["state"] for row in rows] == ["banned", "banned", "scored", "hidden", "rejected"]
    assert [row["splits"]["private"]["rank"] for row in rows] == [None, None, 1, None, None]
    page = world.browser(olga).get(f"/organise{contest.get_absolute_url()}results/?sort=private").text
    best = page.split('<th scope="row"')[1]
    assert ("team banned" in best, "scored" in best, page.count(">rank 1<")) == (True, False, 2)


def test_nobody_else_gets_them(world, contest, sent):
    stranger = world.user("other", is_organiser=True)
    table(world, "elsewhere", organiser=stranger)
    clients = world.browser(), world.script(sent["best"].user), world.script(stranger)
    assert [each.get(api(contest, "results/")).status_code for each in clients] == [401, 404, 404]
