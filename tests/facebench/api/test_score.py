"""`facebench.load`, `score` and `compare`."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

import facebench
from facebench.cli.main import main
from facebench.datasets.registry import TABLE_TASKS
from facebench.scoring.registry import TASKS


def keyed(pairs, scores):
    return {"id": pairs.trials["id"], "similarity": scores}


FORMS = {
    "array": lambda pairs, scores: scores,
    "column": lambda pairs, scores: scores[:, None],
    "list": lambda pairs, scores: scores.tolist(),
    "list of numpy scalars": lambda pairs, scores: list(scores),
    "list of arrays of one": lambda pairs, scores: list(scores[:, None]),
    "dict by id": lambda pairs, scores: dict(zip(pairs.trials["id"][::-1], scores[::-1], strict=True)),
    "dict by images": lambda pairs, scores: {
        (row["image_b"], row["image_a"]): score for row, score in zip(pairs.trials, scores, strict=True)
    },
    "dict of columns": keyed,
    "records": lambda pairs, scores: pl.DataFrame(keyed(pairs, scores)).reverse().to_dicts(),
    "polars frame": lambda pairs, scores: pl.DataFrame(keyed(pairs, scores)).sort("similarity"),
    "polars series": lambda pairs, scores: pl.Series(scores),
    "pandas frame": lambda pairs, scores: pd.DataFrame(keyed(pairs, scores)).sort_values("similarity"),
    "pandas frame of the trials": lambda pairs, scores: pd.DataFrame(pairs.trials).assign(score=scores),
    "pandas series": lambda pairs, scores: pd.Series(scores),
    "sorted pandas series": lambda pairs, scores: pd.Series(scores).sort_values(),
    "pandas series by id": lambda pairs, scores: pd.Series(scores, pairs.trials["id"]).sort_values(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_in_memory_gives_the_files_result(form, pairs, scores, tmp_path):
    pl.DataFrame(keyed(pairs, scores.astype(float))).write_csv(tmp_path / "scores.csv")
    result = pairs.score(FORMS[form](pairs, scores))
    assert result.metrics == pairs.score(str(tmp_path / "scores.csv")).metrics
    assert result["auc"].value == pytest.approx(roc_auc_score(pairs.spec.truth.table["label"], scores))


def with_one(scores, cell):
    return [*scores[:7].tolist(), cell, *scores[8:].tolist()]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda scores: np.array(with_one(scores, np.nan)), "Row 8: .*FAIL"),
        (lambda scores: np.full(len(scores), np.nan), "FAIL"),
        (lambda scores: with_one(scores, None), "Row 8: .*empty"),
        (lambda scores: with_one(scores, np.inf), "Row 8"),
        (lambda scores: np.ma.masked_greater(scores, 3), "FAIL"),
        (lambda scores: scores[1:], "239 rows"),
        (lambda scores: -scores, "run backwards"),
        (lambda scores: np.random.default_rng(0).permutation(scores), "order"),
        (lambda scores: [scores[:200], scores[200:]], "Join batches"),
        (lambda scores: scores.reshape(2, 4, -1), "shape"),
        (lambda scores: [], "no answers"),
        (lambda scores: {}, "no answers"),
        (lambda scores: {"p0001": 0.5}, "No row for 239"),
        (lambda scores: {"id": ["p0001"], "score": scores}, "from 1 to 240"),
        (lambda scores: iter(scores), "holds no answers"),
        (lambda scores: None, "holds no answers"),
        (lambda scores: "missing.csv", "no such file"),
    ],
)
def test_bad_answers_are_rejected_with_the_cause(spoil, cause, pairs, scores):
    with pytest.raises(facebench.Rejected, match=cause) as raised:
        pairs.score(spoil(scores))
    assert isinstance(raised.value, ValueError)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_a_task_scores_no_nan_even_when_called_directly(pairs):
    with pytest.raises(ValueError, match="NaN"):
        TASKS["verification"].score(np.full(len(pairs.trials), np.nan), pairs.spec.truth)


def test_fail_and_polarity_mean_what_they_do_in_a_file(pairs, scores):
    assert pairs.score(with_one(scores, "FAIL")).failures == 1
    assert pairs.score(-scores, polarity="distance").metrics.items() > pairs.score(scores).metrics.items()
    with pytest.raises(facebench.Rejected, match="`similarity` or `distance`"):
        pairs.score(scores, polarity="distances")


def test_without_intervals_the_values_are_the_same(pairs, scores):
    quick, full = pairs.score(scores, intervals=False), pairs.score(scores)
    assert quick.scalars() == full.scalars()
    assert quick["accuracy"].ci is None
    assert full["accuracy"].ci[0] < full["accuracy"].value < full["accuracy"].ci[1]
    with pytest.raises(KeyError, match="accuracy, auc"):
        full["acc"]


def test_json_is_what_the_command_prints(pairs, scores, lists, tmp_path):
    np.save(tmp_path / "scores.npy", scores)
    printed = CliRunner().invoke(main, ["score", "lfw", str(lists), str(tmp_path / "scores.npy"), "--json"])
    assert json.loads(printed.stdout) == json.loads(
        json.dumps(pairs.score(tmp_path / "scores.npy").to_json())
    )


def test_ratings_and_classes_follow_the_order_of_the_images(beauty):
    ratings = facebench.load("scut-fbp5500", beauty)
    labels = dict(ratings.spec.truth.table.select("id", "label").rows())
    scalars = ratings.score([labels[image] + 0.25 for image in ratings.images]).scalars()
    assert (scalars["mae"], scalars["mae/gender=female"]) == pytest.approx((0.25, 0.25))
    classes = facebench.load("scut-fbp5500", beauty, protocol="cv5-classes")
    grades = classes.spec.truth.table["label"].cast(int).to_numpy()
    by_id = dict(zip(classes.images, np.eye(5)[grades - 1] * 0.5 + 0.1, strict=True))
    assert classes.score(grades)["accuracy"].value == classes.score(by_id)["accuracy"].value == 1


def test_identification_takes_a_matrix_or_a_dict_by_subject(busts):
    subjects, labels = busts.spec.truth.brief.classes, busts.spec.truth.table["label"].to_numpy()
    matrix = np.random.default_rng(0).normal(2 * np.equal.outer(labels, subjects))
    rows = (dict(zip(subjects[::-1], row[::-1], strict=True)) for row in matrix)
    expected = np.mean(np.array(subjects)[matrix.argmax(axis=1)] == labels)
    assert busts.score(matrix)["rank_1"].value == expected
    assert busts.score(dict(zip(busts.trials["id"], rows, strict=True)))["rank_1"].value == expected
    assert len(busts.images) == len(labels) + len(busts.spec.truth.brief.gallery)


def test_comparison_is_not_changed_by_reusing_the_buffer(pairs, scores):
    buffer = scores.astype(float)
    better = pairs.score(buffer)
    buffer += np.random.default_rng(1).normal(0, 2, len(buffer))
    worse = pairs.score(buffer)
    difference = facebench.compare(better, worse)["auc"]
    assert difference.difference == pytest.approx(better["auc"].value - worse["auc"].value)
    assert difference.p < 0.001


def test_only_results_on_the_same_trials_are_compared(pairs, scores, lists, busts):
    again = facebench.load("lfw", lists / "pairs.txt")
    assert facebench.compare(pairs.score(scores), again.score(scores))["auc"].p == 1
    perfect = np.equal.outer(busts.spec.truth.table["label"].to_numpy(), busts.spec.truth.brief.classes)
    with pytest.raises(facebench.Rejected, match="different protocols"):
        facebench.compare(pairs.score(scores), busts.score(perfect + 0.5))


def test_results_show_as_tables_in_which_users_text_stays_text(tmp_path):
    labels = np.linspace(1, 5, 40)
    truth = {"id": range(40), "label": labels, "slice_camera": ["<b>[red]", "phone"] * 20}
    pl.DataFrame(truth).write_csv(tmp_path / "truth.csv")
    ratings = facebench.load("table", tmp_path / "truth.csv", task="regression", scale=(1, 5))
    result = ratings.score(labels * 0.9 + 0.1)
    assert "MAE" in repr(result)
    assert "<b>[red]" in str(result)
    assert "<td>0.2000</td>" in result._repr_html_()
    assert "<td>&lt;b&gt;[red]</td>" in result._repr_html_()
    assert "+0.2000" in repr(facebench.compare(result, ratings.score(labels)))


def test_load_takes_several_paths_and_names_what_is_wrong(lists):
    halves = [lists / "pairsDevTrain.txt", lists / "pairsDevTest.txt"]
    assert len(facebench.load("lfw", halves).trials) == len(facebench.load("lfw", *halves).trials) == 320
    for call, cause in (
        (lambda: facebench.load("lwf", lists), "The kinds are"),
        (lambda: facebench.load("lfw", lists / "none.txt"), "no such file"),
        (lambda: facebench.load("lfw", lists, protocol="view3"), "They hold view2, view1"),
    ):
        with pytest.raises(facebench.Rejected, match=cause):
            call()


def test_trials_are_plain_rows_and_survive_pickling(pairs, scores):
    copy = pickle.loads(pickle.dumps(pairs))
    assert copy.trials.columns == ["id", "image_a", "image_b", "fold"]
    assert copy.trials[-1] == copy.trials[239:][0] == list(pairs.trials)[-1]
    assert copy.images[:2] == [copy.trials[0]["image_a"], copy.trials[0]["image_b"]]
    assert sorted(copy.images) == sorted({*pairs.trials["image_a"], *pairs.trials["image_b"]})
    assert copy.score(scores).metrics == pairs.score(scores).metrics


def test_help_names_the_tasks_that_a_table_can_have():
    assert set(TABLE_TASKS) == {name for name, task in TASKS.items() if task.table_import}
