import pytest
from click.testing import CliRunner

from benchmark.models import Suite
from facebench.cli.main import main
from tests.leaderboard.suites.scene import get, make, table
from tests.pages import Page, question


@pytest.fixture
def olga(world):
    return world.user("olga", is_organiser=True)


@pytest.fixture
def two(world):
    return table(world, "a"), table(world, "b")


def send(browser, address, **fields):
    form = next(each for each in Page(browser.get(address)).forms if each.button == "Save")
    return form.post(browser, **fields)


def columns(world):
    return [tuple(each.values()) for each in get(world).json()["columns"]]


def test_organiser_makes_edits_and_deletes_a_suite(world, olga, two):
    browser, (a, b) = world.browser(olga), (each.id for each in two)
    made = send(browser, "/organise/suites/new/", title="Both", slug="all", columns=["a/main", "b/main"])
    assert columns(world) == [("a/main", "A", "pc", 1), ("b/main", "B", "pc", 1)]
    assert "differ in direction or scale" in send(browser, made.url, **{f"metric-{a}": "mae"}).text
    send(
        browser,
        made.url,
        **{f"place-{a}": 3, f"heading-{b}": "Bee", f"weight-{b}": 2.5, f"metric-{b}": "kendall"},
    )
    assert columns(world) == [("b/main", "Bee", "kendall", 2.5), ("a/main", "A", "pc", 1)]
    asked = question(browser.post("/organise/suites/all/delete/"))
    assert Suite.objects.exists()
    asked.post(browser)
    assert get(world).status_code == 404


def test_stale_page_keeps_a_column_that_another_added(world, olga, two):
    make(two[0], owner=olga)
    browser, address = world.browser(olga), "/organise/suites/all/edit/"
    stale = next(each for each in Page(browser.get(address)).forms if each.button == "Save")
    send(browser, address, columns=["a/main", "b/main"])
    send(browser, address, **{f"heading-{two[1].id}": "Bee"})
    stale.post(browser, title="Renamed")
    assert ([each[1] for each in columns(world)], Suite.objects.get().title) == (["A", "Bee"], "Renamed")


def test_rights_over_a_suite(world, olga, two):
    own = table(world, "own", sealed=True, organiser=world.user("teacher"))
    make(*two)
    make(own, slug="track")

    def status(name, ending):
        return world.browser(world.user(name)).get(f"/organise/suites/{ending}").status_code

    assert [status(name, "new/") for name in ("olga", "teacher", "lab")] == [200, 200, 403]
    assert [status(name, "all/edit/") for name in ("olga", "teacher", "lab")] == [404, 404, 404]
    assert [status(name, "track/edit/") for name in ("olga", "teacher")] == [404, 200]
    assert world.browser(olga).post("/organise/suites/track/delete/").status_code == 404
    for user, protocol in [(olga, "own/main"), (world.user("teacher"), "a/main")]:
        answer = send(world.browser(user), "/organise/suites/new/", title="X", slug="x", columns=[protocol])
        assert "not one of the available choices" in answer.text
    assert own.dataset.audit_log.first().action == "Suite track: own/main; ranked by mean"


@pytest.fixture
def run(monkeypatch):
    """In the test's own database, which is migrated already."""
    monkeypatch.setattr("benchmark.config.startup.start_and_migrate", lambda: None)
    return lambda line: CliRunner().invoke(main, ["suite", *line.split()], catch_exceptions=False)


def test_command_makes_changes_lists_and_deletes(world, two, run):
    assert "/suites/all/" in run("all a/main b:kendall --weight b=2 --heading a/main=First").output
    assert columns(world) == [("a/main", "First", "pc", 1), ("b/main", "B", "kendall", 2)]
    run("all --rank-by borda --title Both")
    run("all b:mae a")
    assert columns(world) == [("b/main", "B", "mae", 2), ("a/main", "First", "pc", 1)]
    assert run("").output == "all: b/main:mae (weight 2), a/main; ranked by borda\n"
    run("all --delete")
    assert run("").output == "There are no suites.\n"


def test_command_names_each_mistake_and_saves_nothing(world, two, run):
    table(world, "sealed", sealed=True)
    mistakes = {
        "all": "no suite `all`",
        "a/main b/main": "slug comes first",
        "all a/main c/main": "no dataset `c`",
        "all a/other": "Choose from a/main",
        "all a a/main": "named twice",
        "all a sealed": "sealed/main is sealed, and a/main is open",
        "all a:auc": "cannot rank a/main",
        "all a b:mae": "differ in direction or scale",
        "all a --rank-by mean-minus-deviation": "two protocols",
        "all a b --weight a=nan": "must be from",
        "all a b --weight a=heavy": "must be a float",
        "all a --weight b=2": "not in the suite",
        "all a b --heading a=X --heading b=X": "Two columns",
        "all a --owner nobody": "no user",
        "all! a": "slug",
    }
    for line, cause in mistakes.items():
        done = run(line)
        assert (done.exit_code > 0, cause in done.output) == (True, True), (line, done.output)
    assert not Suite.objects.exists()
