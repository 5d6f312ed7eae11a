"""What the reader asks about, rejects with no label, and notes."""

import io
import pickle
import struct

import numpy as np
import polars as pl
import pytest
from scipy.io import savemat

from facebench.datasets.truth import Brief, Truth
from facebench.predictions.read_as import ReadAs
from facebench.tables.problems import Unclear


@pytest.fixture
def rated(ratings, predicted):
    return ratings.table.select("id", score=predicted)


@pytest.fixture
def scored(pairs, similarities):
    return pairs.table.select("id", similarity=similarities)


@pytest.fixture
def question(read):
    def question(content, truth, **arguments):
        with pytest.raises(Unclear) as caught:
            read(content, truth, **arguments)
        return caught.value

    return question


def test_a_question_holds_its_choices_and_the_first_rows(rated, ratings, question):
    unclear = question(rated.select("id", a="score", b=pl.col("score") + 0.25), ratings)
    assert (unclear.question.option, unclear.question.choices) == ("column", ("a", "b"))
    assert unclear.question.columns == ("id", "a", "b")
    assert [row[0] for row in unclear.question.rows] == rated["id"][:5].to_list()
    assert str(unclear).endswith("Pass column='a' or column='b'.")
    assert pickle.loads(pickle.dumps(unclear)).question == unclear.question


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize("names", [("gt", "pred"), ("y_true", "y_pred"), ("gt_beauty", "pred_beauty")])
def test_the_twin_of_a_truth_column_decides(names, sealed, rated, ratings, read):
    rows = rated.select("id", ratings.table["label"].alias(names[0]), pl.col("score").alias(names[1]))
    rows = rows.with_columns(error=pl.col(names[1]) - pl.col(names[0]))
    assert read(rows, ratings, sealed=sealed).read_as == ReadAs(names[1], "id")


def test_a_verdict_is_no_twin_beside_its_score(scored, pairs, question):
    rows = scored.select(
        "id", y_true=pairs.table["label"], y_pred=pl.col("similarity") > 0.3, y_score="similarity"
    )
    assert question(rows, pairs).question.choices == ("y_pred", "y_score")


def test_the_two_columns_of_a_softmax_are_asked_about(scored, pairs, question):
    rows = scored.select("id", prob_diff=1 - pl.col("similarity"), prob_same="similarity")
    assert question(rows, pairs, sealed=True, polarity="similarity").question.choices == (
        "prob_diff",
        "prob_same",
    )


def test_the_truth_is_not_scored_in_place_of_a_constant_model(ratings, question):
    assert question(ratings.table.select("id", "label", resnet=3.0), ratings).question.choices == (
        "label",
        "resnet",
    )


@pytest.mark.parametrize("index", [False, True])
def test_a_sealed_protocol_takes_order_only_when_it_is_confirmed(
    index, rated, ratings, read, question, predicted
):
    rows = rated.select("score").with_row_index() if index else rated.select("score")
    assert question(rows, ratings, sealed=True).question.option == "in_order"
    predictions = read(rows, ratings, sealed=True, in_order=True)
    assert predictions.values.tolist() == predicted.tolist()
    assert predictions.read_as.matched_by == ("row_number" if index else "order")


def test_ids_outrank_a_confirmed_order(rated, ratings, read, predicted):
    assert read(rated.reverse(), ratings, sealed=True, in_order=True).values.tolist() == predicted.tolist()


def test_a_column_headed_id_that_counts_rows_is_asked_about(rated, ratings, read, question, predicted):
    rows = rated.with_columns(id=pl.int_range(1, pl.len() + 1))
    assert question(rows, ratings).question.option == "in_order"
    assert read(rows, ratings, in_order=True).values.tolist() == predicted.tolist()


def test_numbers_that_may_be_ids_or_row_numbers_need_both_readings_to_agree(read, refusal):
    truth = Truth(Brief("regression"), pl.DataFrame({"id": [3, 1, 2, 4], "label": [0.0, 1, 2, 3]}))
    rows = "{},score\n4,3.5\n2,2.5\n1,1.5\n3,0.5\n"
    assert "may hold ids or row numbers" in refusal(rows.format("sample"), truth, in_order=True)
    assert read(rows.format("id"), truth).values.tolist() == [0.5, 1.5, 2.5, 3.5]
    padded = rows.format("sample").replace("\n", "\n00").removesuffix("00")
    assert read(padded, truth, sealed=True).values.tolist() == [0.5, 1.5, 2.5, 3.5]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (pl.col("score") * 20, "another scale"),
        ((pl.col("score") - 1) / 4, "another scale"),
        (pl.col("score") * 0 + 3, "the same answer"),
        (pl.col("score") / 100 + 5, "the same answer"),
    ],
)
def test_a_sealed_protocol_rejects_ratings_that_need_no_label_to_fault(
    change, cause, rated, ratings, refusal
):
    assert cause in refusal(rated.with_columns(change), ratings, sealed=True)


@pytest.mark.parametrize("cell", ["0.5", "FAIL"])
def test_a_sealed_protocol_rejects_constant_similarities(cell, scored, pairs, read, refusal):
    rows = scored.with_columns(similarity=pl.lit(cell))
    assert "the same answer" in refusal(rows, pairs, sealed=True)
    assert len(read(rows, pairs).values) == len(rows)


def test_one_prediction_far_off_the_scale_is_noted(rated, ratings, read):
    [note] = read(rated.with_columns(rated["score"].scatter(2, -13.1)), ratings).notes
    assert "1 prediction, such as -13.1 for `CM3.jpg`" in note


def test_ties_and_markers_are_noted(scored, pairs, read):
    def notes(scores):
        return " ".join(read(scored.with_columns(similarity=scores), pairs).notes)

    assert "Many answers tie" in notes(pl.col("similarity").round(0))
    assert "are exactly 0" in notes(pl.col("similarity").clip(0))
    assert "exactly -2, far from all others. Write FAIL" in notes(scored["similarity"].scatter([1, 5, 9], -2))
    assert "equal the labels" in notes(pairs.table["label"].cast(int))


def test_one_fold_out_of_order_is_found(refusal, read):
    numbers = np.random.default_rng(0)
    table = pl.DataFrame(
        {"id": range(3000), "label": numbers.random(3000) < 0.5, "fold": np.arange(3000) // 300}
    )
    truth, scores = (
        Truth(Brief("verification"), table),
        numbers.normal(size=3000) + 2 * table["label"].to_numpy(),
    )
    assert read(pl.DataFrame({"score": scores}), truth).read_as.matched_by == "order"
    scores[2700:] = np.roll(scores[2700:], 1)
    assert "no better than chance in 1 fold (`9`)" in refusal(pl.DataFrame({"score": scores}), truth)


def element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


def test_a_matlab_string_array_is_rejected(predicted, ratings, refusal):
    """As MATLAB saves one: an opaque variable that points into data which only MATLAB can read."""
    savemat(file := io.BytesIO(), {"scores": predicted})
    pointer = [(6, struct.pack("<II", 13, 0)), (5, struct.pack("<ii", 6, 1)), (1, b""), (6, bytes(24))]
    parts = [(6, struct.pack("<II", 17, 0)), (1, b"ids"), (1, b"MCOS"), (1, b"string")]
    parts.append((14, b"".join(element(*part) for part in pointer)))
    opaque = element(14, b"".join(element(*part) for part in parts))
    assert "cellstr" in refusal(file.getvalue() + opaque, ratings)


@pytest.mark.parametrize("cell", [None, "ERROR"])
def test_the_truth_is_not_scored_in_place_of_a_broken_column(cell, ratings, question):
    rows = ratings.table.select("id", "label", resnet=pl.lit(cell, pl.String))
    assert question(rows, ratings).question.choices == ("label", "resnet")


def test_answers_with_a_unit_do_not_yield_to_another_column(rated, ratings, question):
    rows = rated.select("id", mine=pl.format("{} stars", "score"), seconds=pl.col("score").reverse())
    assert question(rows, ratings).question.choices == ("mine", "seconds")


def test_integer_ids_outrank_an_index_however_wide_the_file(read, refusal):
    truth = Truth(Brief("regression"), pl.DataFrame({"id": range(500, 620, 3), "label": np.arange(40.0)}))
    rows = (
        truth.table.select(key="id", run=1, epoch=2, score=pl.col("label") + 0.5).reverse().with_row_index()
    )
    assert read(rows, truth, sealed=True, in_order=True).values[:2].tolist() == [0.5, 1.5]
    repeated = rows.with_columns(rows["key"].scatter(0, 500))
    assert "Repeated in 1 row" in refusal(repeated, truth, sealed=True, in_order=True)
