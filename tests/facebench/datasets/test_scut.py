from collections import Counter

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from facebench.synthetic.datasets import write_scut

KIND = "scut-fbp5500"


@pytest.fixture
def folder(tmp_path):
    return write_scut(tmp_path, images=60, raters=0).paths[0]


def test_protocols_come_in_order_and_say_whose_they_are(read, tmp_path):
    spec = read(KIND, *write_scut(tmp_path, images=220, raters=3).paths)
    own = ["cv10", "cv10-af", "cv10-am", "cv10-cf", "cv10-cm", "cv5-classes", "cv5-distribution"]
    assert [protocol.slug for protocol in spec.protocols] == ["cv5", "split-60-40", *own]
    assert [protocol.slug for protocol in spec.protocols if protocol.own] == own
    assert (spec.default, spec.notes) == ("cv5", ())
    assert not any(protocol.reported for protocol in spec.protocols)


def test_split_hands_out_its_training_rows_and_no_test_label(protocols, folder):
    split = protocols(KIND, folder)["split-60-40"]
    train = split.materials["train.csv"]
    assert (train.columns, train.height, split.truth.table.height) == (["id", "label"], 36, 24)
    assert set(train["id"]).isdisjoint(split.truth.table["id"])


def test_ten_folds_depend_on_the_names_alone(protocols, write):
    rows = [f"{subset}{number}.jpg 3.5" for subset in ("AF", "CM") for number in range(1, 26)]

    def folds(lines, slug):
        table = protocols(KIND, write("All_labels.txt", lines))[slug].truth.table
        return dict(table.select("id", "fold").rows())

    whole = folds(rows, "cv10")
    assert whole == folds(rows[::-1], "cv10") == folds(rows, "cv10-af") | folds(rows, "cv10-cm")
    assert set(Counter(whole.values()).values()) == {5}
    assert set(Counter(folds(rows, "cv10-af").values()).values()) == {2, 3}


def test_classes_round_half_up(protocols, write):
    ratings = [1.499999, 1.5, 2.5, 3.5, 4.5]
    paths = [write(f"test_{n}.txt", [f"AF{n}.jpg {rating}"]) for n, rating in enumerate(ratings, 1)]
    assert protocols(KIND, *paths)["cv5-classes"].truth.table["label"].to_list() == list("12345")


def test_older_names_and_decimal_commas_give_the_same_truth(digests, folder):
    clean = digests(KIND, folder)
    for path in folder.rglob("test*.txt"):
        text = path.read_text().replace("AF", "fty").replace("CM", "mtw")
        path.write_text(text.replace(".", ",").replace(",jpg ", ".jpg;"))
    assert digests(KIND, folder) == clean


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("test_3.txt", lambda rows: rows[:-2], ["test_3.txt, line 10:", "cut short"]),
        ("All_labels.txt", lambda rows: rows[:50], ["All_labels.txt, line 50:", "and 5 more"]),
        ("train.txt", lambda rows: rows[1:], ["missing from train.txt or test.txt"]),
        ("train_2.txt", lambda rows: rows[1:], ["train_2.txt"]),
        ("test_1.txt", lambda rows: [*rows, rows[2]], ["test_1.txt, line 13:", "also on line 3"]),
        ("test_2.txt", lambda rows: [rows[0].split()[0] + " 1.01"], ["line 1:", "All_labels.txt, line 13"]),
        ("test_1.txt", lambda rows: ["AF1.jpg high", *rows], ["line 1:", "`AF1.jpg high`"]),
        ("test_1.txt", lambda rows: [*rows, "AF99.jpg nan"], ["line 13:", "`AF99.jpg nan`"]),
        ("test_1.txt", lambda rows: [*rows, "AF99.jpg 7"], ["line 13:", "from 1 to 5"]),
        ("test_1.txt", lambda rows: [*rows, "face.jpg 3"], ["line 13:", "`face.jpg 3`"]),
    ],
)
def test_bad_list_is_rejected_at_its_line(rejection, folder, edit, name, change, words):
    edit(name, change)
    message = rejection(KIND, folder)
    assert all(word in message for word in words), message


def test_image_in_two_folds_is_rejected_with_both_places(rejection, folder, edit):
    first = edit("test_1.txt", list).read_text().splitlines()[4]
    edit("test_4.txt", lambda rows: [*rows, first])
    message = rejection(KIND, folder)
    assert "test_4.txt, line 13:" in message
    assert "test_1.txt, line 5" in message


def test_too_few_images_for_any_protocol_are_rejected(rejection, write):
    assert "too few images" in rejection(KIND, write("All_labels.txt", ["AF1.jpg 3"]))


def test_missing_fold_does_not_make_another_protocol_the_default(rejection, folder):
    next(folder.rglob("test_2.txt")).unlink()
    assert "`test_2.txt`" in rejection(KIND, folder)


@pytest.fixture
def rated(write, tmp_path):
    """Five images with a mean rating of 3, and a workbook of the given ratings."""

    def folder(rows):
        for fold in range(1, 6):
            write(f"test_{fold}.txt", [f"AF{fold}.jpg 3"])
        with xlsxwriter.Workbook(tmp_path / "All_Ratings.xlsx") as book:
            for name, part in {"Asian_Female": rows[:3], "ALL": rows}.items():
                sheet = pl.DataFrame(part, schema=["Rater", "Filename", "Rating"], orient="row")
                sheet.with_columns(pl.lit(1).alias("original Rating")).write_excel(book, name)
        return tmp_path

    return folder


RATINGS = [(rater, f"fty{n}.jpg", grade) for rater, grade in enumerate([2, 2, 3, 5]) for n in range(1, 6)]


def test_distribution_is_each_grades_share_of_the_final_ratings(protocols, rated):
    labels = protocols(KIND, rated(RATINGS))["cv5-distribution"].truth.table["label"]
    np.testing.assert_array_equal(labels.to_numpy(), [[0, 0.5, 0.25, 0, 0.25]] * 5)


def test_workbook_is_read_only_where_its_protocol_is_wanted(protocols, rated):
    folder = rated(RATINGS)
    assert "cv5-distribution" in protocols(KIND, folder, wanted=("cv5-distribution",))
    assert list(protocols(KIND, folder, wanted=())) == ["cv5", "cv5-classes"]


def test_ratings_that_do_not_fit_the_lists_are_reported(read, rejection, rated):
    assert "`AF5.jpg`" in read(KIND, rated(RATINGS[:-1])).notes[0]
    assert "no rating of `AF5.jpg`" in rejection(KIND, rated(RATINGS[:4]))
    assert "line 22: `6`" in rejection(KIND, rated([*RATINGS, (9, "AF1.jpg", 6)]))
    assert "line 22: `AF6.jpg`" in rejection(KIND, rated([*RATINGS, (9, "AF6.jpg", 3)]))
