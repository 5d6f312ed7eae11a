import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from facebench.datasets.columns import pair_truth, slice_column
from facebench.exports import card
from facebench.exports.bundle import bundle
from facebench.exports.context import Context
from facebench.plots.plot import Entry
from facebench.scoring.verification import VERIFICATION

VERSIONS = ("or-0", "gb-1", "gb-2", "co-1")
LOSSES = ("accuracy_loss", "fnmr_rise", "fmr_rise", "auc_loss")


def study(pairs):
    """Synthetic pairs, version after version. No two share a subject."""
    pair, version = np.tile(np.arange(pairs), len(VERSIONS)), pl.Series(np.repeat(VERSIONS, pairs))
    table = {
        "label": pair % 2 == 0,
        "fold": pair // 2 % 5,
        "subject_a": pair,
        "subject_b": pair + pair % 2 * pairs,
    }
    return pair_truth(
        pl.DataFrame(table).with_columns(
            slice_column("impairment", version.str.head(2), ["or", "gb", "co"]),
            slice_column("level", version.str.tail(1), ["0", "1", "2"]),
            slice_column("impairment_level", version, VERSIONS),
            pair=pair,
            clean=version == "or-0",
        )
    )


def scores(pairs, seed=0):
    """Blur lowers genuine scores. The contrast change alters nothing."""
    random, genuine = np.random.default_rng(seed), np.arange(pairs) % 2 == 0
    clean = random.normal(3 * genuine)
    blurred = [clean - drop * genuine + random.normal(0, 0.3, pairs) for drop in (0.2, 1.5)]
    return np.concatenate([clean, *blurred, clean])


def by_version(result):
    return {part.value: part.metrics for part in result.slices}


@pytest.fixture(scope="module")
def result():
    return VERIFICATION.score(scores(400), study(400))


def test_a_loss_is_the_gap_to_the_same_pairs_when_clean(result):
    found, (clean, _, blurred, _) = by_version(result), scores(400).reshape(4, -1)
    before, after, labels = found["or-0"], found["gb-2"], np.arange(400) % 2 == 0
    assert [after[key].value for key in LOSSES] == pytest.approx(
        [
            before["accuracy"].value - after["accuracy"].value,
            after["fnmr"].value - before["fnmr"].value,
            after["fmr"].value - before["fmr"].value,
            roc_auc_score(labels, clean) - roc_auc_score(labels, blurred),
        ]
    )
    assert after["accuracy_loss"].ci[0] > 0.05


def test_only_a_slice_that_has_each_pair_once_and_impaired_has_losses(result):
    having = [version for version, metrics in by_version(result).items() if "accuracy_loss" in metrics]
    assert having == ["co", "2", "gb-1", "gb-2", "co-1"]
    assert not set(LOSSES) & set(result.metrics)


def test_pairing_narrows_the_interval_but_never_to_a_point(result):
    found = by_version(result)
    assert np.ptp(found["gb-1"]["accuracy_loss"].ci) < np.ptp(found["gb-1"]["accuracy"].ci)
    unchanged = found["co-1"]["accuracy_loss"]
    assert unchanged.value == 0
    # Close to the rule of three for an event that was never seen.
    assert unchanged.ci == pytest.approx((-2.8 / 400, 2.8 / 400), rel=0.02)
    assert found["co-1"]["auc_loss"].ci == pytest.approx(unchanged.ci)


def test_the_order_of_rows_changes_no_loss(result):
    truth, order = study(400), np.random.default_rng(0).permutation(1600)
    shuffled = VERIFICATION.score(scores(400)[order], type(truth)(truth.brief, truth.table[order]))
    for key in LOSSES:
        ours, theirs = (by_version(each)["gb-2"][key] for each in (result, shuffled))
        assert (ours.value, *ours.ci) == pytest.approx((theirs.value, *theirs.ci))


def test_a_split_that_parts_a_pair_from_its_clean_twin_gives_no_loss():
    kept = np.arange(400) != 7
    assert "auc_loss" not in by_version(VERIFICATION.score(scores(100)[kept], study(100).where(kept)))["gb-2"]


@pytest.mark.slow
def test_intervals_hold_the_true_loss():
    many = by_version(VERIFICATION.score(scores(100_000, seed=999), study(100_000), intervals=False))
    truth = study(200)
    runs = [by_version(VERIFICATION.score(scores(200, seed), truth)) for seed in range(100)]
    for version in ("gb-1", "gb-2"):
        for key in ("accuracy_loss", "auc_loss"):
            cis = [run[version][key].ci for run in runs]
            held = sum(low <= many[version][key].value <= high for low, high in cis)
            assert held >= 90, (version, key)


@pytest.mark.slow
def test_losses_reach_the_card_and_the_report(result):
    sheet, *others = card.parts(result, VERIFICATION.metrics)
    assert [(row[0].name, row[1]) for row in sheet.rows] == [
        ("Gaussian blur, level 1", 400),
        ("Gaussian blur, level 2", 400),
        ("Contrast change, kind 1", 400),
    ]
    assert not any(set(LOSSES) & set(other.keys) for other in others)
    files = bundle(
        Context(dataset="Synthetic", protocol="Paired", primary="accuracy"), [Entry("Ours", result)]
    )
    loss = by_version(result)["gb-2"]["accuracy_loss"]
    drawn = pl.read_csv(files["plots/accuracy-loss.csv"]).filter(impairment="gb", level=2)
    assert drawn.select("accuracy_loss", "ci_low", "ci_high").row(0) == pytest.approx((loss.value, *loss.ci))
    assert f"{100 * loss.value:.2f}".encode() in files["tables/losses.tex"]
    assert b"its interval is paired" in files["methods.tex"]
