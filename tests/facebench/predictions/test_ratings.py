import numpy as np
import polars as pl
import pytest

from facebench.datasets.truth import Brief, Truth


@pytest.fixture
def clean(ratings, predicted):
    return ratings.table.select("id", score=predicted)


def test_missing_repeated_and_unknown_ids_are_named_with_lines_and_counts(clean, refusal, ratings):
    rows = pl.concat([clean[7:], clean[8], pl.DataFrame({"id": "XX1.jpg", "score": 3.0})])
    assert refusal(rows, ratings).splitlines() == [
        "Line 116: Unknown id or image in 1 row: `XX1.jpg`. Correct or remove them.",
        "Line 115: Repeated in 1 row: `CM9.jpg`. Keep one row for each.",
        "No row for 7 trials: `CM1.jpg`, `AF2.jpg`, `CM3.jpg`, `AF4.jpg`, `CM5.jpg` and 2 more. Add a row "
        "for each.",
    ]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("nan", "`nan`"),
        ("-inf", "`-inf`"),
        ("", "empty"),
        ("FAIL", "`FAIL`"),
        ("1e300", "`1e300`"),
        ("#N/A", "#N/A"),
    ],
)
def test_a_cell_that_is_no_number_is_rejected_at_its_line(cell, cause, clean, refusal, ratings):
    rows = clean.with_columns(clean["score"].cast(pl.String).scatter(4, cell or None))
    message = refusal("A title\n\n" + rows.write_csv(), ratings)
    assert message.startswith("Line 8: In column `score`")
    assert cause in message


def test_a_repeated_key_in_json_is_rejected(clean, refusal, ratings):
    members = [f'"{id}": {score}' for id, score in clean.rows()]
    assert "Repeated in 1 row" in refusal("{" + ",".join(members + members[:1]) + "}", ratings)


def test_unknown_ids_never_fall_back_on_the_order(clean, refusal, ratings):
    renamed = clean.with_columns(id="other_" + pl.col("id")).with_row_index()
    assert "Unknown id or image in 120 rows" in refusal(renamed, ratings)


def test_unknown_numbers_never_fall_back_on_the_order(clean, refusal, ratings):
    assert "Unknown id" in refusal(clean.with_columns(id=pl.int_range(500, 620)), ratings)


def test_long_text_is_shortened_and_stays_text(clean, refusal, ratings):
    message = refusal(clean.with_columns(clean["id"].scatter(0, "{0}(\x1b" + "x" * 5000)), ratings)
    assert "`{0}(?xxx" in message
    assert len(message) < 300


def test_two_columns_of_different_ids_are_ambiguous(clean, refusal, ratings):
    rows = clean.select("score", file="id", nearest=pl.col("id").reverse())
    assert "`file` and `nearest` name different trials" in refusal(rows, ratings)


def test_two_candidates_are_listed_and_the_option_settles_it(clean, read, refusal, ratings, predicted):
    rows = clean.select("id", resnet=pl.col("score").reverse(), vit="score")
    assert "any of the columns `resnet`, `vit`" in refusal(rows, ratings)
    assert "no column `alexnet`" in refusal(rows, ratings, column="alexnet")
    assert read(rows, ratings, column="ViT").values.tolist() == predicted.tolist()
    assert (
        read(rows.write_csv(include_header=False), ratings, column="3").values.tolist() == predicted.tolist()
    )


@pytest.mark.parametrize("name", ["gt", "label", "target", "true_score", "y_true"])
def test_the_truth_is_not_taken_for_the_prediction(name, ratings, predicted, read):
    rows = ratings.table.select("id", pl.col("label").round(1).alias(name), mine=predicted)
    assert read(rows, ratings).values.tolist() == predicted.tolist()


def test_an_empty_prediction_column_does_not_yield_to_the_truth(ratings, refusal):
    assert "`pred`, the cell is empty" in refusal(ratings.table.select("id", "label", pred=None), ratings)


def test_a_lone_label_column_is_the_prediction(clean, read, ratings, predicted):
    assert read(clean.rename({"score": "label"}), ratings).values.tolist() == predicted.tolist()


def test_labels_that_disagree_reject_an_open_file_only(clean, read, refusal, ratings):
    rows = clean.with_columns(gt=ratings.table["label"].reverse())
    assert "another order" in refusal(rows, ratings)
    assert read(rows, ratings, sealed=True).notes == ("Ignored 1 column: `gt`.",)


def test_labels_of_something_else_are_ignored(clean, read, ratings):
    assert read(clean.with_columns(gt_gender=1), ratings).notes == ("Ignored 1 column: `gt_gender`.",)


def test_folds_may_count_from_0_but_not_disagree(clean, read, refusal, ratings):
    assert read(clean.with_columns(ratings.table["fold"] - 1), ratings).notes == ()
    assert "another order or for another" in refusal(
        clean.with_columns(ratings.table["fold"].reverse()), ratings
    )


def test_whole_folds_are_taken_on_an_open_protocol_only(clean, read, refusal, ratings, predicted):
    values = read(clean[40:80], ratings).values
    assert values[40:80].tolist() == predicted[40:80].tolist()
    assert np.isnan(values).sum() == 80
    assert "No row for 39 trials" in refusal(clean[40:81], ratings)
    assert "No row for 80 trials" in refusal(clean[40:80], ratings, sealed=True)


@pytest.mark.parametrize("rescaled", [(pl.col("score") - 1) / 4, pl.col("score") * 20, pl.col("score") - 3])
def test_another_scale_is_rejected(rescaled, clean, refusal, ratings):
    assert "another scale" in refusal(clean.with_columns(rescaled), ratings)


def test_a_few_wild_values_stand_when_open_and_are_clipped_when_sealed(clean, read, ratings):
    rows = clean.with_columns(clean["score"].scatter([0, 1], [1e6, -2.0]))
    assert read(rows, ratings).values[:2].tolist() == [1e6, -2]
    sealed = read(rows, ratings, sealed=True)
    assert sealed.values[:2].tolist() == [5, 1]
    assert sealed.notes == ("Clipped 2 predictions to the scale of 1 to 5.",)


def test_a_bare_column_needs_the_exact_count(clean, refusal, ratings):
    assert "119 rows and no ids, but there are 120 trials" in refusal(clean[1:, ["score"]], ratings)


def test_a_bare_column_at_chance_is_rejected_on_an_open_protocol_only(clean, read, refusal, ratings):
    rows = clean.select(pl.col("score").shuffle(0))
    assert "no better than chance" in refusal(rows, ratings)
    assert read(rows, ratings, sealed=True, in_order=True).values.tolist() == rows["score"].to_list()


def test_decimal_commas_between_commas_are_not_cut_to_whole_numbers(clean, refusal, ratings):
    assert "decimal commas" in refusal(
        clean.write_csv().replace("jpg", "\0").replace(".", ",").replace(",\0", ""), ratings
    )


def numbered(ids):
    return Truth(Brief("regression"), pl.DataFrame({"id": ids, "label": np.arange(len(ids), dtype=float)}))


@pytest.mark.parametrize("ids", [[3, 1, 2, 5], [10**15, 7, -5, 2**62 + 1], ["007", "7", "010", "9"]])
@pytest.mark.parametrize("header", [True, False])
def test_ids_that_are_numbers_are_not_row_numbers(ids, header, read):
    truth = numbered(ids)
    rows = truth.table.select("id", score=pl.col("label") + 0.125).reverse()
    assert read(rows.write_csv(include_header=header), truth).values.tolist() == [0.125, 1.125, 2.125, 3.125]


@pytest.mark.parametrize(
    "rows",
    ["key,score\n3,2\n1,0\n2,1\n", ",sample,x\n0,3,2.01\n1,1,0.01\n2,2,1.01\n", "2.01 3\n0.01 1\n1.01 2\n"],
)
def test_integer_ids_are_found_under_any_heading(rows, read):
    assert read(rows, numbered([1, 2, 3]), sealed=True).values.round().tolist() == [0, 1, 2]


def test_ids_survive_a_spreadsheet_and_savetxt(read):
    rows = "id,score\n9,2\n7.000000000000000000e+00,0\n8.0,1\n"
    assert read(rows, numbered(["007", "008", "009"])).values.tolist() == [0, 1, 2]
    assert read(rows, numbered([7, 8, 9])).values.tolist() == [0, 1, 2]


def test_an_id_that_a_float_has_rounded_matches_nothing(refusal):
    assert "Unknown id" in refusal("id,score\n1,0\n9.007199254740992e15,1\n", numbered([1, 2**53]))


def test_a_path_matches_by_its_shortest_unique_ending(read, refusal):
    truth = numbered(["a/x/1.jpg", "b/x/1.jpg", "b/y/2.jpg"])
    assert read("/d/b/x/1.png,1\n2,2\nD:\\a\\x\\1.jpg,0\n", truth).values.tolist() == [0, 1, 2]
    assert "Unknown id or image in 1 row: `x/1.jpg`" in refusal("x/1.jpg,0\nb/x/1.jpg,1\n2.jpg,2\n", truth)


def test_another_image_of_the_same_tree_is_not_taken_for_ours(refusal):
    truth = numbered(["a/x/1.jpg", "b/x/1.jpg", "b/y/2.jpg"])
    assert "`a/z/2.jpg`" in refusal("a/x/1.jpg,0\nb/x/1.jpg,1\na/z/2.jpg,2\n", truth)
