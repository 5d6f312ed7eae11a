import io
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from facebench.datasets.truth import Brief, Truth

SIDES = pl.col("image_a", "image_b")


@pytest.fixture
def full(pairs, similarities):
    return pairs.trials(sealed=False).table.with_columns(score=similarities)


def impaired(pairs, kind):
    first, second = (pl.col(side).str.strip_suffix(".jpg") for side in ("image_a", "image_b"))
    return replace(pairs, table=pairs.table.with_columns(first + "_or_0.jpg", second + f"_{kind}_2.jpg"))


def list_lines(truth, scores, separator="\t", before_score="\t", padding=()):
    lines = []
    for first, second, score in zip(*truth.table.select(SIDES), scores, strict=True):
        (person, number), (other, other_number) = (
            (path.split("/")[0], path.split("_0", 1)[1].lstrip("0")) for path in (first, second)
        )
        cells = (
            [person, number, other_number, *padding]
            if person == other
            else [person, number, other, other_number]
        )
        cells = [cell if "_" in cell else cell.removesuffix(".jpg") for cell in cells]
        lines.append(separator.join(cells) + f"{before_score}{score}\n")
    return "".join(lines)


@pytest.mark.parametrize(
    "columns",
    [
        [pl.all()],
        ["id", "score"],
        [SIDES, "score"],
        [pl.col("image_b").alias("left"), pl.col("image_a").alias("right"), "score"],
        [SIDES.str.replace(".*/", "crops/"), "score"],
        [
            "fold",
            pl.col("image_a").alias("img1"),
            pl.col("image_b").alias("img2"),
            pl.col("score").alias("cosine"),
        ],
        [pl.int_range(pl.len()).alias("id"), SIDES, "score"],
    ],
)
def test_rows_are_matched_in_any_order(columns, full, read, pairs, similarities):
    predictions = read(full.sample(fraction=1, shuffle=True, seed=0).select(columns), pairs)
    assert predictions.values.tolist() == similarities.tolist()
    assert predictions.notes == ()


@pytest.mark.parametrize(
    ("header", "layout"),
    [
        ("3\t20\n", {}),
        ("3\t20\n", {"before_score": " "}),
        ("", {"separator": " ", "before_score": " "}),
        ("name,imagenum1,imagenum2,\n", {"separator": ",", "before_score": ","}),
        ("name,imagenum1,imagenum2,,score\n", {"separator": ",", "before_score": ",", "padding": [""]}),
    ],
)
@pytest.mark.parametrize("kind", [None, "gb"])
def test_the_lines_of_a_list_with_a_score_appended(header, layout, kind, read, pairs, similarities):
    truth = impaired(pairs, kind) if kind else pairs
    assert (
        read(header + list_lines(truth, similarities, **layout), truth).values.tolist()
        == similarities.tolist()
    )


@pytest.mark.parametrize("columns", [[pl.all()], [SIDES, "score"], ["id", SIDES.name.prefix("my_"), "score"]])
def test_another_impairment_is_rejected_and_guessed(columns, pairs, similarities, refusal):
    blurred, noisy, compressed = (impaired(pairs, kind) for kind in ("gb", "wn", "jp"))
    rows = blurred.trials(sealed=False).table.with_columns(score=similarities).select(columns)
    message = refusal(rows, noisy, siblings={"view2-jp": compressed, "view2-gb": blurred})
    assert "These look like the trials of view2-gb. " in message


def test_a_sibling_is_not_loaded_for_a_good_file(full, read, pairs):
    assert read(full, pairs, siblings={"view1": None}).notes == ()


@pytest.fixture
def twice():
    rows = [("a", "b", 1), ("b", "a", 1), ("a", "c", 1), ("a", "c", 2), ("c", "d", 2)]
    table = pl.DataFrame(rows, ["image_a", "image_b", "fold"], orient="row")
    return Truth(Brief("verification"), table.with_columns(id=pl.format("t{}", pl.row_index()), label=True))


def test_pairs_listed_twice_are_told_apart_by_side_and_fold(twice, read):
    rows = twice.table.select(SIDES, "fold", score=np.arange(5.0)).reverse()
    assert read(rows, twice).values.tolist() == [0, 1, 2, 3, 4]


def test_one_row_may_answer_a_pair_listed_twice(twice, read):
    predictions = read("b a 0.5\nc a 0.25\nc d 0.75\n", twice)
    assert predictions.values.tolist() == [0.5, 0.5, 0.25, 0.25, 0.75]
    assert "2 trials with no row" in predictions.notes[0]


def test_a_pair_in_both_orders_is_a_repeat_where_the_list_has_it_once(twice, refusal):
    assert "Line 4: Repeated in 1 row: `d c`" in refusal("b a 0.5\nc a 0.25\nc d 0.75\nd c 0.1\n", twice)


def test_fail_ranks_below_every_score_in_either_polarity(full, read, pairs):
    rows = full.select(
        "id", distance=(1 - full["score"]).cast(pl.String).scatter([0, 1, 2], ["FAIL", "fail", "-1"])
    )
    assert read(rows, pairs).values[:3].tolist() == [-np.inf, -np.inf, 1]


def test_nan_and_a_missing_row_point_to_fail(full, refusal, pairs):
    assert "Write FAIL" in refusal(full.with_columns(full["score"].scatter(3, np.nan)), pairs)
    assert "Write FAIL" in refusal(full[:80], pairs)


@pytest.mark.parametrize("name", ["distance", "cosine_dist", "Angle", "L2Distance"])
def test_a_column_named_as_distances_is_negated(name, full, read, pairs, similarities):
    predictions = read(full.select("id", (-pl.col("score")).alias(name)), pairs)
    assert predictions.values.tolist() == similarities.tolist()
    assert predictions.read_as.polarity == "distance"


@pytest.mark.parametrize("sealed", [False, True])
def test_a_polarity_that_contradicts_the_heading_is_rejected(sealed, full, refusal, pairs):
    rows = full.select("id", distance=-pl.col("score"))
    assert "the heading `distance` says distance" in refusal(
        rows, pairs, sealed=sealed, polarity="similarity"
    )


@pytest.mark.parametrize(
    "name", ["neg_distance", "-dist", "1-distance", "cos_angle", "exp(-dist)", "inv_dist"]
)
def test_only_an_exact_heading_states_the_polarity(name, full, read, refusal, pairs, similarities):
    rows = full.select("id", pl.col("score").alias(name))
    assert read(rows, pairs).values.tolist() == similarities.tolist()
    assert "Say whether the scores are similarities" in refusal(rows, pairs, sealed=True)
    assert read(rows, pairs, sealed=True, polarity="similarity").values.tolist() == similarities.tolist()


def test_backward_scores_are_rejected_never_flipped(full, refusal, pairs):
    assert "the scores are distances" in refusal(full.select("id", cosine=1 - pl.col("score")), pairs)
    assert "the scores are similarities" in refusal(full, pairs, polarity="distance")


def test_a_sealed_protocol_needs_the_polarity(full, read, refusal, pairs, similarities):
    assert "polarity" in refusal(full, pairs, sealed=True)
    assert read(full, pairs, sealed=True, polarity="distance").values.tolist() == (-similarities).tolist()


def test_a_sealed_protocol_takes_files_that_only_the_labels_show_to_be_wrong(full, read, pairs):
    rows = full.select(similarity=-pl.col("score"), label=~pairs.table["label"], fold=9)
    assert read(rows, pairs, sealed=True, in_order=True).values.tolist() == rows["similarity"].to_list()


@pytest.mark.parametrize("order", [["label", "score"], ["score", "label"]])
def test_an_unnamed_column_of_0_and_1_is_the_truth(order, full, read, refusal, pairs, similarities):
    rows = full.with_columns(pairs.table["label"].cast(int)).select(order)
    assert read(rows.write_csv(include_header=False), pairs).values.tolist() == similarities.tolist()
    assert "another order" in refusal(rows.sort("label").write_csv(include_header=False), pairs)


def test_bare_scores_in_another_order_are_rejected(full, refusal, pairs):
    assert "no better than chance" in refusal(full.select(pl.col("score").shuffle(1)), pairs)


@pytest.fixture(scope="module")
def templates():
    """IJB's shape, and long enough to be read in several blocks."""
    rows, random = np.arange(150_000), np.random.default_rng(0)
    table = {
        "id": rows + 1,
        "label": rows % 100 == 0,
        "image_a": rows // 300 + 5,
        "image_b": rows % 300 + 9000,
    }
    truth = Truth(Brief("verification"), pl.DataFrame(table))
    return truth, random.normal(0, 0.1, len(rows)) + 0.5 * table["label"]


@pytest.mark.parametrize(
    ("columns", "header"),
    [
        (["id"], True),
        (["id"], False),
        ([SIDES], False),
        (["id", SIDES], True),
        ([pl.col("image_a").alias("id1"), pl.col("image_b").alias("id2")], True),
    ],
)
def test_integer_ids_and_templates(columns, header, templates, read):
    truth, scores = templates
    rows = truth.table.select(*columns, score=scores).sample(fraction=1, shuffle=True, seed=0)
    assert np.array_equal(read(rows.write_csv(include_header=header), truth).values, scores)


def test_one_column_npy(templates, read):
    truth, scores = templates
    np.save(file := io.BytesIO(), scores[:, None])
    assert np.array_equal(read(file.getvalue(), truth).values, scores)


@pytest.mark.slow
def test_a_long_file_keeps_its_line_numbers_and_takes_fail(templates, read, refusal):
    truth, scores = templates
    lines = truth.table.select("id", score=scores).write_csv().splitlines()
    lines[100_000] = "# a remark\n\n100000,FAIL"
    assert np.array_equal(
        read("\n".join(lines), truth).values, np.where(truth.table["id"] == 100_000, -np.inf, scores)
    )
    lines[140_000] = "140000,oops"
    assert refusal("\n".join(lines), truth).startswith("Line 140003: In column `score`, `oops`")


def test_an_index_from_0_is_not_taken_for_ids_from_1(templates, read, refusal):
    truth, scores = templates
    rows = pl.DataFrame({"score": scores})
    assert np.array_equal(read(rows.with_row_index(), truth).values, scores)
    assert "Unknown id or image in 1 row: `0`" in refusal(rows.with_row_index("id"), truth)
