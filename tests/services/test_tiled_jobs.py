"""A worker is killed in the middle of a tile."""

from contextlib import ExitStack

import numpy as np
import polars as pl
import pytest

import facebench
from tests.servers import Redis, Site, kill, wait_for

IMAGES = 20_000
TILES = "FROM evaluation_job WHERE key LIKE 'tile %'"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random, subjects = (
        tmp_path_factory.mktemp("tiled"),
        np.random.default_rng(0),
        np.arange(IMAGES) // 4,
    )
    pl.DataFrame({"image": [f"{row}.jpg" for row in range(IMAGES)], "subject": subjects}).write_csv(
        folder / "list.csv"
    )
    vectors = random.normal(size=(IMAGES // 4, 256))[subjects] + random.normal(0, 2, (IMAGES, 256))
    np.save(folder / "embeddings.npy", vectors.astype(np.float32))
    return folder


@pytest.fixture(scope="module")
def expected(folder):
    result = facebench.load("image-list", folder / "list.csv").score_embeddings(folder / "embeddings.npy")
    return result.to_json()["metrics"]


@pytest.mark.parametrize("broker", [False, True], ids=["built-in", "celery"])
def test_killed_worker_costs_one_tile_and_the_result_is_the_same(folder, expected, program, tmp_path, broker):
    with ExitStack() as running:
        settings = {"BROKER_URL": running.enter_context(Redis(tmp_path, program)).url} if broker else {}
        site = Site(tmp_path, "--processes", 1, JOB_SECONDS=40, **settings)
        site.run("import", "image-list", folder / "list.csv", "--slug", "many", "--open")
        client = site.client(site.add_user("lab")["token"])
        running.enter_context(site)
        files = {"file": (folder / "embeddings.npy").read_bytes()}
        accepted = client.post("/api/v1/datasets/many/embeddings/", data={"name": "Mine"}, files=files).json()

        # Once one tile is done, and another is being worked on.
        begun = "SELECT 1 FROM evaluation_job WHERE tiles_left < json_extract(arguments, '$.tiles')"
        wait_for(lambda: site.query(begun) and site.query(f"SELECT 1 {TILES} AND attempt = 1"), pause=0.005)
        kill(site.role("worker", "large"))
        assert site.query(f"SELECT 1 {TILES}")
        ((queued,),) = site.query("SELECT seq FROM sqlite_sequence WHERE name = 'evaluation_job'")

        outcome = client.outcome(accepted["submissions"][0]["id"])
        assert outcome["result"]["metrics"] == expected
        # No tile was queued a second time.
        assert site.query("SELECT seq FROM sqlite_sequence WHERE name = 'evaluation_job'") == [(queued,)]
        assert not list(site.home.rglob("tile-*"))
