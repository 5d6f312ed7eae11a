from evaluation.jobs.evaluate import work
from evaluation.jobs.queue import add_job, waiting
from evaluation.models import Job, Work


def next_name():
    name = waiting("small").first().submission.name
    work("small")
    return name


def test_upload_behind_another_teams_files_waits_for_one_job_only(world):
    protocol = world.pairs()
    for number in range(4):
        world.queue("ada", protocol, name=f"A{number}")
    world.queue("bob", protocol, name="B0")
    assert [next_name() for _ in range(5)] == ["A0", "B0", "A1", "A2", "A3"]


def test_stream_of_single_uploads_does_not_starve_a_team_with_many(world):
    protocol = world.pairs()
    for number in range(2):
        world.queue("ada", protocol, name=f"A{number}")
    order = []
    for team in "bcde":
        world.queue(team, protocol, name=team)
        order.append(next_name())
    assert order == ["A0", "b", "A1", "c"]


def test_work_that_is_asked_for_twice_is_queued_once(db):
    for key in "aab":
        add_job(Work.UPLOAD, key, {}, queue="small", owner="visitors")
    assert sorted(Job.objects.values_list("key", flat=True)) == ["a", "b"]
