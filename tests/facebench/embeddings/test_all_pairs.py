import json
from dataclasses import asdict, replace

import numpy as np
import polars as pl
import pytest

import facebench
from facebench.datasets.truth import Brief, Truth
from facebench.embeddings import tiles
from facebench.embeddings.all_pairs import AllPairs, Plan
from facebench.embeddings.vectors import Vectors
from facebench.predictions.names import Names
from facebench.scoring.ranks import rank_intervals
from facebench.scoring.registry import TASKS
from facebench.scoring.result import Result
from tests.facebench.embeddings.brute_force import KINDS, all_scores, awkward, tar

pytestmark = pytest.mark.filterwarnings("error")
TASK, TAR = TASKS["all-pairs"], "tar_at_far_1e-3"


def truth_of(subjects):
    part = pl.Series([("a", "b", None)[subject % 3] for subject in subjects], dtype=pl.Enum(["a", "b"]))
    table = pl.DataFrame({"id": range(len(subjects)), "label": subjects.astype(str), "slice_part": part})
    return Truth(Brief("all-pairs"), table, table.select(image="id"))


def job_of(matrix, truth, metric="cosine"):
    rows = np.arange(len(matrix))
    return AllPairs(Vectors(matrix, rows, Names(pl.Series(rows)), metric), truth)


def model(random, subjects, noise=1.0):
    return np.random.default_rng(0).normal(size=(subjects.max() + 1, 16))[subjects] + noise * random.normal(
        size=(len(subjects), 16)
    )


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("kind", KINDS)
def test_values_are_the_whole_matrixs_in_any_order_and_any_tiles(kind, metric, monkeypatch):
    random = np.random.default_rng([*kind.encode(), *metric.encode()])
    subjects = random.integers(0, 70, 330)
    matrix, truth = awkward(random, kind, subjects), truth_of(subjects)
    result = TASK.score(job_of(matrix, truth, metric).answers(), truth)
    a, b = np.triu_indices(len(subjects), 1)
    scores, same = all_scores(matrix, metric)[a, b], subjects[a] == subjects[b]
    assert result[TAR].value == tar(scores[same], scores[~same], 3)
    assert result["tar_at_far_1e-4"].value == tar(scores[same], scores[~same], 4)
    assert (result.trials, result.failures) == (len(scores), np.isinf(scores).sum())
    descending = np.sort(scores[~same])[::-1]
    for far, true in zip(*result.series["roc"].values(), strict=True):
        assert true == pytest.approx((scores[same] > descending[round(far * len(descending))]).mean())
    threshold = descending[len(descending) // 1000]
    for number, part in enumerate(result.slices):
        within = (subjects[a] % 3 == number) & (subjects[b] % 3 == number)
        genuine, impostor = scores[within & same], scores[within & ~same]
        assert part.counts == {
            "genuine": len(genuine),
            "impostor": len(impostor),
            "failures": np.isinf(scores[within]).sum(),
        }
        assert part.metrics[TAR].value == tar(genuine, impostor, 3)
        assert part.metrics["fmr_at_far_1e-3"].value == (impostor > threshold).mean()
        assert part.metrics["fnmr_at_far_1e-3"].value == (genuine <= threshold).mean()

    monkeypatch.setattr(tiles, "BLOCK", int(random.integers(20, 90)))
    shuffled = replace(truth, table=truth.table[random.permutation(len(subjects))])
    job = job_of(matrix, shuffled, metric)
    plan = job.plan(int(random.integers(40, 200)))
    parts = [job.tile(plan, number) for number in random.permutation(plan.tiles)]
    assert TASK.score(job.merged(plan, parts), shuffled) == result
    assert Result.from_json(json.loads(json.dumps(result.to_json(), allow_nan=False))) == result


@pytest.fixture(scope="module")
def small():
    subjects = np.arange(600) // 5
    return subjects, model(np.random.default_rng(1), subjects), truth_of(subjects)


def test_workers_share_tiles_through_files(small, tmp_path):
    _, matrix, truth = small
    plan = Plan(**json.loads(json.dumps(asdict(job_of(matrix, truth).plan(200)), allow_nan=False)))
    for number in range(plan.tiles):
        np.save(tmp_path / f"{number}.npy", job_of(matrix, truth).tile(plan, number))
    parts = [np.load(path) for path in tmp_path.iterdir()]
    job = job_of(matrix, truth)
    np.save(tmp_path / "answers.npy", job.merged(plan, parts + parts[:2]))
    assert TASK.score(np.load(tmp_path / "answers.npy"), truth) == TASK.score(job.answers(), truth)
    with pytest.raises(ValueError, match="tiles"):
        job.merged(plan, parts[1:])


def test_floor_that_was_too_high_changes_nothing(small):
    _, matrix, truth = small
    job = job_of(matrix, truth)
    plan = replace(job.plan(), floors=[0.95] * 3)
    merged = job.merged(plan, [job.tile(plan, number) for number in range(plan.tiles)])
    assert TASK.score(merged, truth) == TASK.score(job.answers(), truth)


def test_intervals_and_tests_are_those_of_the_same_pairs_as_a_list(small):
    subjects, matrix, truth = small
    other = matrix + 0.4 * np.random.default_rng(2).normal(size=matrix.shape)
    a, b = np.triu_indices(len(subjects), 1)
    columns = {"label": subjects[a] == subjects[b], "subject_a": subjects[a], "subject_b": subjects[b]}
    listed = Truth(Brief("verification"), pl.DataFrame(columns).with_row_index("id"))
    scores = [all_scores(each, "cosine")[a, b] for each in (matrix, other)]
    answers = [job_of(each, truth).answers() for each in (matrix, other)]
    ours, theirs = TASK.score(answers[0], truth), TASKS["verification"].score(scores[0], listed)
    assert ours[TAR].ci == pytest.approx(theirs[TAR].ci, abs=2e-3)
    assert ours["tar_at_far_1e-4"].ci == pytest.approx(theirs["tar_at_far_1e-4"].ci, abs=2e-3)
    ours, theirs = TASK.compare(*answers, truth), TASKS["verification"].compare(*scores, listed)
    assert ours[TAR].difference == theirs[TAR].difference
    assert ours[TAR].ci == pytest.approx(theirs[TAR].ci, abs=2e-3)
    assert [part.value for part in ours.slices] == ["a", "b"]


@pytest.mark.parametrize("images", [120, 600])
def test_rank_intervals_part_a_good_model_from_a_bad_one_and_not_from_its_twin(images):
    subjects, random = np.arange(images) // 5, np.random.default_rng(3)
    truth, good = truth_of(subjects), model(random, subjects, 0.5)
    models = good, good + 1e-3 * random.normal(size=good.shape), model(random, subjects, 2)
    assessed = [TASK.assess(job_of(each, truth).answers(), truth) for each in models]
    assessed.sort(key=lambda each: -each.result[TAR].value)
    points, errors = (
        [each.result[TAR].value for each in assessed],
        [each.sampling_error(TAR) for each in assessed],
    )
    rows = rank_intervals(points, errors, higher_is_better=True)
    assert [(row.low, row.high) for row in rows] == [(1, 2), (1, 2), (3, 3)]


def test_answers_of_another_truth_are_refused(small):
    subjects, matrix, truth = small
    with pytest.raises(ValueError, match="another truth"):
        TASK.score(job_of(matrix, truth).answers(), truth.where(subjects > 3))


def test_progress_reaches_its_end_and_scores_are_refused(small, tmp_path):
    subjects, matrix, _ = small
    pl.DataFrame({"image": range(600), "subject": subjects}).write_csv(tmp_path / "list.csv")
    protocol, steps = facebench.load("image-list", tmp_path / "list.csv"), []
    protocol.score_embeddings(matrix, progress=lambda *step: steps.append(step))
    assert steps[-1][0] == steps[-1][1] == len(steps)
    with pytest.raises(facebench.Rejected, match="scored from embeddings"):
        protocol.score(matrix[:, 0])
    with pytest.raises(facebench.Rejected, match="another order"):
        protocol.score_embeddings(np.random.default_rng(0).permutation(matrix))
