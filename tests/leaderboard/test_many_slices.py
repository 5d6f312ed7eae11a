"""A page reads and shows only some of a result's slices, and all of them can be reached."""

import csv
import io
import re
from html import unescape
from urllib.parse import urljoin

import numpy as np
import polars as pl
import pytest
from django.utils import timezone

from benchmark.models import Phase
from evaluation.organiser import reveals
from evaluation.results import slices as reading
from facebench.datasets.spec import ImportOptions
from facebench.plots.plot import Entry
from facebench.plots.registry import plots_for
from facebench.plots.render import render
from facebench.scoring.result import Result
from facebench.synthetic.datasets import DemoDataset
from tests.pages import Page
from tests.world import drain

SITES = 70


def load(world, **options):
    """`site` and `sité` have the same slug. The last site is the largest, and the only large one."""
    rows = np.arange(1200)
    site = np.minimum(rows // 12, SITES - 1)
    columns = {
        "id": rows,
        "label": np.random.default_rng(0).choice(["x", "y"], len(rows)),
        "slice_site": [f"s{number}" for number in site],
        "slice_sité": [f"t{number}" for number in rows % SITES],
        "slice_camera": np.where(rows % 2, "a=<b>", "phone"),
    }
    pl.DataFrame(columns).write_csv(path := world.folder / "sites.csv")
    demo = DemoDataset("table", "sites", "Sites", (path,), ImportOptions(task="classification"))
    return world.load(demo, **options)


@pytest.fixture
def pair(world):
    protocol = load(world)
    return [world.score(team, protocol, name=team, seed=seed) for seed, team in enumerate(["a", "b"])]


def compared(browser, a, b):
    address = f"/compare/?a={a.id}&b={b.id}"
    browser.get(address)
    drain()
    return address


def result_of(world, submission):
    return Result.from_json(world.browser().get(f"/api/v1/submissions/{submission.id}/").json()["result"])


def walk(browser, address):
    """The text of each page, by the link to the next."""
    while address:
        text = browser.get(address.partition("#")[0]).text
        yield text
        following = re.search(r'rel="next" href="([^"]+)"', text)
        address = following and urljoin(address, unescape(following[1]))


def test_every_slice_is_on_exactly_one_page_of_the_card_and_of_the_comparison(world, pair):
    browser, expected = world.browser(), [f"s{number}" for number in range(SITES)]
    for address in (pair[0].get_absolute_url(), compared(browser, *pair)):
        first = browser.get(address)
        assert "a=&lt;b&gt;" in first.text
        link = next(link for link in Page(first).links if link.endswith("by=site#slices"))
        tables = [text.split('id="slices"')[1].split("</table>")[0] for text in walk(browser, link)]
        assert len(tables) == 3
        assert re.findall(r"<bdi>(?:site: )?(s\d+)</bdi>", "".join(tables)) == expected
    assert browser.get(pair[0].get_absolute_url(), {"by": "none"}).status_code == 400
    assert len(result_of(world, pair[0]).slices) == 2 * SITES + 2


def test_many_folds_are_paged(world):
    rows = np.arange(240)
    pl.DataFrame({"id": rows, "label": rows % 2, "fold": 1 + rows // 4}).write_csv(
        path := world.folder / "a.csv"
    )
    protocol = world.load(DemoDataset("table", "a", "A", (path,), ImportOptions(task="verification")))
    card = world.score("lab", protocol).get_absolute_url()
    first = world.browser().get(card)
    assert card + "?folds=2#folds" in Page(first).links
    tables = [
        page.text.split('id="folds"')[1].split("</table>")[0]
        for page in (first, world.browser().get(card + "?folds=2"))
    ]
    assert [table.count('scope="row"') for table in tables] == [50, 10]


def test_no_page_or_plot_reads_a_whole_way_of_slicing(world, pair, monkeypatch):
    counts, read = [], reading.Slices._read
    monkeypatch.setattr(
        reading.Slices, "_read", staticmethod(lambda rows: counts.append(len(found := read(rows))) or found)
    )
    browser, card, board = world.browser(), pair[0].get_absolute_url(), pair[0].protocol.get_absolute_url()
    for address in (card + "?by=site", card + "plots/by-site.csv", compared(browser, *pair), board):
        assert browser.get(address).status_code == 200
    assert 0 < max(counts) <= 25


def test_plot_of_some_slices_is_the_plot_of_them_all(world, pair):
    whole, card = result_of(world, pair[0]), pair[0].get_absolute_url()
    plots = plots_for(whole, "accuracy")
    assert {"by-site", "by-site-2", "by-camera"} <= {plot.key for plot in plots}
    for plot in plots:
        served = world.browser().get(f"{card}plots/{plot.key}.csv").content
        expected = render(plot, [Entry("a", whole)], format="csv")
        assert list(csv.DictReader(io.StringIO(served.decode()))) == list(
            csv.DictReader(io.StringIO(expected.decode()))
        )
    text = world.browser().get(card, {"by": "sité"}).text
    assert "plots/by-site-2.svg" in text
    assert f"Of {SITES} slices, the 16 largest" in text


def test_boards_menu_lists_a_long_way_of_slicing_once_it_is_chosen(world, pair):
    def offered(**query):
        text = world.browser().get(pair[0].protocol.get_absolute_url(), query).text
        menu = text.split('name="slice"')[1].split("</select>")[0]
        return {unescape(value) for value in re.findall(r'value="([^"]+)"', menu)}

    assert offered() == {"site=s0", "sité=t0", "camera=a=<b>", "camera=phone"}
    assert offered(slice="site=s0") == offered() | {f"site=s{number}" for number in range(SITES)}
    assert len(world.rows(pair[0].protocol, slice="camera=a=<b>")) == 2


def test_small_slices_stay_withheld_after_the_reveal(world):
    olga = world.user("olga", is_organiser=True)
    submission = world.score("lab", load(world, sealed=True, organiser=olga))
    Phase.objects.update(closes_at=timezone.now())
    reveals.reveal(submission.protocol.phase, olga)
    browser, card = world.browser(), submission.get_absolute_url()
    board = submission.protocol.get_absolute_url()
    for address in (card, card + "plots/by-site.csv", board, board + "?slice=site=s69"):
        assert set(re.findall(r"\b[st]\d+\b", browser.get(address).text)) == {"s69"}, address
    for address in (card + "?by=sité", board + "?slice=site=s3"):
        refused = browser.get(address)
        assert (refused.status_code, "t0" in refused.text) == (400, False)
