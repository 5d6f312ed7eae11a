import re
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.servers import Site, wait_for

BOARD = "/datasets/demo-quality/protocols/view2-al/"


@pytest.fixture(scope="module")
def site(tmp_path_factory, chromium):
    with Site(tmp_path_factory.mktemp("demo"), "--demo") as site:
        printed = wait_for(
            lambda: re.search(r"as: (\S+)\s+Password: +(\S+).*upload: (.+?)\n", site.log.read_text(), re.S)
        )
        site.login, site.samples = printed.group(1, 2), Path(printed[3])
        yield site
    assert not site.samples.exists()


def test_demo_has_every_task_and_a_sealed_board_and_leaves_the_real_home_alone(site):
    api = site.client()
    datasets = api.get("/api/v1/datasets/").json()
    protocols = {
        f"{dataset['slug']}/{entry['slug']}": entry for dataset in datasets for entry in dataset["protocols"]
    }
    assert {"scut-fbp5500", "qlfw", "fgnet", "mirror"} <= {dataset["kind"] for dataset in datasets}
    assert len({entry["task"] for entry in protocols.values()}) == 6
    assert any(entry["sealed"] for entry in protocols.values())
    assert {
        (board["count"] + len(board["baselines"]), len(board["reported"]))
        for board in map(api.board, protocols)
    } == {(4, 0)}
    for page in ("/", "/account/login/", "/api/docs/", "/nothing/", BOARD):
        assert "data is synthetic" in api.get(page).text
    assert "Synthetic data, laid out as LFW is." in api.get("/").text
    assert not site.home.exists()


def test_upload_leads_to_report_card_board_comparison_and_exports(site, visit):
    visitor = visit().sign_in(*site.login)
    page = visitor.page
    visitor.upload("demo-quality/view2-al", site.samples / "demo-quality-view2-al.csv", "Mine & $x^2$")
    page.evaluate("() => { window.sameDocument = true }")
    visitor.sees("Rank 3")
    assert page.evaluate("() => window.sameDocument")
    visitor.inspect()
    assert "main.tex" in zipfile.ZipFile(visitor.download("Paper bundle")).namelist()
    assert visitor.download("PDF").read_bytes().startswith(b"%PDF")

    visitor.press("Compare")
    visitor.sees("Synthetic ensemble is better than Mine & $x^2$")
    visitor.inspect()

    visitor.follow("View 2, all impairments")
    for level in ("level=4", "level=2"):
        with page.expect_navigation():
            page.get_by_label("Slice").select_option(level)
    visitor.sees("trials of level: 2")
    page.go_back()
    visitor.sees("trials of level: 4")
    assert page.get_by_label("Slice").input_value() == "level=4"
    page.get_by_label("Search methods and teams").fill("mine")
    visitor.press("Show")
    visitor.follow("EER (%)")
    assert {"slice=level%3D4", "q=mine", "sort=eer"} <= set(page.url.split("?")[1].split("&"))
    visitor.sees("1 entry")
    visitor.inspect()
    assert r"Mine {\&} {\$}x" in visitor.download("LaTeX").read_text()

    visitor.follow("My submissions")
    visitor.inspect()
    visitor.follow("Edit")
    page.get_by_label("Private").check()
    visitor.press("Save")
    visitor.sees("It is private")


def test_check_and_rejection_say_what_is_wrong(site, visit, tmp_path):
    visitor = visit().sign_in(*site.login)
    sample = site.samples / "demo-beauty-cv5.csv"
    visitor.upload("demo-beauty/cv5", sample, "", "Check only")
    visitor.sees("The format is right")
    (tmp_path / "broken.csv").write_text(re.sub(r"jpg,.*", "jpg,<b>", sample.read_text(), count=1))
    visitor.upload("demo-beauty/cv5", tmp_path / "broken.csv", "Broken")
    visitor.sees(re.compile("Line 2: .*<b>"))
    visitor.inspect()


def test_board_reads_and_sorts_without_javascript(visit):
    visitor = visit(java_script_enabled=False)
    visitor.page.goto(BOARD)
    visitor.follow("AUC")
    assert "AUC" in visitor.page.locator("th[aria-sort]").inner_text()
    visitor.sees("Synthetic baseline")


def test_openapi_page_needs_nothing_from_elsewhere(visit):
    visitor = visit()
    visitor.page.goto("/api/docs/")
    visitor.sees("/leaderboard/")


def test_sample_embeddings_answer_both_protocols_of_the_sealed_contest(site, visit):
    visitor = visit().sign_in(*site.login)
    visitor.upload_embeddings("demo-embeddings", site.samples / "demo-embeddings.csv", "Mine")
    expect(visitor.page.locator(".badge.scored")).to_have_count(2)
    visitor.inspect()
