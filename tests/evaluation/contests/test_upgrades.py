import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import F

from benchmark.models import Protocol
from evaluation.jobs.evaluate import work
from evaluation.models import Job, StoredResult
from evaluation.truths.switching import rescore_outdated
from facebench.metrics.version import SCORING_VERSION
from tests.evaluation.contests.moods import ORGANISE, Moods, kill_worker
from tests.world import drain


def age(**values):
    """As from older code, which knew no macro F1 and gave these submissions other values."""
    for result in StoredResult.objects.all():
        for part in [result, *result.slices.all()]:
            del part.metrics["macro_f1"]
            part.save()
        if value := values.get(result.submission.name):
            result.metrics["accuracy"], result.sort_key = {"value": value}, -value
        result.format, result.sampling_error = SCORING_VERSION - 1, b"of another format"
        result.save()
    Protocol.objects.update(revision=F("revision") + 1)


def upgrade(**options):
    rescore_outdated(Protocol.objects.all(), **options)


@pytest.fixture
def open_moods(world):
    moods = Moods(world, sealed=False)
    moods.entries = moods.enter("a", 9, 9, name="A"), moods.enter("b", 6, 6, name="B")
    return moods


def test_every_page_answers_before_during_and_after_an_upgrade(open_moods):
    (a, b), board = open_moods.entries, open_moods.protocol.get_absolute_url()
    addresses = [
        *("/", "/datasets/moods/", ORGANISE + "everything.zip", a.get_absolute_url(), b.get_absolute_url()),
        *(board + ending for ending in ("", "board.tex", "?sort=macro_f1", "?sort=macro_f1&slice=light=dim")),
        *(f"{start}/compare/?a={a.id}&b={b.id}" for start in ("", "/api/v1")),
    ]
    age()
    for submission in a, b:
        default_storage.save(submission.file, ContentFile(b"No reader would take this."))
    upgrade()
    intervals = []
    for _ in range(3):
        assert [each for each in addresses if open_moods.browser.get(each).status_code != 200] == []
        assert open_moods.board() == [(1, "A", 0.9), (2, "B", 0.6)]
        rows = open_moods.world.board(open_moods.protocol)["results"]
        intervals.append([bool(row["rank_interval"]) for row in rows])
        work("small")
    assert intervals == [[False, False], [True, False], [True, True]]
    assert all("macro_f1" in row["metrics"] for row in rows)
    upgrade()
    assert not Job.objects.exists()


def test_upgrade_mends_a_running_board(open_moods):
    age(B=0.95)
    upgrade()
    drain()
    assert open_moods.board() == [(1, "A", 0.9), (2, "B", 0.6)]


@pytest.mark.parametrize("stage", ["closed", "revealed", "turned open"])
def test_upgrade_adds_metrics_to_a_closed_contest_but_keeps_its_values_and_ranks(moods, stage):
    moods.enter("a", 9, 9, name="A"), moods.enter("b", 6, 6, name="B")
    moods.close() if stage == "closed" else moods.reveal()
    if stage == "turned open":
        moods.turn_open()
    age(B=0.95)
    upgrade()
    drain()
    if stage == "closed":
        moods.reveal()
    assert moods.board("private") == moods.board("public") == [(1, "B", 0.95), (2, "A", 0.9)]
    moved, same = (row["metrics"] for row in moods.world.board(moods.protocol, split="private")["results"])
    assert (moved["accuracy"], "ci" in same["accuracy"], "macro_f1" in moved) == ({"value": 0.95}, True, True)


def test_new_upload_goes_before_an_upgrade(open_moods):
    age()
    upgrade()
    new = open_moods.world.queue("c", open_moods.protocol)
    assert kill_worker().submission_id == new.id


def test_upgrade_that_fails_keeps_the_result_and_waits_to_be_asked_again(open_moods):
    age()
    upgrade()
    kill_worker()
    upgrade()
    drain()
    assert (open_moods.board(), Job.objects.failed().count()) == ([(1, "A", 0.9), (2, "B", 0.6)], 1)
    upgrade(failed_too=True)
    drain()
    assert set(StoredResult.objects.values_list("format", flat=True)) == {SCORING_VERSION}
