"""Classification, distributions and identification."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics

from facebench.datasets.truth import Brief, Truth
from facebench.scoring.registry import TASKS


def scored(task, label, values, **brief):
    truth = Truth(Brief(task, **brief), pl.DataFrame({"id": range(len(label)), "label": label}))
    return TASKS[task].score(np.array(values), truth), TASKS[task].rankable(truth)


def test_classes_keep_the_briefs_order():
    classes = ("low", "mid", "high", "top")
    true, predicted = np.random.default_rng(0).choice([0, 1, 3], (2, 200))
    result, rankable = scored(
        "classification", np.array(classes)[true], predicted, classes=classes, ordered=True
    )
    kappa = metrics.cohen_kappa_score(true, predicted, labels=range(4), weights="quadratic")
    assert result.metrics["kappa"].value == pytest.approx(kappa)
    confusion = result.series["confusion"]
    assert confusion["trials"] == metrics.confusion_matrix(true, predicted, labels=range(4)).ravel().tolist()
    assert (confusion["true"][:4], confusion["predicted"][:4]) == (["low"] * 4, list(classes))
    assert rankable == ["accuracy", "macro_f1", "kappa"]


def test_unordered_classes_have_no_kappa():
    result, rankable = scored("classification", list("abb"), [0, 1, 0], classes=("a", "b"))
    assert "no order" in result.metrics["kappa"].reason
    assert rankable == ["accuracy", "macro_f1"]
    assert result.series["worst"] == {"id": ["2"], "true": ["b"], "predicted": ["a"]}


def test_a_large_confusion_matrix_keeps_the_commonest_classes():
    classes = tuple(map(str, range(500)))
    result, _ = scored("classification", [*classes, "499"], [*range(500), 499], classes=classes)
    confusion = result.series["confusion"]
    assert (len(confusion["trials"]), confusion["true"][-1], confusion["trials"][-1]) == (625, "499", 2)


def test_distributions_are_averaged_per_image():
    true, predicted = np.array([[0.5, 0.5, 0], [1, 0, 0]]), [[0.5, 0.5, 0], [0, 1, 0]]
    result, rankable = scored("distribution", true, predicted, classes=("1", "2", "3"))
    expected = {
        "kl": np.log(1e12) / 2,
        "chebyshev": 0.5,
        "clark": 0.5**0.5,
        "canberra": 1,
        "cosine": 0.5,
        "intersection": 0.5,
    }
    assert {key: metric_value.value for key, metric_value in result.metrics.items()} == pytest.approx(
        expected
    )
    assert result.series["shares"] == {
        "bin": list("123"),
        "true": [0.75, 0.25, 0],
        "predicted": [0.25, 0.75, 0],
    }
    assert rankable[0] == "kl"


def test_a_constant_matrix_identifies_no_one():
    result, rankable = scored("identification", list("abc"), np.ones((3, 3)), classes=tuple("abc"))
    assert result.metrics["rank_1"].value == 0
    assert result.series["cmc"] == {"rank": [1, 2, 3], "rate": [0, 0, 1]}
    assert result.series["gallery"]["subjects"] == [3]
    assert rankable == ["rank_1"]


def test_a_probes_subject_is_its_label():
    subject = np.arange(1000) % 10
    scores = np.eye(10)[subject] * np.where(subject < 7, 1, -1)[:, None]
    result, _ = scored("identification", subject.astype(str), scores, classes=tuple("0123456789"))
    low, high = result.metrics["rank_1"].ci
    by_subject = stats.binomtest(7, 10).proportion_ci(method="wilson")
    assert low < by_subject.low < by_subject.high < high


def test_a_large_gallerys_cmc_is_thinned_and_ends_at_its_size():
    classes = tuple(map(str, range(3000)))
    result, _ = scored("identification", ["2999"], [-np.arange(3000.0)], classes=classes)
    cmc = result.series["cmc"]
    assert len(cmc["rank"]) < 200
    assert (cmc["rank"][-1], cmc["rate"][-2:]) == (3000, [0, 1])
