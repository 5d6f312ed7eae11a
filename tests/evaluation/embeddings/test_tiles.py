"""All pairs as jobs."""

from datetime import timedelta

import polars as pl
import pytest

from evaluation.embeddings import tiles
from evaluation.jobs import orphans
from evaluation.jobs.evaluate import work
from evaluation.models import Job, Submission, Work
from facebench.synthetic import datasets
from facebench.synthetic.predictions import embeddings
from tests.world import drain, fresh


@pytest.fixture
def demo(world):
    return datasets.write_image_list(world.folder, subjects=600)


@pytest.fixture
def protocol(world, demo):
    return world.load(demo, sealed=False)


@pytest.fixture
def start(world, protocol, monkeypatch):
    """Uploads, and runs the job that queues the tiles."""

    def upload(team):
        monkeypatch.setattr(tiles, "OPERATIONS_PER_SECOND", 1e7)
        accepted = world.embed(team, protocol, vectors(protocol), protocols="all-pairs").json()
        assert work("small")
        return Submission.objects.get(id=accepted["submissions"][0]["id"])

    return upload


def vectors(protocol):
    return embeddings(protocol.truth.load(), skill=0.5, seed=0)


def answer(world, submission):
    return world.browser(submission.user).get(f"/api/v1/submissions/{submission.id}/").json()


def test_tiles_show_progress_and_give_the_result_of_one_attempt(world, protocol, start, monkeypatch):
    whole = world.embedded("whole", protocol, vectors(protocol), protocols="all-pairs")["all-pairs"]
    tiled = start("tiled")
    count = Job.objects.filter(kind=Work.TILE).count()
    assert count > 3
    assert not work("small")
    work("large")
    assert answer(world, tiled)["progress"] == pytest.approx(1 / count)
    assert "% of the pairs" in world.browser(tiled.user).get(tiled.upload_url).text
    monkeypatch.setattr(orphans, "YOUNG", timedelta(0))
    assert orphans.sweep() == 0
    drain()
    assert answer(world, tiled)["result"] == answer(world, whole)["result"]
    assert not list(world.folder.rglob("tile-*"))


def test_another_teams_upload_passes_between_tiles(world, protocol, start):
    tiled = start("tiled")
    other = world.embed("other", protocol, vectors(protocol), protocols="identification").json()
    Job.objects.update(queue="large")
    work("large"), work("large")
    assert Submission.objects.get(id=other["submissions"][0]["id"]).status == "scored"
    assert answer(world, tiled)["status"] == "running"


def test_tile_that_keeps_failing_fails_the_submission(world, start):
    tiled = start("tiled")
    Job.objects.filter(kind=Work.TILE).update(attempt=3)
    drain()
    assert answer(world, tiled)["status"] == "failed"
    assert not Job.objects.exists()


def test_correction_is_tiled_too_and_a_newer_one_takes_its_place(world, demo, protocol, start):
    tiled, table = start("tiled"), pl.read_csv(demo.paths[0])
    drain()
    for removed in (1, 2):
        table[:-removed].write_csv(demo.paths[0])
        world.load(demo, sealed=False)
        assert work("small")
        assert Job.objects.filter(kind=Work.TILE).exists()
        assert fresh(protocol).truth == protocol.truth
    drain()
    images = len(table) - 2
    assert answer(world, tiled)["result"]["trials"] == images * (images - 1) // 2
    assert not Job.objects.exists()
