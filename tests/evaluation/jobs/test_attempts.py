import logging

import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from benchmark.config.logs import Formatter
from evaluation.jobs.evaluate import evaluate, work
from evaluation.jobs.queue import ATTEMPTS, claim
from evaluation.models import Job, Status, StoredResult
from facebench.metrics.version import SCORING_VERSION

LONG_AGO = timezone.now().replace(year=2000, day=1)


@pytest.fixture
def queued(world):
    return world.queue("ada", world.pairs())


def try_again(submission, times):
    for _ in range(times):
        Job.objects.update(lease_until=LONG_AGO)
        work("small")
    submission.refresh_from_db()
    return submission.status


def test_job_is_not_claimed_while_its_lease_lasts(queued):
    assert claim("large") is None
    assert claim("small").submission_id == queued.id
    assert claim("small") is None


def test_job_that_ran_twice_is_saved_once_and_the_living_loser_is_excused(queued):
    overtaken = claim("small")
    Job.objects.update(lease_until=LONG_AGO)
    successor = claim("small")
    evaluate(overtaken)
    assert (StoredResult.objects.count(), Job.objects.get().excused) == (0, 1)
    evaluate(successor)
    evaluate(overtaken)
    assert StoredResult.objects.get().format == SCORING_VERSION
    assert not Job.objects.exists()


def test_lost_file_fails_its_submission_and_spends_no_quota(queued):
    default_storage.delete(queued.file)
    assert try_again(queued, ATTEMPTS) == Status.RUNNING
    assert try_again(queued, 1) == Status.FAILED
    assert not queued.protocol.submissions.spending_quota().exists()


def test_storage_that_is_not_mounted_fails_nothing(queued):
    files = settings.STORAGES["default"]["OPTIONS"]["location"]
    away = files.rename(files.with_name("away"))
    assert try_again(queued, 2 * ATTEMPTS) == Status.RUNNING
    away.rename(files)
    assert try_again(queued, 1) == Status.SCORED


def test_log_names_an_error_and_its_place_but_not_its_text():
    label = "3." + "14159x"
    try:
        try:
            float(label)
        except ValueError as error:
            raise KeyError(label) from error
    except KeyError as error:
        text = Formatter().format(logging.makeLogRecord({"exc_info": (KeyError, error, error.__traceback__)}))
    assert all(word in text for word in ("ValueError", "KeyError", "float(label)"))
    assert label not in text
