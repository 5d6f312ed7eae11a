import json
from dataclasses import asdict, replace

import numpy as np
import polars as pl
import pytest

from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions
from facebench.datasets.truth import Brief, Truth
from facebench.sealing.audit import audit
from facebench.sealing.findings import CAUSES, NEW_NAMES, NEW_PAIRS
from facebench.sealing.image_lists import read_images
from facebench.sealing.pairs import draw_pairs


def causes(found):
    return {kind for kind, words in CAUSES.items() if words in found.finding}


def labelled(task, rows=120):
    """Labels that rise with the id's number."""
    rising = np.linspace(0, 1, rows)
    labels = {
        "regression": rising,
        "classification": [f"c{row * 3 // rows}" for row in range(rows)],
        "distribution": np.column_stack([1 - rising, rising]),
        "verification": rising > 0.8,
    }
    classes = {"classification": ("c0", "c1", "c2"), "distribution": ("1", "2")}.get(task, ())
    return Truth(Brief(task, (0, 1), classes), pl.DataFrame({"id": range(rows), "label": labels[task]}))


@pytest.mark.parametrize("task", ["regression", "classification", "distribution", "verification"])
def test_telling_ids_are_flagged_until_they_are_replaced(sealed, task):
    kept, blind = (audit(sealed(labelled(task), keep_ids=keep)) for keep in (True, False))
    assert (kept.flagged, causes(kept)) == (True, {"names"})
    assert kept.finding.startswith("This is severe")
    assert kept.finding.endswith(NEW_NAMES)
    assert not blind.flagged
    assert json.loads(json.dumps(asdict(blind))) == asdict(blind)


def test_a_telling_order_is_flagged(sealed):
    truth = sealed(labelled("regression"))
    assert causes(audit(replace(truth, table=truth.table.sort("label")))) == {"order"}


def test_a_telling_extension_is_flagged(sealed):
    truth = sealed(labelled("verification"))
    extension = pl.when("label").then(pl.lit(".jpg")).otherwise(pl.lit(".png"))
    assert audit(replace(truth, table=truth.table.with_columns(image=pl.col("id") + extension))).flagged


def test_rare_genuine_pairs_are_audited_in_a_long_list(sealed):
    # Like IJB's lists, where a genuine pair's images are in few other pairs.
    random = np.random.default_rng(0)
    a, b = np.concatenate([random.integers(1000, size=(2, 50_000)), np.arange(1000, 1200).reshape(2, -1)], 1)
    table = pl.DataFrame({"image_a": a, "image_b": b, "label": a >= 1000}).with_row_index("id")
    found = audit(sealed(Truth(Brief("verification"), table)))
    assert found.flagged
    assert "graph" in causes(found)


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_a_tiny_list_has_no_score(task):
    found = audit(labelled(task, rows=9))
    assert (found.score, found.flagged) == (None, False)


@pytest.mark.slow
def test_lfws_list_is_flagged_as_published_and_even_when_sealed(data, sealed):
    truth = read_dataset("lfw", [data / "lfw/pairs.txt"], ImportOptions()).protocols[0].truth
    kept = audit(sealed(truth, keep_ids=True, published=True))
    assert kept.score > 0.99
    # New names alone would end in a second flag.
    assert kept.finding.endswith(NEW_PAIRS)
    for key in (b"one", b"two"):
        found = audit(sealed(truth, key=key))
        assert (found.flagged, causes(found)) == (True, {"graph", "neighbours"})
        assert found.score > 0.65
        assert found.finding.startswith("This is serious")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_pairs_drawn_from_lfws_people_stay_at_chance(data, sealed, seed, tmp_path):
    draw_pairs(read_images(data / "lfw/people.txt"), pairs=3600, folds=None, seed=seed).write_csv(
        tmp_path / "t.csv"
    )
    truth = read_dataset("table", [tmp_path / "t.csv"], ImportOptions("verification")).protocols[0].truth
    assert len(truth.table) == 3600
    found = audit(sealed(truth, key=bytes([seed])))
    assert found.score <= 0.54
    assert not found.flagged


def test_a_protocol_that_issues_no_list_has_nothing_to_audit():
    truth = labelled("verification")
    assert audit(truth).flagged
    found = audit(replace(truth, brief=replace(truth.brief, embeddings_only=True)))
    assert (found.score, found.flagged) == (None, False)
