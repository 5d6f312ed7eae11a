from collections import Counter
from itertools import combinations

import pytest

from facebench.synthetic.datasets import write_fgnet


@pytest.fixture
def listing(tmp_path):
    return write_fgnet(tmp_path, subjects=24).paths[0] / "image_names.txt"


def gap(a, b):
    return abs(int(a[4:6]) - int(b[4:6]))


def test_no_subject_is_in_two_folds_and_the_gap_gives_nothing_away(protocols, listing):
    table = protocols("fgnet", listing)["verification"].truth.table
    rows = table.select("image_a", "image_b", "label", "fold").rows()
    assert all(label == (a[:3] == b[:3]) for a, b, label, _ in rows)
    assert len({(image[:3], fold) for *images, _, fold in rows for image in images}) == 24
    genuine, impostor = (Counter((f, gap(a, b)) for a, b, label, f in rows if label == k) for k in (1, 0))
    assert genuine == impostor
    assert len({frozenset(row[:2]) for row in rows}) == len(rows) > 1000


def test_gaps_fall_into_the_slides_ranges(protocols, listing):
    both = protocols("fgnet", listing)
    ranges = ["0", *["1-2"] * 2, *["3-4"] * 2, *["5-7"] * 3, *["8-9"] * 2, *["10+"] * 20]
    table = both["verification"].truth.table
    assert all(
        ranges[gap(a, b)] == name for a, b, name in table["image_a", "image_b", "slice_age_gap"].rows()
    )
    assert table["slice_age_gap"].dtype.categories.to_list() == list(dict.fromkeys(ranges))

    pairs = [(a, b) for a, b in combinations(listing.read_text().split(), 2) if a[:3] == b[:3]]
    expected = {(a, b, ranges[gap(a, b)]) for a, b in pairs if 1 <= gap(a, b) <= 9}
    second_stage = both["age-gap"].truth
    assert set(second_stage.table["image_a", "image_b", "label"].rows()) == expected
    assert second_stage.slice_names == []


def test_folder_of_images_and_listings_in_any_order_give_the_same_truth(digests, listing, write, tmp_path):
    names = listing.read_text().split()
    for name in names:
        write(f"FGNET/images/{name}", [])
    write("FGNET/points/001a02.pts", [])
    write("FGNET/readme.txt", ["About the images"])
    windows = write("dir.txt", [rf"C:\My Data\FGNET\{name}" for name in reversed(names)])
    assert digests("fgnet", tmp_path / "FGNET") == digests("fgnet", windows) == digests("fgnet", listing)


@pytest.mark.parametrize("line", ["portrait.jpg", "024A1"])
def test_line_that_names_no_subject_and_age_is_rejected(rejection, listing, edit, line):
    edit(listing.name, lambda lines: [*lines, line])
    assert rejection("fgnet", listing).startswith(
        "image_names.txt, line 193: Expected a path like 001A02.JPG"
    )


def test_too_few_subjects_are_rejected(rejection, write):
    assert "too few pairs" in rejection(
        "fgnet", write("names.txt", ["001A02.JPG", "001A03.JPG", "002A02.JPG"])
    )
