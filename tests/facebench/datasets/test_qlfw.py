from itertools import product

import pytest

from facebench.synthetic.datasets import write_qlfw

CODES = ["al", "j2", "jp", "wn", "gb", "co"]


@pytest.fixture
def folder(tmp_path):
    return write_qlfw(tmp_path, folds=3, pairs=20).paths[0]


def test_all_six_lists_give_both_views_and_no_default(read, tmp_path):
    (folder,) = write_qlfw(tmp_path, folds=2, pairs=3, lists=CODES).paths
    for path in list(folder.glob("pairsDevTest_*")):
        path.rename(path.with_name(path.name.replace("_", " ")))
    spec = read("qlfw", folder)
    assert [each.slug for each in spec.protocols] == [f"view{n}-{code}" for n, code in product("21", CODES)]
    assert (spec.default, spec.notes) == (None, ())


@pytest.mark.parametrize(
    ("a", "b", "slices"),
    [
        ("or_0", "or_0", ("or", "0", "or-0")),
        ("or_0", "gb_2", ("gb", "2", "gb-2")),
        ("jp_4", "or_0", ("jp", "4", "jp-4")),
        ("wn_3", "wn_1", ("wn", "3", "wn-3")),
        ("j2_1", "gb_3", ("mixed", "3", "mixed-3")),
        ("or_0", "co_4", ("co", None, "co-4")),
        ("co_4", "gb_1", ("mixed", "1", "mixed-1")),
    ],
)
def test_pair_takes_its_more_impaired_images_slices(protocols, write, a, b, slices):
    path = write("pairs_al.txt", [f"A 1_{a}.jpg 2_{b}.jpg", "A 1_or_0.jpg B 1_or_0.jpg"] * 2)
    row = protocols("qlfw", path)["view2-al"].truth.table.row(0, named=True)
    assert (row["image_a"], row["image_b"]) == (f"A/A_0001_{a}.jpg", f"A/A_0002_{b}.jpg")
    assert (row["slice_impairment"], row["slice_level"], row["slice_impairment_level"]) == slices


@pytest.mark.parametrize("code", ["al", "gb"])
def test_list_under_any_name_is_known_by_its_images(protocols, folder, code):
    path = (folder / f"pairs_{code}.txt").rename(folder / "list.txt")
    assert list(protocols("qlfw", path)) == [f"view2-{code}"]


def test_list_under_another_impairments_name_is_noted(read, folder):
    path = (folder / "pairs_gb.txt").rename(folder / "pairs_wn.txt")
    assert "view2-wn also has pairs of gb" in read("qlfw", path).notes[0]


def test_unequal_folds_are_counted_from_the_lines(read, folder, edit):
    spec = read("qlfw", edit("pairs_al.txt", lambda lines: lines[:3] + lines[5:-1]))
    assert spec.protocols[0].truth.table["fold"].to_list() == [1] * 38 + [2] * 40 + [3] * 39
    assert "uneven" in spec.notes[0]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("pairs_al.txt", lambda lines: lines[:-1]),
        ("pairs_al.txt", lambda lines: lines[:-40]),
        ("pairs_al.txt", lambda lines: lines[:3] + lines[5:-10]),
        ("pairsDevTest_gb.txt", lambda lines: lines[:-5]),
    ],
)
def test_list_that_is_cut_short_is_not_taken_for_an_uneven_one(rejection, folder, edit, name, change):
    edit(name, change)
    message = rejection("qlfw", folder)
    assert f"{name}, line" in message
    assert "cut short" in message


@pytest.mark.parametrize("image", ["2_xx_1.jpg", "2_gb_5.jpg", "2_or_1.jpg", "2"])
def test_unknown_impairment_or_level_is_rejected(rejection, folder, edit, image):
    path = edit("pairs_al.txt", lambda lines: [lines[0], f"A 1_or_0.jpg {image}", *lines[2:]])
    assert rejection("qlfw", path).startswith("pairs_al.txt, line 2: Expected a pair of QLFW")
