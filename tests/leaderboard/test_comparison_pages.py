"""From a board's ticks to a comparison, its swap and its files."""

import csv
import io
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from django.utils import timezone

from benchmark.models import Phase
from evaluation.organiser import reveals
from evaluation.results.standings import change_own
from tests.pages import Page


@pytest.fixture
def pair(world):
    protocol = world.pairs()
    return world.score("a", protocol, name="=Weak", skill=0.1), world.score(
        "b", protocol, name="Strong", skill=0.9
    )


def tick(browser, protocol, *rows, **query):
    address = protocol.get_absolute_url() + "compare/"
    return browser.get(address, {"row": [row.id for row in rows], **query}, follow=True)


def link(page, ending):
    return next(each for each in Page(page).links if urlsplit(each).path.endswith(ending) and "#" not in each)


def test_ticked_rows_are_compared_in_their_order_and_can_be_swapped(world, pair):
    (weak, strong), browser = pair, world.browser()
    board = browser.get(weak.protocol.get_absolute_url()).text
    assert re.findall('name="row" value="([^"]+)"', board) == [str(strong.id), str(weak.id)]
    page = tick(browser, weak.protocol, weak, strong, slice="level=3", q="w")
    assert page.redirect_chain == [(f"/compare/?a={weak.id}&b={strong.id}&by=level", 302)]
    swapped = browser.get(link(page, "/compare/"))
    assert swapped.request["QUERY_STRING"] == f"a={strong.id}&b={weak.id}&by=level"
    gaps = [re.search(r'</th><td class="num">([-+][\d.]+)', each.text)[1] for each in (page, swapped)]
    assert float(gaps[0]) == -float(gaps[1]) < 0


def test_slip_in_ticking_is_told_on_the_same_board(world, pair):
    weak = pair[0]
    protocol, hidden = weak.protocol, world.score("c", weak.protocol)
    change_own(hidden, private=True)
    slips = {
        (): "You ticked 0",
        (weak,): "You ticked 1",
        (*pair, hidden): "You ticked 3",
        (weak, hidden): "is gone",
    }
    for rows, words in slips.items():
        page = tick(world.browser(), protocol, *rows, sort="eer")
        assert page.redirect_chain == [(protocol.get_absolute_url() + "?sort=eer", 302)]
        assert words in page.text


def test_exports_hold_the_comparisons_values_and_name_both_methods(world, pair):
    (weak, strong), browser = pair, world.browser()
    page = tick(browser, weak.protocol, weak, strong)
    expected = browser.get("/api/v1/compare/", {"a": weak.id, "b": strong.id}).json()
    metrics, slices = (
        list(csv.DictReader(io.StringIO(browser.get(link(page, f"{table}.csv")).text)))
        for table in ("metrics", "slices")
    )
    accuracy = expected["metrics"]["accuracy"]
    row = next(row for row in metrics if row["Metric"] == "accuracy")
    assert [float(row[key]) for key in ("A minus B", "A minus B_ci_low", "p")] == [
        accuracy["difference"],
        accuracy["ci"][0],
        accuracy["p"],
    ]
    assert [float(row["A minus B"]) for row in slices if row["Metric"] == "accuracy"] == [
        part["metrics"]["accuracy"]["difference"] for part in expected["slices"]
    ]
    for name in (
        f"{table}.{format}" for table in ("metrics", "slices") for format in ("csv", "json", "md", "tex")
    ):
        assert re.search(r"A is .*Weak \(a\), B is Strong \(b\)", browser.get(link(page, name)).text), name
    assert browser.get(link(page, "metrics.csv").replace(".csv", ".exe")).status_code == 404


def test_sealed_board_offers_ticks_after_the_reveal_and_every_link_keeps_the_split(world):
    olga = world.user("olga")
    protocol = world.challenge(organiser=olga)
    rows = [world.score(team, protocol, seed=seed) for seed, team in enumerate("ab")]
    browser, board = world.browser(), protocol.get_absolute_url()
    assert "ticked" not in browser.get(board).text
    assert "opens with the reveal" in tick(browser, protocol, *rows).text
    assert browser.get("/compare/metrics.csv", {"a": rows[0].id, "b": rows[1].id}).status_code == 403
    Phase.objects.update(closes_at=timezone.now())
    reveals.reveal(protocol.phase, olga)
    assert "ticked" not in browser.get(board, {"split": "public"}).text
    assert (
        'name="split" value="private"' in browser.get(board, {"split": "private"}).text.split("ticked row")[1]
    )
    links = Page(tick(browser, protocol, *rows, split="private")).links
    of_results = [each for each in links if re.match("/compare/|/submissions/.|.*/protocols/", each)]
    assert len(of_results) > 10
    assert all(parse_qs(urlsplit(each).query)["split"] == ["private"] for each in of_results)
