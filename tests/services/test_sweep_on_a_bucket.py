from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from evaluation.jobs import orphans
from tests.evaluation.contests.moods import LONG_AGO, Moods
from tests.servers import Bucket


@pytest.fixture
def client(world, settings, tmp_path, program):
    with Bucket(tmp_path / "bucket", program) as bucket:
        options = {"bucket_name": "facebench", "location": "site", "endpoint_url": bucket.endpoint}
        options |= {"access_key": "test", "secret_key": "sec/ret", "region_name": "us-east-1"}
        storage = {"BACKEND": "benchmark.storage.bucket.BucketStorage", "OPTIONS": options}
        settings.STORAGES = settings.STORAGES | {"default": storage}
        yield bucket.client()
        default_storage.connection.meta.client.close()


def test_sweep_deletes_its_own_unnamed_files_only(world, client, monkeypatch):
    def keys():
        return {each["Key"] for each in client.list_objects_v2(Bucket="facebench")["Contents"]}

    Moods(world).enter("lab", 9, 9)
    for neighbour in "uploads/other", "site-2/uploads/other":
        client.put_object(Bucket="facebench", Key=neighbour, Body=b"scores")
    needed = keys()
    for name in "uploads/lost", "uploads/going", "truth/lost/truth.parquet", "pending/lost":
        default_storage.save(name, ContentFile(b"labels"))
    MigrationRecorder(connection).migration_qs.update(applied=LONG_AGO)
    assert orphans.sweep() == 0

    def delete_one_meanwhile(execute, sql, *rest):
        if "truth_file" in sql:
            default_storage.delete("uploads/going")
        return execute(sql, *rest)

    # A bucket's files cannot be backdated.
    monkeypatch.setattr(orphans, "YOUNG", timedelta(seconds=-5))
    with connection.execute_wrapper(delete_one_meanwhile):
        assert (orphans.sweep(), keys()) == (3, needed)
