import pytest

from facebench.datasets.registry import read_dataset
from facebench.scoring.registry import TASKS
from facebench.synthetic.datasets import write_demo
from facebench.synthetic.predictions import predictions
from tests.scoring import score_file


def read_demo(folder):
    return {each.slug: read_dataset(each.kind, each.paths, each.options) for each in write_demo(folder)}


def truths_of(specs):
    return {f"{slug}/{each.slug}": each.truth for slug, spec in specs.items() for each in spec.protocols}


@pytest.fixture(scope="module")
def specs(tmp_path_factory):
    return read_demo(tmp_path_factory.mktemp("demo"))


@pytest.fixture
def score(specs, tmp_path):
    def result(name, skill):
        truth, path = truths_of(specs)[name], tmp_path / "entry.csv"
        predictions(truth, skill=skill, seed=1).write_csv(path)
        return score_file(path, truth)

    return result


def test_demo_has_every_task_and_imports_without_a_note_or_a_papers_values(specs):
    assert {truth.brief.task for truth in truths_of(specs).values()} == {
        name for name, task in TASKS.items() if not task.pairs_all_rows
    }
    assert all("not the official" in note for spec in specs.values() for note in spec.notes)
    assert not any(protocol.reported for spec in specs.values() for protocol in spec.protocols)


def test_demo_is_the_same_each_time(specs, tmp_path):
    for first, second in zip(truths_of(specs).values(), truths_of(read_demo(tmp_path)).values(), strict=True):
        assert first.digest == second.digest
        assert predictions(first, skill=0.5, seed=3).equals(predictions(second, skill=0.5, seed=3))


@pytest.mark.parametrize(
    "name",
    [
        "demo-beauty/cv5",
        "demo-beauty/cv5-classes",
        "demo-beauty/cv5-distribution",
        "demo-pairs/view1",
        "demo-quality/view2-al",
        "demo-ageing/age-gap",
        "demo-mirror/half",
        "demo-challenge/main",
    ],
)
def test_entries_get_better_with_skill(specs, score, name):
    truth = truths_of(specs)[name]
    task = TASKS[truth.brief.task]
    metric = task.metric(task.rankable(truth)[0])
    values = [score(name, skill).metrics[metric.key].value for skill in (0, 0.5, 1)]
    assert values == sorted(set(values), reverse=not metric.higher_is_better)


@pytest.mark.parametrize(
    ("name", "metric", "by", "easy", "hard"),
    [
        ("demo-quality/view2-al", "accuracy", "level", "1", "4"),
        ("demo-ageing/verification", "accuracy", "age_gap", "1-2", "10+"),
        ("demo-mirror/collected", "rank_1", "occlusion", "vanilla", "hat"),
    ],
)
def test_entries_are_worse_on_harder_slices(score, name, metric, by, easy, hard):
    values = {part.value: part.metrics[metric].value for part in score(name, 0.6).slices if part.by == by}
    assert values[hard] < values[easy] - 0.03


def test_a_few_pairs_fail(score):
    result = score("demo-quality/view2-al", 0.5)
    assert 0 < result.failures < 0.02 * result.trials


def test_mirroring_recovers_part_of_the_gain(score):
    half, mirrored, collected = (
        score(f"demo-mirror/{gallery}", 0.6).metrics["rank_1"].value
        for gallery in ("half", "mirrored", "collected")
    )
    assert half < mirrored < collected
