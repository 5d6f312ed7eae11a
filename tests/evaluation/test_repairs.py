import shutil

import polars as pl
import pytest
from django.core.files.storage import default_storage

from benchmark.models import Dataset
from benchmark.models.truths import read_truth
from evaluation.models import Job, Submission
from evaluation.truths.importing import Choices, import_dataset
from facebench.synthetic import datasets
from facebench.tables.problems import Rejected
from tests.world import api, drain, fresh, scores


def load(path, **choices):
    dataset = Dataset.objects.first() or Dataset(slug="mine", kind="table", key="fixed")
    choices = Choices(**{"task": "regression", "scale": (1, 10)} | choices)
    return import_dataset(dataset, [path], choices, correct=True, publish=True)


def lose_the_truth(world):
    kept = {path: path.read_bytes() for path in (world.folder / "files/truth").rglob("*.*")}
    shutil.rmtree(world.folder / "files/truth")
    # As a restart does.
    read_truth.cache_clear()
    return kept


def work_again(times):
    for _ in range(times):
        Job.objects.update(lease_until=None)
        drain()


@pytest.fixture
def table(world):
    return datasets.write_table(world.folder, subjects=60).paths[0]


@pytest.mark.parametrize("sealed", [False, True])
def test_upload_waits_in_plain_sight_until_the_same_files_restore_the_truth(world, table, sealed):
    load(table, sealed=sealed)
    protocol, olga = Dataset.objects.get().protocols.get(), world.user("olga")
    protocol.dataset.organisers.add(olga)
    content = scores(protocol)
    kept = lose_the_truth(world)

    world.queue("lab", protocol, content)
    work_again(5)
    assert Submission.objects.get().waiting
    assert "Import the same files again" in world.browser(olga).get("/organise/datasets/mine/").text
    assert "lacks a file" in world.browser().get(api(protocol, "trials.csv")).text

    assert load(table) == {"main": "restored"}
    assert {path: path.read_bytes() for path in kept} == kept
    work_again(1)
    assert (Submission.objects.get().status, fresh(protocol).versions.count()) == ("scored", 1)
    assert load(table) == {"main": "unchanged"}


def test_each_version_comes_back_from_its_own_files_and_from_no_others(world, table):
    rows = pl.read_csv(table)
    corrected, other = table.with_name("corrected.csv"), table.with_name("other.csv")
    rows.slice(7).write_csv(corrected)
    rows.with_columns(label=pl.col("label").reverse()).write_csv(other)
    load(table)
    load(corrected)
    protocol = Dataset.objects.get().protocols.get()
    lose_the_truth(world)
    for path in (other, table):
        with pytest.raises(Rejected, match=f"version {protocol.truth}, is lost"):
            load(path)
    assert load(corrected) == {"main": "restored"}
    assert all(default_storage.exists(version.truth_file) for version in protocol.versions.all())


@pytest.mark.parametrize("column", ["label", "slice_camera"])
def test_nul_in_the_truth_is_refused(world, column):
    rows = pl.DataFrame({"id": range(40), "label": ["a", "b"] * 20, "slice_camera": ["x"] * 20 + ["y"] * 20})
    rows.with_columns(pl.col(column) + "\0z").write_parquet(world.folder / "truth.parquet")
    with pytest.raises(Rejected, match="NUL"):
        load(world.folder / "truth.parquet", task="classification", scale=None, sealed=False)
