import polars as pl
import pytest

from benchmark.models import Dataset, TruthVersion
from evaluation.jobs.evaluate import work
from evaluation.models import Submission
from facebench.datasets.qlfw import UNOFFICIAL
from facebench.synthetic import datasets
from facebench.tables.problems import Rejected
from tests.world import drain, fresh, scores


@pytest.fixture
def demo(world):
    return datasets.write_table(world.folder, subjects=60)


def rewrite(demo, change):
    change(pl.read_csv(demo.paths[0])).write_csv(demo.paths[0])


def reverse_labels(table):
    return table.with_columns(label=11 - pl.col("label"))


def metric_value(world, protocol, metric="pc"):
    return [row["metrics"][metric]["value"] for row in world.board(protocol)["results"]]


@pytest.mark.parametrize("sealed", [True, False])
def test_same_files_again_change_nothing(world, demo, sealed):
    protocol = world.load(demo, sealed=sealed)
    before = (
        list(TruthVersion.objects.values()),
        list(Dataset.objects.values()),
        vars(fresh(protocol))["revision"],
    )
    world.load(demo, sealed=sealed)
    assert (
        list(TruthVersion.objects.values()),
        list(Dataset.objects.values()),
        fresh(protocol).revision,
    ) == before
    assert protocol.dataset.audit_log.count() == 1


def test_bad_list_names_file_and_line_and_imports_nothing(world):
    demo = datasets.write_lfw(world.folder, folds=2, pairs=5)
    broken = demo.paths[0] / "pairsDevTest.txt"
    lines = broken.read_text().splitlines()
    broken.write_text("\n".join([*lines[:3], "what is this", *lines[4:]]))
    with pytest.raises(Rejected, match=r"pairsDevTest\.txt, line 4"):
        world.load(demo)
    assert not Dataset.objects.exists()


def test_own_table_is_sealed_and_by_approval(world, demo):
    protocol = world.load(demo)
    assert (protocol.sealed, protocol.dataset.needs_approval) == (True, True)
    assert protocol.truth.audit["flagged"] is False


def test_sealed_dataset_is_not_opened_by_a_second_import(world, demo):
    world.load(demo)
    with pytest.raises(Rejected, match="was imported sealed"):
        world.load(demo, sealed=False)


def test_generated_lists_do_not_replace_official_ones(world):
    world.pairs()
    demo = datasets.write_qlfw(world.folder, folds=3, pairs=60, lists=["al"], seed=1)
    for path in demo.paths[0].glob("pairs*"):
        path.write_text(f"# {UNOFFICIAL}\n{path.read_text()}")
    with pytest.raises(Rejected, match="Official lists"):
        world.load(demo)


def test_primary_metric_must_be_one_that_the_truth_supports(world, demo):
    with pytest.raises(Rejected, match="choose from pc"):
        world.load(demo, primary="auc")


@pytest.mark.parametrize("sealed", [True, False])
def test_correction_rescores_in_place_and_switches_when_all_are_done(world, demo, sealed):
    protocol = world.load(demo, sealed=sealed)
    submissions = [
        world.score(team, protocol, skill=skill) for team, skill in (("strong", 0.9), ("weak", 0.1))
    ]
    before = metric_value(world, protocol)
    rewrite(demo, lambda table: reverse_labels(table).reverse())
    world.load(demo, sealed=sealed)
    assert work("small")
    assert metric_value(world, protocol) == before
    drain()
    assert metric_value(world, protocol) == pytest.approx([-value for value in reversed(before)])
    assert list(Submission.objects.order_by("created_at").values_list("id", "created_at", "status")) == [
        (submission.id, submission.created_at, "scored") for submission in submissions
    ]


def test_upload_that_waits_through_a_correction_meets_the_new_truth(world, demo):
    protocol = world.load(demo)
    world.queue("lab", protocol, skill=0.9)
    rewrite(demo, reverse_labels)
    world.load(demo)
    drain()
    assert metric_value(world, protocol)[0] < -0.5


def test_correction_that_removes_a_pair_keeps_each_score_with_its_images(world):
    pairs = {"image_a": list("abcdef"), "image_b": list("uvwxyz"), "label": [0, 1, 0, 1, 0, 1]}
    path = world.folder / "pairs.csv"
    demo = datasets.DemoDataset("table", "pairs", "Pairs", (path,), datasets.ImportOptions("verification"))
    pl.DataFrame(pairs).with_row_index("id").write_csv(path)
    protocol = world.load(demo)
    world.score("lab", protocol, b"id,similarity\n0,0.1\n1,0.9\n2,0.2\n3,0.8\n4,0.3\n5,0.7")
    pl.DataFrame(pairs).tail(5).with_row_index("id").write_csv(path)
    world.load(demo)
    drain()
    assert (fresh(protocol).truth.trials, metric_value(world, protocol, "auc")) == (5, [1.0])


def test_correction_that_adds_trials_is_refused_once_there_are_submissions(world, demo):
    protocol = world.load(demo)
    world.score("lab", protocol)
    rewrite(demo, lambda table: pl.concat([table, table.head(1).with_columns(id=pl.lit("new.jpg"))]))
    with pytest.raises(Rejected, match="under a new slug"):
        world.load(demo)
    assert fresh(protocol).latest_truth == protocol.truth


def test_another_primary_metric_ranks_the_board_anew(world, demo):
    protocol = world.load(demo)
    world.score("lab", protocol)
    world.load(demo, primary="rmse")
    drain()
    assert list(world.board(protocol)["results"][0]["metrics"]) == ["rmse"]


def test_file_for_the_list_before_a_correction_is_still_taken(world, demo):
    protocol = world.load(demo)
    earlier = scores(protocol)
    rewrite(demo, lambda table: table.tail(-3))
    world.load(demo)
    late = world.score("late", protocol, earlier)
    assert "earlier list" in late.notes[0]
    remaining = pl.read_csv(earlier).join(fresh(protocol).truth.load().table, on="id", how="semi")
    assert world.score("new", protocol, remaining.write_csv().encode()).notes == []
    assert [rank for rank, _, _ in world.rows(protocol)] == [1, 1]


def test_correction_cannot_move_trials_between_the_splits(world, demo):
    def split(remainder):
        public = pl.col("subject").str.tail(4).cast(int) % 2 == remainder
        rewrite(
            demo,
            lambda table: table.with_columns(
                split=pl.when(public).then(pl.lit("public")).otherwise(pl.lit("private"))
            ),
        )

    split(0)
    world.score("lab", world.load(demo))
    split(1)
    with pytest.raises(Rejected, match="between the public and the private"):
        world.load(demo)


def test_mistyped_class_can_be_corrected(world):
    path = world.folder / "moods.csv"
    demo = datasets.DemoDataset("table", "moods", "Moods", (path,), datasets.ImportOptions("classification"))
    path.write_text("id,label\na,happy\nb,hapy\nc,sad\nd,sad\n")
    protocol = world.load(demo)
    world.score("lab", protocol, b"id,class\na,happy\nb,happy\nc,sad\nd,sad\n")
    path.write_text(path.read_text().replace("hapy", "happy"))
    world.load(demo)
    drain()
    assert metric_value(world, protocol, "accuracy") == metric_value(world, protocol, "macro_f1") == [1.0]
