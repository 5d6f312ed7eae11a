import pytest

MATCHED = [f"A_{n}_000{image}.jpg {n // 2 + 1}" for n in range(6) for image in (1, 2)]
MISMATCHED = [f"{name}_{n}_0001.jpg 0" for n in range(6) for name in "AB"]
LINES = MATCHED + MISMATCHED


def test_mismatched_pairs_follow_the_folds_in_blocks(protocols, write):
    table = protocols("calfw", write("pairs_CALFW.txt", LINES).parent)["view2"].truth.table
    assert table["fold"].to_list() == [1, 1, 2, 2, 3, 3] * 2
    assert table["label"].to_list() == [True] * 6 + [False] * 6
    assert table.select("id", "image_a", "subject_b").row(6) == ("p0007", "A_0_0001.jpg", "B_0")


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (LINES[:-1], "line 23: A pair takes two lines"),
        (LINES[:-2], "line 22: The list has 6 matched pairs in 3 folds and 5 mismatched"),
        (LINES[1:], "line 2: `A_0_0002.jpg 1` and `A_1_0001.jpg 1` are no pair"),
        ([LINES[0], "A_0_0002.jpg 2", *LINES[2:]], "line 2: `A_0_0001.jpg 1` and `A_0_0002.jpg 2`"),
        ([LINES[0], "A_0_0002.jpg", *LINES[2:]], "line 2: Expected an image and its flag"),
    ],
)
def test_bad_list_is_rejected_at_its_line(rejection, write, lines, words):
    assert rejection("calfw", write("list.txt", lines)).startswith(f"list.txt, {words}")


def test_a_copy_whose_flags_are_1_and_0_is_the_same_protocol(read, write, data):
    real = data / "calfw/pairs_CALFW.txt"
    lines = [f"{image} {int(flag != '0')}" for image, flag in map(str.split, real.read_text().splitlines())]
    copy = read("calfw", write("copy.txt", lines))
    assert (copy.title, copy.notes) == ("CALFW", ())
    assert copy.protocols[0].truth.digest == read("calfw", real).protocols[0].truth.digest
