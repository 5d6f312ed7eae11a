"""A suite's page and files under a sort, a filter and a search."""

import csv
import io
import re

import pytest

from tests.leaderboard.suites.scene import make, reveal, rows, table

pytestmark = pytest.mark.slow
BOARD = "/suites/all/"


@pytest.fixture
def two(world):
    protocols = table(world, "a"), table(world, "b")
    make(*protocols)
    for name, skills in {"Good": (0.9, 0.6), "Weak": (0.1, 0.7)}.items():
        for protocol, skill in zip(protocols, skills, strict=True):
            world.score("lab", protocol, name=name, skill=skill)
    for name, values in {"Paper A": (0.9, 0.7), "Paper B": (0.8, 0.75)}.items():
        for protocol, value in zip(protocols, values, strict=True):
            protocol.reported.create(name=name, citation="Table I", metrics={protocol.truth.primary: value})
    return protocols


def test_sorted_column_stands_beside_the_name_and_published_rows_follow_it(world, two):
    get = world.browser().get
    page = get(BOARD, {"sort": "b/main"}).text
    assert re.search(r"Method</th>\s*<th [^>]*aria-sort", page)
    beside = re.findall(r'</th>\s*<td class="num">(?:<a [^>]*>)?([\d.]+)', page)
    own = [row["protocols"]["b/main"]["value"] for row in rows(world, sort="b/main")]
    assert beside == [f"{value:.4f}" for value in (*own, 0.75, 0.7)]
    exported = csv.DictReader(io.StringIO(get(BOARD + "board.csv", {"sort": "b/main"}).text))
    assert [row["Method"] for row in exported] == ["Weak", "Good", "Paper B", "Paper A"]


def test_search_that_matches_only_papers_does_not_say_that_nothing_does(world, two):
    page = world.browser().get(BOARD, {"q": "paper b"}).text
    assert ("Paper B" in page, "No entry matches" in page) == (True, False)


def test_exports_say_what_they_hold_and_have_the_ranks_with_their_intervals(world, two):
    get = world.browser().get
    (row,) = csv.DictReader(io.StringIO(get(BOARD + "board.csv", {"q": "weak"}).text.lstrip("\ufeff")))
    assert (row["Rank"], row["Rank interval"]) == ("2", "2")
    assert row["Selection"] == "All of them. Only names that hold “weak”."
    assert "2 (2) & Weak" in get(BOARD + "board.tex", {"sort": "b/main"}).text


def test_show_all_keeps_the_split(world):
    olga = world.user("olga", is_organiser=True)
    protocols = [table(world, slug, sealed=True, organiser=olga) for slug in "ab"]
    make(*protocols)
    for protocol in protocols:
        reveal(world, protocol)
    assert f'"{BOARD}?split=public">Show all' in world.browser().get(BOARD + "?split=public&q=none").text


def test_card_names_the_datasets_and_protocols_by_title(world):
    make(table(world, "a"), table(world, "b"))
    assert "<bdi>A</bdi>: <bdi>Main</bdi><br><bdi>B</bdi>: <bdi>Main</bdi>" in world.browser().get("/").text
