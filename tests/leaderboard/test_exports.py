import csv
import io
import re
import zipfile

import numpy as np
import polars as pl
import pytest

from facebench.datasets.spec import ImportOptions
from facebench.synthetic.datasets import DemoDataset
from tests.facebench.exports.conftest import typeset  # noqa: F401
from tests.facebench.exports.test_latex import document

CITATION, WARNING = "Doe and Roe, 2020, Table 2", "This may be a misprint."


@pytest.fixture
def entered(world):
    protocol = world.pairs()
    protocol.reported.create(name="Net", citation=CITATION, note=WARNING, metrics={"accuracy": 1.0})
    world.score("a", protocol, name="Weak net", skill=0.1)
    return protocol, world.score("b", protocol, name="Strong net", skill=0.9)


@pytest.mark.slow
def test_every_export_cites_a_published_row_and_warns_of_it(world, entered):
    protocol, submission = entered
    get = world.browser().get
    texts = [get(f"{protocol.get_absolute_url()}board.{key}").text for key in ("csv", "json", "md", "tex")]
    bundle = zipfile.ZipFile(io.BytesIO(get(submission.get_absolute_url() + "bundle.zip").content))
    for text in *texts, bundle.read("tables/headline.tex").decode():
        assert CITATION in text
        assert WARNING in text


def test_no_export_sets_a_value_in_bold_above_a_better_published_one(world, entered):
    get, board = world.browser().get, entered[0].get_absolute_url()
    (row,) = (line for line in get(board + "board.md").text.splitlines() if "Strong net" in line)
    accuracy, auc = row.split(" | ")[4:6]
    assert ("**" in accuracy, "**" in auc) == (False, True)
    assert rf"\textbf{{{accuracy.split()[0]}}}" not in get(board + "board.tex").text


def test_an_export_says_what_it_holds_and_has_the_rank_intervals(world, entered):
    get, board = world.browser().get, entered[0].get_absolute_url()
    footnote = get(board + "board.json", {"q": "strong", "sort": "auc"}).json()["footnote"]
    assert "Sorted by AUC. Only names that hold “strong”." in footnote
    rows = csv.DictReader(io.StringIO(get(board + "board.csv").text))
    assert [row["Rank interval"] for row in rows] == ["1", "2", ""]


def test_a_board_is_one_latex_table_with_an_interval_for_what_ranks(world, entered):
    text = world.browser().get(entered[0].get_absolute_url() + "board.tex").text
    assert text.count(r"\begin{table") == 1
    assert text.count(r"\minor{[") == 2
    assert "2 (2) & Weak net" in text


@pytest.mark.parametrize("format", ["csv", "json", "md", "tex"])
def test_every_format_names_its_slice_filter_and_search(world, entered, format):
    query = {"slice": "level=3", "setting": "unrestricted-labelled", "q": "stro"}
    text = world.browser().get(f"{entered[0].get_absolute_url()}board.{format}", query).text
    assert re.search("slice level.{1,3}3", text)
    assert "Only the training setting unrestricted-labelled." in text
    assert re.search("Only names that hold .{1,20}stro", text)
    assert "Weak net" not in text


def test_csv_of_a_whole_open_board_needs_no_selection(world, entered):
    assert "Selection" not in world.browser().get(entered[0].get_absolute_url() + "board.csv").text


@pytest.mark.slow
def test_latex_of_a_board_with_a_slice_of_5000_characters_is_typeset_unscaled(world, typeset):  # noqa: F811
    rows, long = np.arange(400), "W" * 5000
    sites = np.where(rows % 4 < 2, long, "south")
    table = pl.DataFrame({"id": rows, "label": rows % 2, "fold": rows // 100 + 1, "slice_site": sites})
    table.write_csv(path := world.folder / "sites.csv")
    protocol = world.load(DemoDataset("table", "sites", "Sites", (path,), ImportOptions(task="verification")))
    world.score("lab", protocol, name="MyNet")
    get, board = world.browser().get, protocol.get_absolute_url()
    code = get(board + "board.tex", {"slice": f"site={long}"}).text
    text, log = typeset(document(code, "twocolumn"))
    assert "MyNet" in text
    assert "200 trials" in " ".join(text.split())
    assert not re.search("Overfull|too large", log)
    assert min(map(int, re.findall(r"\\fontsize\{(\d+)", code))) == 7
    assert not re.search("resizebox|scalebox|tiny", code)
    assert len(get(board + "board.csv", {"slice": f"site={long}"}).text) < 2000


@pytest.mark.slow
def test_real_scut_boards_cite_their_papers_and_bold_nothing_that_a_paper_beats(world, data):
    lists = data / "scut-fbp5500/train_test_files.zip"
    protocols = world.load(DemoDataset("scut-fbp5500", "scut", "", (lists,))).dataset.protocols
    cv5, cv10 = (protocols.get(slug=slug) for slug in ("cv5", "cv10"))
    for seed in range(2):
        world.score(f"lab{seed}", cv5, skill=0.3, seed=seed)
    get = world.browser().get
    code = get(cv5.get_absolute_url() + "board.tex").text
    assert "0.8997" in code
    best = world.board(cv5)["results"][0]["metrics"]["pc"]["value"]
    assert f"& {best:.4f} &" in code
    assert best < 0.8997
    rows = list(csv.DictReader(io.StringIO(get(cv10.get_absolute_url() + "board.csv").text)))
    assert all(row["Method_citation"] for row in rows)
    assert "misprint" in rows[0]["Method_note"]
