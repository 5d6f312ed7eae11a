from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.utils import timezone

from benchmark.models import Dataset
from evaluation.jobs.orphans import files_of, sweep
from evaluation.jobs.queue import ATTEMPTS, claim
from evaluation.models import Import, Job
from evaluation.organiser import imports
from tests.pages import Page, followed, question
from tests.world import drain

POLL = {"HX-Request": "true"}
FIELDS = {"title": "Ages", "slug": "ages", "kind": "table", "task": "regression", "labels": "open"}
CORRECT = "/organise/datasets/ages/correct/"


def ages(first=20):
    rows = "".join(f"face{row},{20 + row}\n" for row in range(1, 40))
    return {"lists": SimpleUploadedFile("ages.csv", f"id,label\nface0,{first}\n{rows}".encode())}


@pytest.fixture
def browser(world):
    return world.browser(world.user("olga", is_organiser=True))


def let_the_lease_run_out():
    Job.objects.update(lease_until=timezone.now() - timedelta(minutes=1))


def kill_past_its_commit():
    job = claim("large")
    imports._carry_out(job, Import.objects.get(id=job.arguments["import"]))
    let_the_lease_run_out()


def test_request_only_queues_and_the_page_shows_progress_to_its_sender_alone(world, browser):
    page = browser.post("/organise/new/", FIELDS | ages()).url
    assert not Dataset.objects.exists()
    assert "Waiting for a worker." in browser.get(page, headers=POLL).text
    assert page in Page(browser.get("/organise/")).links
    assert world.browser(world.user("other", is_organiser=True)).get(page).status_code == 404
    Import.objects.update(step=imports.STORING)
    assert "Step 3 of 3: storing the truth." in browser.get(page, headers=POLL).text
    drain()
    assert browser.get(page, headers=POLL)["HX-Refresh"] == "true"
    assert "Imported main." in browser.get(page, follow=True).text


def test_import_and_correction_that_are_killed_past_their_commit_happen_once(browser):
    sent = browser.post("/organise/new/", FIELDS | ages())
    kill_past_its_commit()
    assert followed(browser, sent).url == "/organise/datasets/ages/"
    agreed = question(followed(browser, browser.post(CORRECT, ages(21)))).post(browser)
    kill_past_its_commit()
    assert followed(browser, agreed).url == "/organise/datasets/ages/"
    dataset = Dataset.objects.get()
    assert (dataset.protocols.get().versions.count(), dataset.audit_log.count()) == (2, 2)


def test_import_that_kills_every_worker_says_so_and_can_be_sent_again_without_its_files(browser):
    sent = browser.post("/organise/new/", FIELDS | ages())
    for _ in range(ATTEMPTS):
        claim("large")
        let_the_lease_run_out()
    failed = followed(browser, sent)
    assert "In 3 attempts" in failed.text
    followed(browser, next(form for form in Page(failed).forms if form.button == "Save").post(browser))
    assert Dataset.objects.get().protocols.get().truth.trials == 40


def test_files_stay_while_the_import_waits_and_a_day_after_it_stopped(browser):
    browser.post("/organise/new/", FIELDS | ages() | {"labels": "sealed"})
    stored = {f"pending/{name}" for name in default_storage.listdir("pending")[1]}
    Import.objects.update(created_at=F("created_at") - timedelta(days=2))
    sweep()
    assert files_of(Dataset.objects.all()) == stored != set()
    drain()
    sweep()
    assert files_of(Dataset.objects.all()) == set()
