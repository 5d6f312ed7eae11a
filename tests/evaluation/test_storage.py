from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.db.models import F
from django.utils import timezone

from benchmark.models import TruthVersion
from evaluation.jobs.orphans import sweep
from evaluation.models import Submission
from evaluation.submissions.choosing import choose
from evaluation.submissions.storage import storage_cap
from tests.world import drain, scores

pytestmark = pytest.mark.django_db(transaction=True)
JUNK = b"\x89PNG" + bytes(400_000)


def kept():
    named = set(Submission.objects.exclude(file="").values_list("file", flat=True))
    assert named == {f"uploads/{name}" for name in default_storage.listdir("uploads")[1]}
    return sorted(Submission.objects.exclude(file="").values_list("name", flat=True))


def later(**time):
    Submission.objects.update(kept_until=F("kept_until") - timedelta(**time))
    sweep()


def test_only_a_users_last_three_rejected_files_stay_and_for_a_day(world):
    protocol = world.pairs()
    world.score("ada", protocol, name="good")
    world.score("bob", protocol, JUNK, name="other")
    first, *_ = [world.score("ada", protocol, JUNK, name=str(number)) for number in range(5)]
    assert kept() == ["2", "3", "4", "good", "other"]
    assert b"This is an image" in world.browser(first.user).get(first.get_absolute_url()).content
    later(hours=23)
    assert len(kept()) == 5
    later(hours=2)
    assert kept() == ["good"]


def test_file_that_is_asked_about_outlasts_newer_ones_by_an_hour(world):
    protocol = world.challenge()
    bare = b"\n".join(line.split(b",")[-1] for line in scores(protocol).splitlines()[1:])
    asked = world.score("ada", protocol, bare, name="asked")
    for number in range(4):
        world.score("ada", protocol, JUNK, name=str(number))
    later(minutes=55)
    asked.refresh_from_db()
    answered = choose(asked, "true", asked.user, now=timezone.now())
    drain()
    assert Submission.objects.get(id=answered.id).status == "scored"
    later(minutes=10)
    assert not Submission.objects.get(id=asked.id).file


def test_upload_past_the_cap_is_refused_until_files_go(world, settings):
    settings.USER_MEGABYTES = 1
    protocol = world.pairs()
    ada = world.user("ada", protocol)
    answers = [world.post(ada, protocol, JUNK, headers={"Idempotency-Key": key}) for key in "abca"]
    assert [answer.status_code for answer in answers] == [202, 202, 413, 202]
    assert "your limit of 1 MB" in answers[2].json()["detail"]
    assert world.post(world.user("bob", protocol), protocol, JUNK).status_code == 202
    assert len(kept()) == 3
    drain()
    later(days=2)
    assert world.post(ada, protocol, JUNK).status_code == 202


def test_stored_answers_count_and_a_checked_file_gives_way_at_the_cap(world, settings):
    protocol = world.pairs()
    scored, checked = (world.score("ada", protocol, check_only=only) for only in (False, True))
    assert scored.stored_bytes == len(scores(protocol)) + 8 * protocol.truth.trials
    assert checked.stored_bytes == len(scores(protocol))
    settings.USER_MEGABYTES = 1
    for name in "abc":
        world.score("ada", protocol, JUNK, name=name, check_only=True)
    assert kept() == ["Method", "c"]


def test_default_cap_grows_to_hold_five_uploads_at_the_size_of_ijb_c(world):
    ada = world.user("ada", world.pairs())
    assert storage_cap(ada) == 2_000_000_000
    TruthVersion.objects.update(trials=15_658_489)
    assert storage_cap(ada) == 5 * (16_000_000 + 128 * 15_658_489)
