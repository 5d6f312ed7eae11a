"""A comparison is a worker's job, made once and kept."""

import json
from dataclasses import asdict
from datetime import timedelta

import pytest
from django.db.models import F

from evaluation.jobs.queue import ATTEMPTS
from evaluation.models import Job, StoredComparison
from evaluation.results import comparisons
from evaluation.submissions.answers import answers
from tests.world import drain

POLL = {"HX-Request": "true"}


@pytest.fixture
def entries(world):
    protocol = world.pairs()
    return [world.score("lab", protocol, name=f"M{seed}", seed=seed) for seed in range(3)]


def poll(browser, a, b):
    return browser.get("/compare/", {"a": a.id, "b": b.id}, headers=POLL)


def rest(world, a, b):
    return world.browser().get("/api/v1/compare/", {"a": a.id, "b": b.id})


def test_many_visitors_queue_one_job_and_get_what_the_library_gives(world, entries):
    a, b, _ = entries
    assert {poll(world.browser(), a, b).status_code for _ in range(3)} == {202}
    assert Job.objects.count() == 1
    drain()
    assert poll(world.browser(), a, b)["HX-Refresh"] == "true"
    (first, truth), (second, _) = (answers(each, a.truth, "all") for each in (a, b))
    expected = json.loads(json.dumps(asdict(a.truth.task.compare(first, second, truth))))
    answer = rest(world, a, b).json()
    assert expected["slices"]
    assert (answer["metrics"], answer["slices"]) == (expected["metrics"], expected["slices"])
    assert (StoredComparison.objects.count(), Job.objects.count()) == (1, 0)


def test_visitors_can_neither_fill_the_queue_nor_shut_a_user_out(world, entries, monkeypatch):
    monkeypatch.setattr(comparisons, "WAITING", 2)
    monkeypatch.setattr(comparisons, "KEPT", 2)
    a, b, c = entries
    pairs = (a, b), (a, c), (b, c), (a, b)
    assert [poll(world.browser(), *pair).status_code for pair in pairs] == [202, 202, 503, 202]
    assert poll(world.browser(a.user), b, c).status_code == 202
    drain()
    assert StoredComparison.objects.count() == 2
    assert rest(world, a, b).status_code == 200


def test_comparison_that_was_given_up_says_so_and_is_tried_again_later(world, entries):
    a, b, _ = entries
    poll(world.browser(), a, b)
    Job.objects.update(attempt=ATTEMPTS)
    assert "could not make" in rest(world, a, b).json()["detail"]
    StoredComparison.objects.update(created_at=F("created_at") - timedelta(minutes=11))
    assert rest(world, a, b).status_code == 200
