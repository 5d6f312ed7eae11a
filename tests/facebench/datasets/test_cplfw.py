import pytest

MATCHED = [f"A_{n}_{image}.jpg 1" for n in range(20) for image in (1, 2)]
MISMATCHED = [f"{name}_{n}_1.jpg 0" for n in range(20) for name in "AB"]
LINES = ["name same_person", *MATCHED, *MISMATCHED]


def test_fold_k_is_the_kth_block_of_each_kind(read, write):
    dataset = read("cplfw", write("pairs_CPLFW.txt", LINES))
    table = dataset.protocols[0].truth.table
    assert table["fold"].to_list() == [1 + n // 2 for n in range(20)] * 2
    assert table.select("image_a", "subject_b", "label").row(20) == ("A_0_1.jpg", "B_0", False)
    assert "not the official CPLFW" in dataset.protocols[0].title


@pytest.mark.parametrize("lines", [LINES[:-2], LINES[:41], [*MATCHED[2:], *MISMATCHED[2:]]])
def test_a_list_that_is_cut_short_is_rejected(rejection, write, lines):
    assert "cut short" in rejection("cplfw", write("pairs_CPLFW.txt", lines))


def test_the_real_list_is_known_and_calfw_is_not_taken_for_it(read, data):
    dataset = read("cplfw", data / "cplfw")
    assert (dataset.title, dataset.notes) == ("CPLFW", ())
    assert read("cplfw", data / "calfw/pairs_CALFW.txt").title != "CPLFW"
