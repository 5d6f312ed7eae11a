"""The results that papers report, on the organiser's pages and through REST."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.leaderboard.suites.scene import table
from tests.pages import form_on, question
from tests.world import api

PAPER = {"name": "Published", "citation": "Table 1"}


def curve(points=b"0 0\n0.5 0.01\n0.9 0.1\n1 1\n"):
    return SimpleUploadedFile("roc.txt", points)


@pytest.fixture
def olga(world):
    return world.user("olga", is_organiser=True)


@pytest.fixture
def pairs(world, olga):
    return table(world, "pairs", "verification", organiser=olga)


def add(world, protocol, **fields):
    address = f"/organise{protocol.get_absolute_url()}reported/"
    return world.browser(world.user("olga")).post(address, PAPER | fields)


def shown(world, protocol):
    rows = world.board(protocol)["reported"]
    return [(row["name"], {key: each["value"] for key, each in row["metrics"].items()}) for row in rows]


@pytest.mark.parametrize(
    ("task", "key", "value", "cause"),
    [
        ("verification", "auc", 99.5, "from 0 to 1. For 99.5%, write 0.995."),
        ("verification", "accuracy", 90, "a fraction from 0 to 1"),
        ("regression", "pc", -1.2, "from -1 to 1"),
        ("regression", "mae", -0.1, "0 or more"),
    ],
)
def test_a_value_that_its_metric_cannot_take_is_refused(world, olga, task, key, value, cause):
    protocol = table(world, "own", task, organiser=olga)
    by_rest = world.script(olga).post(api(protocol, "reported/"), PAPER | {f"metrics.{key}": value})
    for answer in add(world, protocol, **{key: value}), by_rest:
        assert (answer.status_code, cause in answer.text) == (400, True)
    assert shown(world, protocol) == []


def test_it_is_edited_and_a_stale_page_keeps_anothers_change(world, olga, pairs):
    add(world, pairs, auc=0.9, accuracy=0.8, eer=0.2, curve=curve())
    browser, address = (
        world.browser(olga),
        f"/organise/datasets/pairs/reported/{pairs.reported.get().id}/edit/",
    )
    assert address in browser.get("/organise/datasets/pairs/").text
    stale = form_on(browser, address, "Save")
    form_on(browser, address, "Save").post(browser, auc=0.995, eer="")
    stale.post(browser, name="Renamed")
    assert shown(world, pairs) == [("Renamed", {"accuracy": 0.8, "auc": 0.995})]
    assert pairs.reported.get().roc
    form_on(browser, address, "Save").post(browser, no_curve="on")
    assert pairs.reported.get().roc is None
    assert "at least one value" in form_on(browser, address, "Save").post(browser, auc="", accuracy="").text


def test_it_is_removed_only_after_a_question(world, olga, pairs):
    add(world, pairs, auc=0.9)
    browser = world.browser(olga)
    asked = question(form_on(browser, "/organise/datasets/pairs/", "Remove").post(browser))
    assert len(shown(world, pairs)) == 1
    asked.post(browser)
    assert shown(world, pairs) == []


def test_its_roc_is_drawn_on_an_empty_board(world, pairs):
    add(world, pairs, curve=curve())
    add(world, pairs, curve=curve(b"far,tar\n0.01,0.7\n1,1\n"), citation="Table 2")
    board, visitor = pairs.get_absolute_url(), world.browser()
    assert "plots/roc.svg" in visitor.get(board).text
    points = visitor.get(f"{board}plots/roc.csv").text
    assert ("(reported),0.01,0.5" in points, "(reported),0.01,0.7" in points) == (True, True)
    assert "Published [2] (reported)" in visitor.get(f"{board}plots/roc.svg").text


def test_rest_adds_lists_changes_and_removes(world, olga, pairs):
    script = world.script(olga)
    made = script.post(api(pairs, "reported/"), PAPER | {"metrics.auc": 0.9, "curve": curve()})
    assert (made.status_code, made.json()["roc"]["far"]) == (201, [0, 0.01, 0.1, 1])
    assert script.get(api(pairs, "reported/")).json()["results"] == [made.json()]
    address = f"/api/v1/datasets/pairs/reported/{made.json()['id']}/"

    def change(**fields):
        return script.patch(address, fields, "application/json")

    assert change(metrics={"auc": None, "eer": 0.1}, curve=None).json()["roc"] is None
    assert shown(world, pairs) == [("Published", {"eer": 0.1})]
    assert "Changed the reported result Published" in pairs.dataset.audit_log.first().action
    wrong = [
        {"metrics": {"pc": 0.5}},
        {"metrics": {"eer": None}},
        {"metrics": {"eer": "nan"}},
        {"url": "javascript:x"},
    ]
    assert {change(**each).status_code for each in wrong} == {400}
    for user in world.user("lab", pairs), world.user("other", is_organiser=True):
        other = world.script(user)
        assert {other.delete(address).status_code, other.get(api(pairs, "reported/")).status_code} == {404}
    assert (script.delete(address).status_code, shown(world, pairs)) == (204, [])
