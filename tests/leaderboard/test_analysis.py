from dataclasses import replace

import polars as pl
import pytest

from benchmark.models import Dataset
from facebench.synthetic.datasets import write_scut

PAGE = "/datasets/demo-beauty/"
SECTIONS = ("Ratings by subset", "Outliers and deviations", "Agreement of raters", "Asian female shapes")
FILES = ("plots/ratings.csv", "plots/deviations.svg", "plots/shapes-af.png", "outliers.csv", "gaussians.json")


@pytest.fixture
def demo(world):
    return write_scut(world.folder, images=220, raters=4)


def sections(world):
    return [title for title in SECTIONS if title in world.browser().get(PAGE).text]


def test_page_shows_what_the_imported_files_allow_and_keeps_it(world, demo):
    lists = replace(demo, paths=(demo.paths[0] / "train_test_files",))
    world.load(lists)
    assert sections(world) == ["Ratings by subset"]
    for files in (demo, lists):
        world.load(files)
        assert sections(world) == list(SECTIONS)


def test_each_chart_is_drawn_and_gives_its_data(world, demo):
    world.load(demo)
    browser = world.browser()
    assert [browser.get(PAGE + name).status_code for name in FILES] == [200] * len(FILES)
    assert b"<svg" in browser.get(PAGE + "plots/ratings.svg?theme=dark").content
    ratings = pl.read_csv(browser.get(PAGE + "plots/ratings.csv").content)
    assert ratings["images"].sum() == 220
    assert (ratings["lower_gaussian"] + ratings["upper_gaussian"]).sum() == pytest.approx(220, rel=0.02)
    shapes = pl.read_csv(browser.get(PAGE + "plots/shapes-cm.csv").content)
    assert shapes["component"].unique_counts().to_list() == [86] * 6
    assert browser.get(PAGE + "plots/roc.svg").status_code == 404


@pytest.mark.parametrize("hidden", ["sealed", "draft"])
@pytest.mark.slow
def test_sealed_or_draft_dataset_gives_no_analysis(world, hidden):
    world.load(write_scut(world.folder, images=1650, raters=2), sealed=hidden == "sealed")
    if hidden == "draft":
        Dataset.objects.update(visibility="draft")
    assert sections(world) == []
    assert {world.browser().get(PAGE + name).status_code for name in FILES} == {404}
