from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions
from facebench.datasets.truth import Brief, Truth
from facebench.sealing.seal import seal
from facebench.tables.problems import Rejected

PUBLIC = pl.col("split") == "public"
ROW = pl.int_range(pl.len())


def with_columns(truth, **columns):
    return replace(truth, table=truth.table.with_columns(**columns))


def on_both_sides(table, pattern="^subject.*$"):
    public, private = (set(table.filter(side).select(pattern).to_numpy().flat) for side in (PUBLIC, ~PUBLIC))
    return public & private


def shares(table, *by):
    return table.group_by(*by).agg(PUBLIC.mean())["split"].to_list()


def seal_spec(spec, key=b"key", previous=None):
    return seal(spec, key=key, keep_ids=False, previous=previous or {}).spec


def test_ratings_are_split_by_subject_and_balanced(ratings, sealed):
    table = sealed(ratings()).table
    assert not on_both_sides(table)
    assert shares(table, pl.col("label").rank("ordinal").sub(1) // 30) == pytest.approx([0.3] * 10)


@pytest.mark.parametrize("subjects", [3, 4, 7, 11])
def test_a_few_subjects_are_kept_apart(ratings, sealed, subjects):
    for key in range(5):
        table = sealed(ratings(subjects, each=20), key=bytes([key])).table
        assert not on_both_sides(table)


def test_a_rare_class_gets_its_share(sealed):
    table = pl.DataFrame({"id": range(10_000), "label": ["rare"] * 10 + ["common"] * 9990})
    truth = sealed(Truth(Brief("classification", classes=("common", "rare")), table))
    assert shares(truth.table, "label") == pytest.approx([0.3, 0.3], abs=0.002)


def test_distributions_are_balanced_in_their_mean(sealed):
    high = np.linspace(0, 1, 200)
    table = pl.DataFrame({"id": range(200), "label": np.column_stack([1 - high, high])})
    truth = sealed(Truth(Brief("distribution", classes=("1", "2")), table))
    assert shares(truth.table, pl.col("source_id") // 20) == pytest.approx([0.3] * 10)


@pytest.mark.parametrize("chained", [False, True])
def test_pairs_are_split_by_trial_only_where_they_connect_the_subjects(pairs, dataset, chained):
    spec = seal_spec(dataset(pairs(chained=chained)))
    table = spec.protocols[0].truth.table
    assert shares(table, "label", "fold") == pytest.approx([0.3] * 10)
    assert bool(on_both_sides(table)) == chained
    assert any("split by trial" in note for note in spec.notes) == chained


def test_the_tables_own_split_is_kept(ratings, sealed):
    truth = with_columns(
        ratings(), split=pl.when(ROW < 150).then(pl.lit("public")).otherwise(pl.lit("private"))
    )
    assert sealed(truth).table.sort("source_id")["split"].equals(truth.table["split"])


def test_a_correction_that_moves_trials_says_so(ratings, dataset, sealed):
    first = sealed(ratings())
    moved = with_columns(ratings(), split=first.table.sort("source_id")["split"].scatter([0, 1, 2], "x"))
    other = "private" if first.table.sort("source_id")["split"][0] == "public" else "public"
    moved = with_columns(moved, split=pl.col("split").replace("x", other))
    assert seal_spec(dataset(moved), previous={"main": first}).notes == (
        "main: the `split` column moves 3 trials to the other side.",
    )


def test_an_added_trial_joins_its_subject(ratings, sealed):
    truth = ratings()
    first = sealed(replace(truth, table=truth.table.filter(ROW % 3 > 0)))
    table = sealed(truth, previous=first).table
    assert not on_both_sides(table)
    assert set(first.table.select("id", "split").rows()) < set(table.select("id", "split").rows())


def test_each_side_gets_training_pairs_of_its_own(pairs, sealed):
    truth = pairs()
    train = pl.col("fold") == 1
    table = truth.table.with_columns(
        role=pl.when(train).then(pl.lit("train")).otherwise(pl.lit("test")),
        split=pl.when(pl.col("fold") <= 3).then(pl.lit("public")).otherwise(pl.lit("private")),
    ).drop("fold")
    after = sealed(replace(truth, table=table)).table.sort("source_id")
    assert shares(after.filter(role="train"), "label") == pytest.approx([0.3, 0.3])
    assert after.filter(role="test")["split"].equals(table.filter(role="test")["split"])


@pytest.mark.parametrize(
    ("public", "cause"),
    [
        (pl.lit(False), "public split has no trials"),
        (pl.col("label"), "public split has no impostor pair"),
        (pl.col("fold") == 1, "public split has only one fold"),
    ],
)
def test_a_split_that_cannot_be_scored_is_rejected(pairs, sealed, public, cause):
    truth = with_columns(pairs(), split=pl.when(public).then(pl.lit("public")).otherwise(pl.lit("private")))
    with pytest.raises(Rejected, match=cause):
        sealed(truth)


def test_too_few_ratings_are_rejected(ratings, sealed):
    with pytest.raises(Rejected, match="only one rating"):
        sealed(ratings(3, each=1))


def test_siblings_agree_even_where_only_a_later_one_connects_two_images(ratings, dataset):
    truth = ratings(300, each=1)
    grouped = with_columns(truth, subject=ROW // 5)
    spec = seal_spec(dataset(replace(truth, table=truth.table.drop("subject")), other=grouped))
    main, other = (protocol.truth.table for protocol in spec.protocols)
    assert main.select("id", "split").equals(other.select("id", "split"))
    assert not on_both_sides(other)


def test_siblings_split_by_trial_agree_on_each_pair(pairs, dataset):
    truth = pairs(chained=True)
    spec = seal_spec(dataset(truth, other=replace(truth, table=truth.table.filter(ROW >= 20))))
    main, other = (set(protocol.truth.table.select("id", "split").rows()) for protocol in spec.protocols)
    assert other < main


def test_lfw_is_split_by_subject_in_every_fold(data):
    spec = seal_spec(read_dataset("lfw", [data / "lfw"], ImportOptions()))
    view2, view1 = (protocol.truth.table for protocol in spec.protocols)
    assert not on_both_sides(view2)
    assert not on_both_sides(view1)
    assert shares(view2, "fold", "label") == pytest.approx([0.3] * 20, abs=0.02)
    assert shares(view1, "role", "label") == pytest.approx([0.3] * 4, abs=0.1)
    assert any("public in one protocol and private in another" in note for note in spec.notes)


def test_no_scut_image_is_public_in_one_protocol_and_private_in_another(data):
    spec = read_dataset("scut-fbp5500", [data / "scut-fbp5500/train_test_files.zip"], ImportOptions())
    tables = [protocol.truth.table.select("id", "split") for protocol in seal_spec(spec).protocols]
    assert len(tables) > 5
    assert not on_both_sides(pl.concat(tables), "id")


def test_trials_of_a_list_that_was_sealed_apart_keep_their_sides(ratings, dataset, sealed):
    everyone = ratings()
    part = replace(everyone, table=everyone.table.filter(ROW % 12 < 3))
    for first, second in (everyone, part), (part, everyone):
        earlier = sealed(first)
        later = seal(dataset(second), key=b"key", keep_ids=True, previous={}, beside=[earlier])
        table = later.spec.protocols[0].truth.table
        both = table.join(earlier.table, "source_id")
        assert (len(both), both["split"].to_list()) == (75, both["split_right"].to_list())
        assert not on_both_sides(table)
    assert table.select(PUBLIC.mean()).item() == pytest.approx(0.3, abs=0.02)


def test_a_few_shared_pairs_do_not_pull_a_connected_list_to_one_side(pairs, dataset, sealed):
    chained = pairs(chained=True)
    earlier = sealed(replace(chained, table=chained.table.filter(ROW % 8 == 0)))
    later = seal(dataset(chained), key=b"key", keep_ids=False, previous={}, beside=[earlier])
    table = later.spec.protocols[0].truth.table
    both = table.join(earlier.table, "id")
    assert (len(both), both["split"].to_list()) == (50, both["split_right"].to_list())
    assert shares(table, "label") == pytest.approx([0.3, 0.3], abs=0.1)


def test_list_with_the_same_ids_and_other_labels_is_not_followed(ratings, dataset, sealed):
    other = sealed(with_columns(ratings(), label=pl.col("label").reverse(), subject=ROW.cast(pl.String)))
    later = seal(dataset(ratings()), key=b"key", keep_ids=False, previous={}, beside=[other])
    assert later.spec.protocols[0].truth.table.equals(sealed(ratings()).table)
