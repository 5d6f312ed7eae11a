from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from facebench.datasets.truth import Brief, Truth
from facebench.metrics import bootstrap, hashing
from facebench.metrics.components import components
from facebench.scoring import units
from facebench.scoring.layout import layout_of
from facebench.scoring.verification import VERIFICATION
from tests.simulation.settings import templates

MASK = 2**64 - 1


@pytest.mark.parametrize("edges", [0, 1, 150, 300, 900])
def test_components_are_scipys(edges):
    a, b = np.random.default_rng(edges).integers(400, size=(2, edges))
    expected = connected_components(coo_array((np.ones(edges), (a, b)), shape=(400, 400)), directed=False)[1]
    assert components(400, a, b).tolist() == expected.tolist()


def test_a_long_chain_is_one_component():
    chain = np.random.default_rng(0).permutation(50_000)
    assert not components(50_000, chain[:-1], chain[1:]).any()


def test_images_that_genuine_pairs_connect_are_one_subject():
    table = pl.DataFrame(
        {"image_a": list("acxaq"), "image_b": list("bbyxc"), "label": [True, True, True, False, False]}
    )
    truth = Truth(Brief("verification"), table.with_row_index("id"))
    first, second = layout_of(truth).whole.subjects
    assert {*first[:2], *second[:2], first[3], second[4]} == {first[0]}
    assert first[2] == second[2] == second[3]
    assert len({first[0], first[2], first[4]}) == 3
    assert layout_of(truth.where(~table["label"].to_numpy())).whole.clusters.units == 4


@pytest.mark.parametrize("types", [(pl.UInt32, pl.UInt32), (pl.String, pl.String), (pl.Int64, pl.String)])
def test_derived_subjects_give_the_intervals_of_named_ones(types):
    rng = np.random.default_rng(0)
    truth, (scores, _), _ = next(templates(rng, subjects=40))
    a, b = pl.col("image_a"), pl.col("image_b")
    named = replace(truth, table=truth.table.with_columns(subject_a=a, subject_b=b % 40))
    order = rng.permutation(len(scores))
    derived = replace(truth, table=truth.table.with_columns(a.cast(types[0]), b.cast(types[1]))[order])
    ours, expected = VERIFICATION.score(scores[order], derived), VERIFICATION.score(scores, named)
    independent = VERIFICATION.score(scores, replace(truth, table=truth.table.select("id", "label")))
    for key in ("auc", "eer", "tar_at_far_1e-2"):
        assert ours[key].ci == pytest.approx(expected[key].ci, rel=1e-9)
        assert np.ptp(ours[key].ci) > np.ptp(independent[key].ci)


def plain_hash(text):
    data, total = text.encode(), 0
    for place, start in enumerate(range(0, len(data), 8)):
        bits = int.from_bytes(data[start : start + 8], "little") * (2 * place + 1) & MASK
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            bits = (bits ^ bits >> shift) * factor & MASK
        total += bits
    return total & MASK


@pytest.mark.parametrize(
    "texts", [["", "a", "Zoë_0001.jpg", "x" * 8, "y" * 17, "山田"], ["abcdefghijk", "abcdefghijl"], [""], []]
)
def test_the_hash_of_a_name_depends_on_its_bytes_alone(texts):
    keys = hashing.keys_of(pl.Series(texts * 12_000, dtype=pl.String))
    assert keys.astype(np.uint64).tolist() == list(map(plain_hash, texts)) * 12_000


def test_stored_sampling_errors_rest_on_numbers_that_no_upgrade_changes(monkeypatch):
    # If this fails, stored errors no longer pair with new ones: raise SCORING_VERSION.
    monkeypatch.setattr(units, "_MOST_IDS_TO_RANK", 0)
    trials = units.units_of(pl.DataFrame({"id": ["pair-1", "pair-2", "a longer name"]}), ()).trials
    assert trials.astype(np.uint64).tolist() == list(map(plain_hash, ["pair-1", "pair-2", "a longer name"]))
    assert hashing.buckets(trials).tolist() == [3129, 7826, 6252]
    assert bootstrap.draw_weights(1)[-1, :6].tolist() == [5, 118, 19, 61, 38, 3]
