import pytest


@pytest.fixture
def folder(write, tmp_path):
    """Twenty synthetic people, with two frontal images and a profile each."""
    frontal = [f"../Data/Images/{person:03d}/frontal/0{n}.jpg" for person in range(1, 21) for n in (1, 2)]
    profile = [f"../Data/Images/{person:03d}/profile/01.jpg" for person in range(1, 21)]
    for pose, paths in {"F": frontal, "P": profile}.items():
        write(f"Protocol/Pair_list_{pose}.txt", [f"{n} {path}" for n, path in enumerate(paths, 1)])
    for fold in range(1, 11):
        a, b = 2 * fold - 1, 2 * fold
        for name, seconds in {"FF": (2 * a, 2 * b), "FP": (a, b)}.items():
            for kind, order in {"same": seconds, "diff": seconds[::-1]}.items():
                lines = [f"{2 * a - 1},{order[0]}", f"{2 * b - 1},{order[1]}"]
                write(f"Protocol/Split/{name}/{fold:02d}/{kind}.txt", lines)
    return tmp_path / "Protocol"


def test_pairs_come_fold_by_fold_and_profiles_from_their_own_list(protocols, folder):
    found = protocols("cfp", folder)
    columns = "id", "image_a", "image_b", "label", "fold"
    assert found["fp"].truth.table.select(columns).rows()[3:5] == [
        ("p0004-fp", "002/frontal/01.jpg", "001/profile/01.jpg", False, 1),
        ("p0005-fp", "003/frontal/01.jpg", "003/profile/01.jpg", True, 2),
    ]
    assert found["ff"].truth.table["image_b"][0] == "001/frontal/02.jpg"


@pytest.mark.parametrize(
    ("path", "lines", "words"),
    [
        ("Split/FP/03/diff.txt", None, "Split/FP/03/diff.txt is missing"),
        ("Pair_list_P.txt", None, "Looked for Pair_list_P.txt"),
        ("Split/FP/01/same.txt", ["1,1"], "same.txt: The list has 1 pairs, where the others have 2"),
        ("Split/FP/01/same.txt", ["1,1", "3,99"], "same.txt, line 2: Expected two numbers"),
        (
            "Split/FF/01/same.txt",
            ["1,2", "1,3"],
            "line 2: `001/frontal/01.jpg` and `002/frontal/01.jpg` show two",
        ),
    ],
)
def test_a_damaged_folder_is_rejected_with_the_place(rejection, write, folder, path, lines, words):
    (folder / path).unlink()
    if lines:
        write(f"Protocol/{path}", lines)
    assert words in rejection("cfp", folder)


def test_the_real_lists_are_known(read, data):
    dataset = read("cfp", data / "cfp/Protocol.zip")
    assert (dataset.title, dataset.default, dataset.notes) == ("CFP", "fp", ())
