from dataclasses import replace

import polars as pl
import pytest

from facebench.datasets.columns import pair_truth
from facebench.datasets.truth import Brief, Truth
from facebench.tables.problems import Rejected


def edited(truth, table):
    return replace(truth, table=table)


def test_participants_get_only_opaque_names(pairs, sealed):
    trials = sealed(pairs()).trials(sealed=True).table
    assert trials.columns == ["id", "image_a", "image_b"]
    assert trials["id"].str.contains(r"^t[0-9a-f]{16}$").all()
    assert trials["id"].is_unique().all()
    assert pl.concat([trials["image_a"], trials["image_b"]]).str.contains(r"^i[0-9a-f]{16}\.png$").all()


def test_each_trial_keeps_its_label_and_each_image_its_subject(pairs, sealed):
    truth = pairs()
    table = sealed(truth).table
    assert dict(table.select("source_id", "label").rows()) == dict(truth.table.select("id", "label").rows())
    for side in "ab":
        assert (table[f"subject_{side}"] == "s" + table[f"source_image_{side}"].str.extract(r"^(\d+)")).all()
    assert 0.4 < table["source_image_a"].str.ends_with(".png").mean() < 0.6


def test_the_issued_list_does_not_depend_on_order_sides_ids_or_labels(pairs, sealed):
    truth = pairs()
    turned = {"image_a": "image_b", "image_b": "image_a", "subject_a": "subject_b", "subject_b": "subject_a"}
    other = pair_truth(truth.table.drop("id").reverse().rename(turned).with_columns(~pl.col("label")))
    assert sealed(other).trials(sealed=True).table.equals(sealed(truth).trials(sealed=True).table)


def test_the_key_decides_everything(pairs, sealed):
    one, again, other = (sealed(pairs(), key=key) for key in (b"one", b"one", b"other" * 40))
    assert one.digest == again.digest
    assert set(one.table["id"]).isdisjoint(other.table["id"])
    assert set(one.table["image_a"]).isdisjoint(other.table["image_a"])
    assert one.table["source_id"].to_list() != other.table["source_id"].to_list()
    assert set(one.table.filter(split="public")["source_id"]) != set(
        other.table.filter(split="public")["source_id"]
    )


def test_sides_stay_where_the_label_may_depend_on_them(pairs, sealed):
    table = pairs().table.with_columns(pl.col("label").cast(pl.String))
    truth = sealed(Truth(Brief("classification", classes=("false", "true")), table))
    assert truth.table["source_image_a"].str.ends_with(".jpg").all()


@pytest.mark.parametrize("keep_ids", [False, True])
@pytest.mark.parametrize("chained", [False, True])
def test_a_renumbering_correction_moves_no_remaining_trial(pairs, sealed, keep_ids, chained):
    truth = pairs(chained=chained)
    first = sealed(truth, keep_ids=keep_ids)
    rows = truth.table.drop("id").sample(fraction=0.7, shuffle=True, seed=1)
    rows = rows.with_columns(pl.col("label") ^ (pl.int_range(pl.len()) < 20))
    second = sealed(pair_truth(rows), keep_ids=keep_ids, previous=first)
    kept = ["id", "image_a", "image_b", "split"]
    remaining = first.table.filter(pl.col("id").is_in(second.table["id"].implode()))
    assert len(remaining) == len(rows)
    assert second.table.select(kept).equals(remaining.select(kept))
    assert (second.table["label"] != remaining["label"]).sum() == 20


def test_correcting_nothing_gives_the_same_version(pairs, ratings, sealed):
    for truth in (pairs(), ratings()):
        first = sealed(truth)
        assert sealed(truth, previous=first).digest == first.digest


def test_a_repeated_pair_keeps_its_id_when_its_twin_is_removed(pairs, sealed):
    truth = pairs()
    table = pl.concat([truth.table, truth.table.head(10).with_columns(id="twin" + pl.col("id"))])
    first = sealed(edited(truth, table))
    assert first.table["id"].is_unique().all()
    second = sealed(edited(truth, table.slice(10)), previous=first)
    assert set(second.table.select("source_id", "id").rows()) < set(
        first.table.select("source_id", "id").rows()
    )


def test_a_correction_cannot_give_an_issued_id_to_other_images(pairs, sealed):
    truth = pairs()
    new = truth.table.drop("id").head(1).with_columns(image_a=pl.lit("new.jpg"))
    renumbered = pair_truth(pl.concat([new, truth.table.drop("id")]))
    with pytest.raises(Rejected, match=r"p0001.*new id"):
        sealed(renumbered, keep_ids=True, previous=sealed(truth, keep_ids=True))


def test_keep_ids_keeps_names_and_still_shuffles(pairs, sealed):
    truth = pairs()
    table = sealed(truth, keep_ids=True).table
    assert sorted(table["id"]) == truth.table["id"].to_list() != table["id"].to_list()
    assert table["image_a"].equals(table["source_image_a"])


def test_keep_ids_does_not_issue_a_published_lists_line_numbers(pairs, sealed):
    table = sealed(pairs(), keep_ids=True, published=True).table
    assert table["id"].str.contains(r"^t[0-9a-f]{16}$").all()
    assert table["image_a"].equals(table["source_image_a"])


@pytest.mark.parametrize("keep_ids", [False, True])
def test_whole_numbers_serve_as_ids_and_images(sealed, keep_ids, tmp_path):
    rows = pl.int_range(200, dtype=pl.UInt32, eager=True)
    table = pl.DataFrame({"id": rows, "image_a": rows, "image_b": rows + 500, "label": rows % 2 == 0})
    truth = Truth(Brief("verification"), table)
    first = sealed(truth, keep_ids=keep_ids)
    with (tmp_path / "truth").open("wb") as file:
        first.write(file)
    assert sealed(truth, keep_ids=keep_ids, previous=Truth.read(tmp_path / "truth")).digest == first.digest
    assert first.table["id"].dtype == (pl.UInt32 if keep_ids else pl.String)
