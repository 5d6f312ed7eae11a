import re

import pytest

from facebench.synthetic.datasets import write_mirror


@pytest.fixture
def listing(tmp_path):
    return write_mirror(tmp_path, subjects=3, angles=2).paths[0] / "listing.txt"


def test_three_galleries_share_the_probes_that_are_in_none(protocols, tmp_path):
    found = protocols("mirror", *write_mirror(tmp_path).paths)
    half = {"pos_0", "pos_1", "pos_2"}
    positions = {
        "collected": half | {"pos_3", "pos_4"},
        "mirrored": half | {"m_pos_3", "m_pos_4"},
        "half": half,
    }
    assert list(found) == list(positions)
    probes = found["half"].truth.table
    assert probes.height == 11 * (525 - 35)
    assert not probes["id"].str.contains("m_pos").any()
    for slug, protocol in found.items():
        gallery = protocol.truth.brief.gallery
        assert protocol.truth.table.equals(probes)
        assert protocol.materials["gallery.csv"].rows() == list(gallery)
        assert {tuple(image.split("/")[1:3]) for image, _ in gallery} == {
            ("vanilla", p) for p in positions[slug]
        }
        assert len(gallery) == 11 * 7 * len(positions[slug])
        assert all(int(image[-8:-4]) % 5 == 4 and image.startswith(subject) for image, subject in gallery)
        assert set(probes["id"]).isdisjoint(image for image, _ in gallery)


@pytest.mark.parametrize("numbers", [[8, 9, 10, 11, 12], [9998, 9999, 1, 2, 3]])
def test_lighting_is_a_files_place_in_its_folder_even_where_the_counter_restarts(
    protocols, listing, edit, numbers
):
    folder = "Synthetic_0002/hat/pos_3/angle_2"
    names = [f"{folder}/IMG_{number:04d}.JPG" for number in numbers]
    edit(listing.name, lambda lines: [line for line in lines if folder not in line] + names[::-1])
    rows = {row["id"]: row for row in protocols("mirror", listing)["half"].truth.table.to_dicts()}
    assert [rows[name]["slice_lighting"] for name in names] == ["warm", "cold", "low", "medium", "high"]
    row = rows[names[0]]
    assert (row["slice_occlusion"], row["slice_position"], row["slice_angle"]) == ("hat", "3", "2")


def test_downloads_as_folders_and_as_the_output_of_find_give_the_same_truth(
    digests, listing, write, tmp_path
):
    for path in listing.read_text().split():
        write(f"downloads/part {path[13]}/{path}", [])
    write("downloads/part 1/Synthetic_0001/hat/Thumbs.db", [])
    write("downloads/part 1/Synthetic_0001/hat/pos_0/angle_1/._IMG_0001.JPG", [])
    downloads = tmp_path / "downloads"
    printed = write("find.txt", [f"./{path.relative_to(downloads)}" for path in downloads.rglob("*")])
    assert digests("mirror", *downloads.iterdir()) == digests("mirror", printed) == digests("mirror", listing)


def test_subjects_are_in_the_order_of_their_numbers(protocols, listing, edit):
    listing.write_text(listing.read_text().replace("Synthetic_0001", "10").replace("Synthetic_000", ""))
    assert protocols("mirror", listing)["half"].truth.brief.classes == ("2", "3", "10")


def test_tree_with_no_mirrored_positions_has_two_galleries(protocols, listing, edit):
    edit(listing.name, lambda lines: [line for line in lines if "m_pos" not in line])
    assert list(protocols("mirror", listing)) == ["collected", "half"]


@pytest.mark.parametrize(
    ("lost", "words"),
    [
        ("0002/vanilla/.*IMG_0007", "`Synthetic_0002/vanilla/pos_0/angle_2` has 4 images"),
        ("0003/glasses/m_pos_4", "`Synthetic_0003/glasses/m_pos_4/angle_1` has 0 images"),
        ("000[23]/", "two subjects or more"),
    ],
)
def test_incomplete_folder_is_named(rejection, listing, edit, lost, words):
    edit(listing.name, lambda lines: [line for line in lines if not re.search(lost, line)])
    assert words in rejection("mirror", listing)
