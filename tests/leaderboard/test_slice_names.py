"""Readers see a slice's name, programs its code, and a board's plots the chosen slice."""

import csv
import io
import re
from html import unescape
from urllib.parse import urljoin

import numpy as np
import polars as pl
import pytest

import facebench
from facebench.exports.context import Context
from facebench.exports.formats import FORMATS
from facebench.exports.paper_tables import PaperTables
from facebench.plots.plot import Entry
from facebench.synthetic import datasets
from facebench.synthetic.predictions import predictions
from tests.leaderboard.test_many_slices import compared, load

CODES = re.compile(r"\b(?:[AC][FM]|j2|jp|wn|gb|co|or-0|vanilla)\b")
CASES = {
    "qlfw": (lambda world: world.pairs(), "impairment_level=wn-4", "White noise, level 4"),
    "scut": (lambda world: world.ratings(), "subset=CF", "Caucasian female"),
    "mirror": (
        lambda world: world.load(datasets.write_mirror(world.folder, subjects=4, angles=1)),
        "occlusion=vanilla",
        "No occlusion",
    ),
}


def rows(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def plots(world, protocol, **query):
    """The address of each plot's data, by its key."""
    page = world.browser().get(protocol.get_absolute_url(), query).text
    links = re.findall(r'href="(plots/([\w-]+)\.csv[^"]*)"', page)
    return {key: urljoin(protocol.get_absolute_url(), unescape(link)) for link, key in links}


@pytest.mark.parametrize(("load", "part", "name"), CASES.values(), ids=CASES)
def test_pages_and_exports_name_slices_and_addresses_and_json_keep_codes(world, load, part, name):
    protocol, browser = load(world), world.browser()
    a, b = (world.score("lab", protocol, name=f"Net {seed}", seed=seed) for seed in range(2))
    board = protocol.get_absolute_url()
    pages = [a.get_absolute_url(), compared(browser, a, b), board, f"{board}?slice={part}"]
    for address in (*pages, f"{board}board.md?slice={part}", f"{board}board.tex?slice={part}"):
        text = browser.get(address).text.partition("<h2>Submit")[0]
        # Without tags, and without the names of images.
        words = re.sub(r"<[^>]+>|\S+\.(?:jpg|JPG)", " ", re.sub(r"<bdi>\S+\.(?:jpg|JPG)</bdi>", "", text))
        assert (name in words, CODES.findall(words)) == (True, []), address
    assert f'value="{part}"' in browser.get(board).text
    result = browser.get(f"/api/v1/submissions/{a.id}/").json()["result"]
    assert part in [f"{each['by']}={each['value']}" for each in result["slices"]]
    by, _, code = part.partition("=")
    assert result["slice_names"][by][code] == name


def test_the_terminal_and_a_bundle_name_slices_and_csv_has_the_codes_too(tmp_path):
    scut = facebench.load("scut-fbp5500", datasets.write_scut(tmp_path, images=220, raters=0).paths)
    a, b = (scut.score(predictions(scut.spec.truth, skill=0.5, seed=seed)) for seed in range(2))
    assert ("Caucasian female" in repr(a), CODES.findall(repr(a))) == (True, [])
    context, entries = Context(dataset="D", protocol="P", primary="pc"), [Entry("A", a), Entry("B", b)]
    printed, data = (
        PaperTables(context, entries, [facebench.compare(a, b)], printed=each).by_name()
        for each in (True, False)
    )
    for name in ("slices-subset", "groups-subset-mae", "comparison-slices"):
        text = FORMATS["tex"].write(printed[name])
        assert ("Caucasian" in text, CODES.findall(text)) == (True, []), name
    first = next(csv.DictReader(io.StringIO(FORMATS["csv"].write(data["slices-subset"]))))
    assert (first["Subset"], first["Subset_name"]) == ("AF", "Asian female")


def test_an_organisers_own_codes_get_no_other_datasets_names(tmp_path):
    ratings = np.arange(40.0)
    columns = {"id": [f"t{n}" for n in range(40)], "label": ratings, "slice_subset": ["AF", "AM"] * 20}
    pl.DataFrame(columns).write_csv(path := tmp_path / "continents.csv")
    text = repr(facebench.load("table", path, task="regression").score(ratings + np.resize([1, 0, -1], 40)))
    assert ("AF" in text, "Asian" in text) == (True, False)


def test_the_boards_plots_follow_the_chosen_slice(world):
    protocol = world.pairs()
    for seed in range(7):
        world.score("lab", protocol, name=f"Net {seed}", seed=seed, skill=0.3)
    expected = {
        "impairment=gb": ["impairment-gb", "by-impairment"],
        "impairment_level=wn-4": ["impairment-wn", "by-impairment"],
        "impairment=co": ["contrast", "by-impairment"],
        "level=2": ["by-level"],
    }
    assert next(iter(plots(world, protocol))) == "roc"
    for part, keys in expected.items():
        found, board = plots(world, protocol, slice=part), world.board(protocol, slice=part)["results"]
        assert list(found) == [*keys, "progress"]
        drawn = dict.fromkeys(row["method"] for row in rows(world.browser().get(found[keys[0]])))
        assert list(drawn) == [row["name"] for row in board[:5]]
        best, records = 0, []
        for row in sorted(board, key=lambda row: row["name"]):
            if (value := row["metrics"]["accuracy"]["value"]) > best:
                best = value
                records.append((row["name"], value))
        progress = rows(world.browser().get(found["progress"]))
        assert [(row["method"], float(row["accuracy"])) for row in progress] == records


def test_one_of_very_many_slices_is_plotted_though_it_is_small(world):
    protocol = load(world)
    world.score("lab", protocol)
    found = plots(world, protocol, slice="sité=t69")
    assert [row["slice"] for row in rows(world.browser().get(found["by-site-2"]))] == ["t69"]
    assert world.browser().get(found["by-site-2"].replace("t69", "none")).status_code == 400
