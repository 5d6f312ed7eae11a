import csv
import io

import pytest
from django.core.cache import caches

import facebench
from benchmark.models import Dataset
from evaluation.organiser import actions
from evaluation.organiser.people.rulings import hide
from evaluation.results.standings import change_own
from tests.leaderboard.suites.scene import get, make, rows, table, value
from tests.world import scores

pytestmark = pytest.mark.slow


@pytest.fixture
def two(world):
    return table(world, "a"), table(world, "b")


def parsed(cell):
    return float(cell) if cell.startswith("0.") else cell


def enter(world, team, protocols, **fields):
    return [world.score(team, each, **fields) for each in protocols]


@pytest.mark.parametrize("rank_by", ["mean", "mean-minus-deviation", "borda"])
def test_board_is_the_table_that_the_library_gives_offline(world, two, rank_by):
    make((two[0], {"weight": 3}), two[1], rank_by=rank_by)
    loaded = {
        str(each): facebench.load("table", world.folder / f"{each.dataset.slug}.csv", task="regression")
        for each in two
    }
    suite, offline = facebench.Suite(loaded, weights={"a/main": 3}, rank_by=rank_by), {}
    for name, skill in {"Weak": 0.1, "Good": 0.8, "Close": 0.79}.items():
        files = {}
        for number, protocol in enumerate(two):
            content = scores(protocol, skill - number / 10, seed=len(name) + number + int(100 * skill))
            (file := world.folder / f"{name}{number}.csv").write_bytes(content)
            world.score("lab", protocol, content, name=name)
            files[str(protocol)] = file
        offline[name] = suite.score(files)
    ours, theirs = (
        list(csv.DictReader(io.StringIO(text.lstrip("\N{BYTE ORDER MARK}"))))
        for text in (world.browser().get("/suites/all/board.csv").text, suite.table(offline).to_csv())
    )
    assert len(ours) == 3
    for row, expected in zip(ours, theirs, strict=True):
        assert row.pop("Team") == "lab"
        assert list(map(parsed, row.values())) == pytest.approx(list(map(parsed, expected.values())))
    assert [bool(row["rank_interval"]) for row in rows(world)] == [rank_by != "borda"] * 3


def test_row_takes_the_latest_submission_that_its_board_could_rank(world, two):
    make(*two)
    best, other = enter(world, "lab", two, skill=0.9)
    assert rows(world)[0]["protocols"]["a/main"]["value"] == value(best, "pc")
    latest = world.score("lab", two[0], skill=0.2)
    world.score("lab", two[0], skill=0.5, private=True)
    hide(world.score("lab", two[0], skill=0.6), world.user("olga"), "Copied")
    (row,) = rows(world)
    assert row["overall"]["value"] == pytest.approx((value(latest, "pc") + value(other, "pc")) / 2)
    change_own(latest, withdrawn=True)
    assert rows(world)[0]["protocols"]["a/main"]["submission"] == str(best.id)


def test_incomplete_row_has_no_rank_and_says_what_it_lacks(world, two):
    make(*two)
    enter(world, "lab", two, skill=0.1)
    world.score("rival", two[0], skill=0.9)
    world.score("lab", two[1], name="Other")
    found = [(row["rank"], row["team"], row["name"], row["lacks"]) for row in rows(world)]
    assert found == [
        (1, "lab", "Method", []),
        (None, "rival", "Method", ["b/main"]),
        (None, "lab", "Other", ["a/main"]),
    ]
    assert "Lacks B" in world.browser().get("/suites/all/").text
    assert [(row["rank"], row["team"]) for row in rows(world, sort="a/main")[:2]] == [
        (None, "rival"),
        (1, "lab"),
    ]
    assert [row["team"] for row in rows(world, q="RIV")] == ["rival"]
    assert rows(world, page=2) == []
    assert [get(world, **query).status_code for query in ({"sort": "mae"}, {"slice": "group=east"})] == [
        400,
        400,
    ]


def test_kept_board_follows_every_change_as_a_fresh_one_does(world, two):
    make(*two)
    for seed, skill in enumerate([0.5, 0.55, 0.6, 0.9]):
        enter(world, f"lab{seed}", two, skill=skill, seed=seed)
    for team, skill in {"lab0": 0.95, "lab3": 0.1, "lab2": 0.57}.items():
        before = rows(world)
        change_own(world.score(team, two[0], skill=skill, name="Draft"), name="Method")
        kept = rows(world)
        caches["boards"].clear()
        assert before != kept == rows(world)


def test_equal_rows_share_a_rank_and_the_earlier_is_first(world, two):
    make(*two)
    world.score("late", two[0])
    enter(world, "early", two)
    world.score("late", two[1])
    assert [(row["rank"], row["team"]) for row in rows(world)] == [(1, "early"), (1, "late")]


def test_each_training_setting_is_a_row_that_protocols_without_one_fill(world):
    lists, plain = world.pairs(), table(world, "plain", "verification")
    make(lists, plain)
    world.score("lab", plain)
    for setting, skill in {"restricted": 0.2, "unsupervised": 0.9}.items():
        world.score("lab", lists, setting=setting, skill=skill)
    assert [(row["rank"], row["setting"]) for row in rows(world)] == [(1, "unsupervised"), (2, "restricted")]
    assert [row["rank"] for row in rows(world, setting="restricted")] == [2]


def test_column_shows_another_metric(world, two):
    make(*((each, {"metric": "mae"}) for each in two))
    good = enter(world, "good", two, skill=0.9)
    enter(world, "weak", two, skill=0.1)
    first, second = rows(world)
    assert (first["team"], first["protocols"]["b/main"]["value"]) == ("good", value(good[1], "mae"))
    assert (first["rank_interval"], second["rank_interval"]) == ([1, 1], [2, 2])


def test_suite_outlives_a_change_of_a_protocols_metric(world, two):
    make(*two)
    table(world, "b", primary="mae")
    enter(world, "lab", two)
    board = get(world).json()
    assert (board["rank_by"], board["results"][0]["rank"]) == ("borda", 1)
    assert "differ in direction or scale" in board["notes"][0]


def test_nothing_is_shown_of_a_suite_with_a_dataset_that_the_viewer_may_not_see(world, two):
    make(*two)
    enter(world, "lab", two)
    own = ["/suites/all/", "/suites/all/board.csv", "/api/v1/suites/all/leaderboard/"]
    lists = ["/", "/suites/", "/datasets/a/", "/api/v1/suites/"]

    def sees(viewer):
        browser = world.browser(viewer)
        return {browser.get(each).status_code != 404 for each in own} | {
            "All of them" in browser.get(each).text for each in lists
        }

    assert sees(None) == {True}
    Dataset.objects.filter(slug="b").update(visibility="entrants")
    assert [sees(each) for each in (None, world.user("other"), world.user("lab"))] == [
        {False},
        {False},
        {True},
    ]


def test_deleting_a_draft_does_not_bring_its_suite_to_light(world, two):
    olga = world.user("olga", is_organiser=True)
    draft = table(world, "draft", organiser=olga)
    Dataset.objects.filter(slug="draft").update(visibility="draft")
    make(*two, draft, owner=olga)
    actions.discard(draft.dataset)
    assert [world.browser().get(each).status_code for each in ("/suites/all/", "/")] == [404, 200]
    assert "is deleted" in world.browser(olga).get("/organise/suites/all/edit/").text


def test_names_stay_text_in_the_page_and_every_export(world, two):
    make((two[0], {"heading": "<i>50%"}), two[1])
    enter(world, "lab", two, name="=<b>&_")
    two[0].reported.create(name="Paper", citation="Table 7", metrics={"pc": 0.5})
    browser = world.browser()
    for address in ("/", "/suites/all/"):
        page = browser.get(address).text
        assert ("&lt;b&gt;" in page, "<b>" in page, "<i>" in page) == (True, False, False)
    assert "&lt;i&gt;" in page
    assert "Table 7" in page
    assert "'=<b>" in browser.get("/suites/all/board.csv").text
    latex = browser.get("/suites/all/board.tex").text
    assert [part for part in (r"50{\%}", r"{\&}", "Table 7") if part not in latex] == [], latex
    assert browser.get("/suites/all/board.exe").status_code == 404
