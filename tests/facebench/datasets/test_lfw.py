import pytest

from facebench.synthetic.datasets import write_lfw


@pytest.fixture
def folder(tmp_path):
    return write_lfw(tmp_path, folds=3, pairs=4).paths[0]


def test_lines_become_pairs_of_images_as_named_on_disk(protocols, write):
    path = write("any name.dat", ["2\t1", "A_B\t1\t12", "A_B\t1\tC\t2", "D\t3\t4", "D\t3\tE\t1"])
    table = protocols("lfw", path)["view2"].truth.table
    assert table.select("id", "image_a", "image_b", "subject_b", "label", "fold").rows() == [
        ("p0001", "A_B/A_B_0001.jpg", "A_B/A_B_0012.jpg", "A_B", True, 1),
        ("p0002", "A_B/A_B_0001.jpg", "C/C_0002.jpg", "C", False, 1),
        ("p0003", "D/D_0003.jpg", "D/D_0004.jpg", "D", True, 2),
        ("p0004", "D/D_0003.jpg", "E/E_0001.jpg", "E", False, 2),
    ]


def test_view1_has_its_training_pairs_first(protocols, folder):
    table = protocols("lfw", folder)["view1"].truth.table
    assert table["role"].to_list() == ["train"] * 16 + ["test"] * 16
    assert table["id"][-1] == "p0032"


def test_people_lists_are_offered_as_training_material(protocols, folder):
    views = protocols("lfw", folder)
    assert views["view2"].materials["people.csv"].row(4) == ("Synthetic_0005", 4, 2)
    assert views["view1"].materials["people.csv"]["role"].to_list() == ["train"] * 8 + ["test"] * 8
    assert all(view.training_settings for view in views.values())


def test_half_of_view1_is_left_out_with_a_note(read, folder):
    (folder / "pairsDevTrain.txt").unlink()
    spec = read("lfw", folder)
    assert [protocol.slug for protocol in spec.protocols] == ["view2"]
    assert "pairsDevTest.txt was left out" in spec.notes[0]


def test_half_of_view1_under_another_name_is_not_taken_for_view2(rejection, folder):
    assert "no folds" in rejection("lfw", (folder / "pairsDevTest.txt").rename(folder / "mine.txt"))


def test_kaggles_csv_gives_the_official_lists_truth(digests, rejection, folder, write):
    rows = [[*line.split("\t"), ""][:4] for line in (folder / "pairs.txt").read_text().splitlines()[1:]]
    lines = ["name,imagenum1,imagenum2,", *map(",".join, rows)]
    assert digests("lfw", write("kaggle/pairs.csv", lines)) == digests("lfw", folder / "pairs.txt")
    resaved = [line if line.endswith(",") else f"{line}.0" for line in lines]
    assert digests("lfw", write("pandas.csv", resaved)) == digests("lfw", folder / "pairs.txt")
    assert rejection("lfw", write("kaggle/pairs.csv", lines[:-1])).startswith("pairs.csv, line 24:")


def test_count_line_marks_the_folds_where_pairs_are_shuffled_within_them(protocols, folder, edit):
    path = edit("pairs.txt", lambda lines: [lines[0], *sorted(lines[1:])])
    assert protocols("lfw", path)["view2"].truth.table["fold"].to_list() == [1] * 8 + [2] * 8 + [3] * 8


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("pairs.txt", lambda lines: lines[:17], ["line 17:", "promises 3 folds of 8 pairs"]),
        ("pairs.txt", lambda lines: lines[:-1], ["line 24:", "4 matched and 3 mismatched"]),
        ("pairs.txt", lambda lines: lines[:2] + lines[3:], ["line 8:", "3 matched and 4 mismatched"]),
        ("pairs.txt", lambda lines: ["3 5", *lines[1:]], ["line 9:", "not 5 of each"]),
        ("pairs.txt", lambda lines: ["3 0", *lines[1:]], ["line 9:", "not 0 of each"]),
        ("pairs.txt", lambda lines: lines[:1], ["no pairs"]),
        ("pairs.txt", lambda lines: [*lines[:5], "Name 1", *lines[5:]], ["line 6:", "`Name 1`"]),
        ("pairs.txt", lambda lines: [*lines[:5], "Name 1 x", *lines[5:]], ["line 6:", "`Name 1 x`"]),
        ("pairsDevTest.txt", lambda lines: lines[:-3], ["line 14:", "5 mismatched"]),
        ("pairsDevTest.txt", lambda lines: lines[:9], ["line 9:", "0 mismatched"]),
        ("people.txt", lambda lines: lines[:-1], ["line 12:", "promises 4 people, but 3"]),
        ("people.txt", lambda lines: lines[:-5], ["line 1:", "promises 3 sets, but 2"]),
        ("people.txt", lambda lines: [*lines[:-1], lines[2]], ["line 16:", "also on line 3"]),
        ("peopleDevTest.txt", lambda lines: [*lines[:-1], "Synthetic_0013 2"], ["in peopleDevTrain.txt"]),
    ],
)
def test_bad_list_is_rejected_at_its_line(rejection, folder, edit, name, change, words):
    edit(name, change)
    message = rejection("lfw", folder)
    assert message.startswith(f"demo-pairs/{name}")
    assert all(word in message for word in words), message


def test_the_official_lists_are_known_in_every_form(read, data):
    official, kaggle = read("lfw", data / "lfw"), read("lfw", data / "lfw-kaggle")
    assert (official.title, kaggle.title, kaggle.notes) == ("LFW", "LFW", ())
    assert [(each.title, each.truth.digest) for each in kaggle.protocols] == [
        (each.title, each.truth.digest) for each in official.protocols
    ]
    assert len(kaggle.protocols[1].materials["people.csv"]) == 5749


def test_another_list_is_neither_titled_nor_cited_as_lfw(read, folder):
    spec = read("lfw", folder)
    assert (spec.title, spec.citation, spec.bibtex) == ("Pairs in LFW's format", "", "")
    assert "not the official LFW" in spec.notes[-1]
    assert read("lfw", folder, title="Our pairs").title == "Our pairs"


def test_one_edited_pair_makes_only_its_own_view_unofficial(read, data, write):
    first, _, *rest = (data / "lfw/pairs.txt").read_text().splitlines()
    edited = write("pairs.txt", [first, "Some_One\t2\t2", *rest])
    spec = read("lfw", edited, *(data / "lfw").glob("pairsDev*"))
    assert [each.title for each in spec.protocols] == ["View 2 (not the official LFW)", "View 1"]
    assert "paired with itself in 1 trial of view2" in spec.notes[-1]


def test_half_of_kaggles_view1_is_not_left_out_in_silence(read, folder, write):
    half = write("matchpairsDevTest.csv", ["name,imagenum1,imagenum2", "A,1,2"])
    assert "matchpairsDevTest.csv was left out" in " ".join(read("lfw", folder / "pairs.txt", half).notes)
