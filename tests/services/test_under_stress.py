"""The short forms of the fault run and of the rush before a deadline."""

import pytest

from tests.services import chaos, rush
from tests.services.contest import FORMS, deployment


@pytest.fixture(scope="module", params=FORMS)
def running(request, program):
    with deployment(request.param, program) as running:
        yield running


def test_rush_beside_fifty_readers_meets_no_error(running):
    outcome = rush.run(*running, uploads=50, seconds=1, grace=3600, pause=0.5)
    assert len(outcome.reads) >= rush.READERS


def test_every_upload_is_scored_once_whatever_is_killed(running):
    faults = chaos.faults_of(running[0])
    outcome = chaos.run(*running, uploads=chaos.UPLOADS_PER_FAULT * len(faults), seed=1)
    assert outcome.kills == dict.fromkeys(faults, 1)
