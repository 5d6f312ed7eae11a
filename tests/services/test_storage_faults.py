"""On PostgreSQL and a real bucket: access that is refused for good, and text that holds a NUL."""

import io
import json
from contextlib import ExitStack

import polars as pl
import pytest

from tests.servers import Bucket, Site, wait_for
from tests.services.contest import OPEN, Contest

NO_UPLOADS = {
    "Effect": "Deny",
    "Principal": "*",
    "Action": "s3:GetObject",
    "Resource": "arn:aws:s3:::facebench/site/uploads/*",
}


@pytest.fixture(scope="module")
def served(tmp_path_factory, program, postgres):
    folder = tmp_path_factory.mktemp("faults")
    bucket = Bucket(folder / "bucket", program)
    keys = json.loads((folder / "bucket/keys.json").read_text())
    credentials = [{"accessKey": "reader", "secretKey": "sec/ret"}]
    keys["identities"].append({"name": "reader", "credentials": credentials, "actions": ["Read", "List"]})
    (folder / "bucket/keys.json").write_text(json.dumps(keys))
    settings = {"DATABASE_URL": postgres.new_database(), "STORAGE_URL": bucket.url, "SECRET_KEY": "shared"}
    with ExitStack() as stack:
        stack.enter_context(bucket)
        site = Site(folder / "web", "--no-worker", "--processes", 1, **settings)
        contest = Contest(site)

        def worker(key):
            """A second server, whose built-in workers use this key."""
            url = bucket.url.replace("//test:", f"//{key}:")
            return Site(folder / key, "--processes", 1, **settings | {"STORAGE_URL": url})

        yield stack.enter_context(site), contest, worker, bucket.client()


def test_upload_that_the_bucket_will_not_give_out_fails(served):
    site, contest, worker, bucket = served
    policy = json.dumps({"Version": "2012-10-17", "Statement": [NO_UPLOADS]})
    bucket.put_bucket_policy(Bucket="facebench", Policy=policy)
    try:
        with worker("test"):
            assert site.client(contest.tokens[0]).score(OPEN, contest.file())["status"] == "failed"
    finally:
        bucket.delete_bucket_policy(Bucket="facebench")


def test_key_that_cannot_write_is_named_and_fails_no_upload(served):
    site, contest, worker, _ = served
    client = site.client(contest.tokens[1])
    queued = client.upload(OPEN, contest.file()).raise_for_status().json()
    with worker("reader") as reader:
        wait_for(lambda: site.query("SELECT id FROM evaluation_job WHERE excused > 3"))
    assert "refuses the server access" in reader.log.read_text()
    with worker("test"):
        contest.check(client.outcome(queued["id"]))


def test_nul_in_an_upload_never_fails_it(served):
    site, contest, worker, _ = served
    good = pl.read_csv(contest.file())
    files = [
        good.with_columns(pl.col("id").cast(str) + "\0"),
        good.with_columns(pl.col("similarity").cast(str) + "\0"),
        good.rename({"similarity": "a\0"}).with_columns(pl.col("a\0").alias("b\0") * 2, note=pl.lit("x\0")),
        good.rename({"similarity": "a\0"}),
    ]
    with worker("test"):
        for table in files:
            table.write_parquet(file := io.BytesIO())
            done = site.client(contest.tokens[2]).score(OPEN, file.getvalue(), file_name="scores.parquet")
            assert done["status"] in ("scored", "rejected"), table
