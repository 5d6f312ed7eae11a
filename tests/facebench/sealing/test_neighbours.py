"""Lists in which one pair helps to decide another."""

import numpy as np
import polars as pl
import pytest

from facebench.datasets.columns import pair_truth
from facebench.sealing.audit import audit
from facebench.sealing.pairs import draw_pairs

pytestmark = pytest.mark.slow


def listed(rows):
    return pair_truth(pl.DataFrame(rows, schema=["image_a", "image_b", "label"], orient="row"))


def four_cycles(cycles):
    ends = [("a1", "a2"), ("b1", "b2"), ("a1", "b1"), ("a2", "b2")]
    return [(f"{n}{a}", f"{n}{b}", a[0] == b[0]) for n in range(cycles) for a, b in ends]


def separate(pairs):
    return [(f"{n}x", f"{n}y", n % 2 == 0) for n in range(pairs)]


def drawn():
    images = {f"s{one}": [f"s{one}/{number}.jpg" for number in range(2 + one % 7)] for one in range(900)}
    table = draw_pairs(images, pairs=1600, folds=None, seed=0)
    return pair_truth(table.drop("id").with_columns(pl.col("label").cast(bool)))


def accuracies(truth):
    """Of a synthetic model that is 85% right: alone, and with each score weighed against its neighbours'."""
    labels = truth.table["label"].to_numpy()
    scores = np.random.default_rng(0).normal(np.where(labels, 1.036, -1.036))
    a, b = truth.trials(sealed=True).table.select("image_a", "image_b").to_numpy().astype(str).T
    beside = sum(np.equal.outer(one, other) for one in (a, b) for other in (a, b)).astype(float)
    np.fill_diagonal(beside, 0)
    opposite = (beside @ (beside @ scores) - beside.sum(axis=1) * scores) / 2
    return [np.mean((each > 0) == labels) for each in (scores, scores - beside @ scores + opposite)]


def test_four_cycles_lift_a_weak_model_and_are_flagged(sealed):
    truth = sealed(listed(four_cycles(400)))
    assert accuracies(truth) == pytest.approx([0.85, 0.98], abs=0.03)
    found = audit(truth)
    assert (found.flagged, found.score) == (True, 1)
    assert "One pair helps to decide another" in found.finding


def test_drawn_pairs_lift_no_model_and_pass(sealed):
    truth = sealed(drawn())
    alone, together = accuracies(truth)
    assert together == alone == pytest.approx(0.85, abs=0.02)
    assert not audit(truth).flagged


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param(four_cycles(100) + separate(1600), id="a fifth in four-cycles"),
        pytest.param(
            [(f"probe{n}", f"{n}-{k}", k == 0) for n in range(200) for k in range(5)], id="one match in five"
        ),
        pytest.param(separate(300) * 2, id="each pair twice"),
    ],
)
def test_other_shapes_that_tie_labels_together_are_flagged(sealed, rows):
    found = audit(sealed(listed(rows)))
    assert found.flagged
    assert "One pair helps to decide another" in found.finding


@pytest.mark.parametrize(("images", "genuine"), [(3000, 0.5), (300, 0.5), (60, 0.5), (100, 0.03)])
def test_pairs_that_share_images_pass_while_their_labels_are_independent(sealed, images, genuine):
    random = np.random.default_rng(images)
    ends = {tuple(sorted(random.choice(images, 2, replace=False))) for _ in range(1500)}
    assert not audit(
        sealed(listed([(f"i{a}", f"i{b}", random.random() < genuine) for a, b in sorted(ends)]))
    ).flagged
