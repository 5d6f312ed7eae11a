import os
import time
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from benchmark.models import Dataset, TruthVersion
from evaluation.jobs.orphans import sweep
from evaluation.submissions.answers import answers_name
from evaluation.truths.importing import Choices, import_dataset
from facebench.tables.problems import Rejected
from tests.evaluation.contests.moods import LABELS, ORGANISE, flipped, kill_worker, table
from tests.pages import confirm, form_on
from tests.world import drain

DAY = 86400


def import_telling_ids(world, dataset, **options):
    path = world.folder / "telling.csv"
    labels = ["happy", "sad"] * 100
    pl.DataFrame(
        {"id": [f"{label}_{row}.jpg" for row, label in enumerate(labels)], "label": labels}
    ).write_csv(path)
    import_dataset(dataset, [path], Choices("classification", keep_ids=True), **options)
    return dataset


def stored():
    root = Path(default_storage.path(""))
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}


def backdate(days, *, database_days=30):
    for name in stored():
        os.utime(default_storage.path(name), (time.time() - days * DAY,) * 2)
    MigrationRecorder(connection).migration_qs.update(applied=timezone.now() - timedelta(days=database_days))


def test_flagged_list_stays_a_draft_until_the_organiser_confirms(world):
    organiser = world.user("organiser")
    import_telling_ids(world, Dataset(slug="telling", kind="table"), actor=organiser)
    browser, overview = world.browser(organiser), "/organise/datasets/telling/"
    page = browser.get(overview).text
    assert all(
        words in page for words in ("This is severe", "facebench release", "without ticking “Keep my ids")
    )
    assert form_on(browser, overview + "edit/", "Save").post(browser, visibility="public").status_code == 400
    asked = form_on(browser, overview, "Publish").post(browser)
    assert world.browser().get("/datasets/telling/").status_code == 404
    confirm(browser, asked)
    assert world.browser().get("/datasets/telling/").status_code == 200
    assert "although the leak audit flags it" in browser.get(overview + "log/").text


def test_flagged_list_replaces_a_published_one_only_when_asked_to(moods):
    with pytest.raises(Rejected, match=r"(?s)This is severe.*--publish"):
        import_telling_ids(moods.world, moods.protocol.dataset, correct=True)
    assert not moods.protocol.truth.flagged
    import_telling_ids(moods.world, moods.protocol.dataset, correct=True, publish=True)
    assert moods.protocol.truth.flagged


def test_deleted_draft_takes_its_labels_with_it_but_not_those_of_its_twin(
    moods, django_capture_on_commit_callbacks
):
    drafts = stored()
    twin = Dataset(slug="twin", kind="table")
    import_dataset(twin, [moods.world.folder / "moods.csv"], Choices("classification", keep_ids=True))
    twins = stored() - drafts
    moods.load(table(flipped(LABELS, {0})))
    Dataset.objects.update(visibility="draft")
    with django_capture_on_commit_callbacks(execute=True):
        confirm(moods.browser, moods.browser.post(ORGANISE + "discard/"))
    assert stored() == twins
    assert TruthVersion.objects.get().truth_file in twins


def test_sweep_deletes_old_files_that_no_row_names_and_no_other(moods):
    moods.world.ratings()
    moods.enter("a", 9, 9)
    moods.load(table(flipped(LABELS, {0})))
    drain()
    failed = moods.world.queue("c", moods.protocol)
    kill_worker()
    running = moods.world.queue("b", moods.protocol)
    for name in answers_name(running.id), "format":
        default_storage.save(name, ContentFile(b"1"))
    named = stored()
    assert {name.split("/")[0] for name in named} >= {"kits", "materials", "truth", "uploads"}
    for name in (
        "uploads/lost",
        answers_name(failed.id),
        "truth/lost/truth.parquet",
        "kits/lost",
        "pending/lost",
    ):
        default_storage.save(name, ContentFile(b"labels"))
    backdate(days=0)
    assert sweep() == 0
    backdate(days=1)
    assert (sweep(), stored()) == (5, named)


def test_sweep_leaves_the_files_of_another_database(world):
    default_storage.save("uploads/of-the-old-home", ContentFile(b"scores"))
    backdate(days=2, database_days=1)
    assert sweep() == 0


def test_sweep_on_an_earlier_copy_of_the_database_keeps_the_later_files(moods, caplog):
    """As when an old dump is restored by mistake, or a server starts without its database's address."""
    with transaction.atomic():
        moods.world.ratings()
        later = moods.enter("lab", 9, 9)
        transaction.set_rollback(True)
    needed = stored()
    default_storage.save("pending/lost", ContentFile(b"labels"))
    backdate(days=1)
    assert (sweep(), stored()) == (1, needed)
    assert later.values_file in caplog.text


def test_deleted_account_takes_the_answers_of_its_failed_upload_with_it(moods):
    before = stored()
    failed = moods.world.queue("lab", moods.protocol)
    default_storage.save(answers_name(failed.id), ContentFile(b"answers"))
    kill_worker()
    moods.erase(failed.user)
    assert stored() == before
