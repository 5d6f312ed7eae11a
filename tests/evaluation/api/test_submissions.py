import json

import pytest
from django.core.files.storage import default_storage

from evaluation.models import Submission
from evaluation.submissions.submitting import upload_limit
from facebench.synthetic.datasets import write_qlfw
from tests.scoring import score_file
from tests.world import api, drain, scores


@pytest.fixture
def protocol(world):
    return world.pairs()


@pytest.fixture
def user(world):
    return world.user("lab")


def polled(world, user, response):
    assert response.status_code == 202, response.content
    drain()
    return world.script(user).get(f"/api/v1/submissions/{response.json()['id']}/").json()


def test_upload_is_queued_then_scored_as_it_is_offline(world, protocol, user, tmp_path):
    response = world.post(user, protocol)
    assert (response.json()["status"], response.json()["result"]) == ("queued", None)
    submission = polled(world, user, response)
    (tmp_path / "scores.csv").write_bytes(scores(protocol))
    offline = score_file(tmp_path / "scores.csv", protocol.truth.load())
    assert submission["result"] == json.loads(json.dumps(offline.to_json()))
    assert (submission["status"], submission["rank"], submission["team"]) == ("scored", 1, "lab")


def test_rejection_names_the_line(world, protocol, user):
    lines = scores(protocol).splitlines()
    lines[5] = lines[5].split(b",")[0] + b",oops"
    submission = polled(world, user, world.post(user, protocol, b"\n".join(lines)))
    assert (submission["status"], submission["result"]) == ("rejected", None)
    assert submission["problems"][0]["line"] == 6
    assert "oops" in submission["problems"][0]["message"]
    assert world.rows(protocol) == []


@pytest.mark.parametrize("content", [b"", b"id,similarity\np0001\x00,1\n", b'{"p\\u0000\\ud800": 1}'])
def test_unreadable_file_is_rejected_in_words_that_any_database_can_store(world, protocol, user, content):
    submission = polled(world, user, world.post(user, protocol, content))
    assert submission["status"] == "rejected"
    assert all(problem["message"].isprintable() for problem in submission["problems"])


def test_check_scores_nothing_and_keeps_its_file_only_briefly(
    world, protocol, user, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        check = polled(world, user, world.post(user, protocol, ending="checks/"))
    assert (check["status"], check["problems"], check["result"]) == ("scored", [], None)
    assert world.rows(protocol) == []
    assert Submission.objects.get().kept_until
    assert polled(world, user, world.post(user, protocol, b"id,score\nx,1", ending="checks/"))["problems"]


@pytest.mark.parametrize("header", [None, "Bearer 00ff", "Bearer \xff\xfe", "Bearer"])
def test_upload_needs_a_right_token(world, protocol, header):
    response = world.browser().post(
        api(protocol, "submissions/"), headers={"Authorization": header} if header else {}
    )
    assert response.status_code == 401


@pytest.mark.parametrize(
    "fields",
    [
        {"name": ""},
        {"name": "a\nb"},
        {"name": "x" * 101},
        {"polarity": "cosine"},
        {"setting": "any"},
        {"paper_url": "javascript:alert(1)"},
        {"code_url": "ftp://example.org/code"},
    ],
)
def test_wrong_field_is_named(world, protocol, user, fields):
    response = world.post(user, protocol, **fields)
    assert response.status_code == 400
    assert response.json()["detail"].startswith(*fields)
    assert not Submission.objects.exists()


@pytest.mark.parametrize("over", [1, 5_000_000])
def test_file_over_the_limit_is_refused(world, protocol, user, over):
    assert world.post(user, protocol, b"0" * (upload_limit(protocol) + over)).status_code == 413
    assert not Submission.objects.exists()


def test_upload_rate_says_when_to_retry(world, protocol, user, settings):
    settings.UPLOAD_RATE = "2/hour"
    responses = [world.post(user, protocol) for _ in range(3)]
    assert [response.status_code for response in responses] == [202, 202, 429]
    assert 0 < int(responses[2]["Retry-After"]) <= 3600
    assert len(default_storage.listdir("uploads")[1]) == 2
    assert world.post(world.user("other"), protocol).status_code == 202


def test_private_submission_is_for_its_team_alone(world, protocol, user):
    submission = polled(world, user, world.post(user, protocol, private="true"))
    assert (submission["rank"], submission["unranked"]) == (None, "It is private.")
    address = f"/api/v1/submissions/{submission['id']}/"
    assert world.browser().get(address).status_code == 404
    assert world.script(world.user("rival")).get(address).status_code == 404
    world.script(user).patch(address, {"private": False}, "application/json")
    assert world.browser().get(address).json()["rank"] == 1


def test_only_its_team_changes_or_withdraws_a_submission(world, protocol):
    submission = world.score("lab", protocol)
    address = f"/api/v1/submissions/{submission.id}/"
    rival = world.script(world.user("rival"))
    assert rival.patch(address, {"name": "Mine"}, "application/json").status_code == 404
    assert rival.delete(address).status_code == 404
    assert rival.get("/api/v1/submissions/").json()["count"] == 0
    own = world.script(submission.user)
    assert own.patch(address, {"name": "New"}, "application/json").json()["name"] == "New"
    assert world.rows(protocol) == [(1, "lab", "New")]
    assert own.delete(address).json()["withdrawn"]
    assert world.rows(protocol) == []
    assert own.get("/api/v1/submissions/").json()["count"] == 1


def test_some_folds_are_shown_to_their_owner_and_never_ranked(world, user):
    protocol = world.ratings()
    first_fold = b"\n".join(scores(protocol).splitlines()[: 1 + protocol.truth.trials // 5])
    submission = polled(world, user, world.post(user, protocol, first_fold))
    assert [fold["fold"] for fold in submission["result"]["folds"]] == [1]
    assert world.rows(protocol) == []
    assert world.browser().get(f"/api/v1/submissions/{submission['id']}/").status_code == 404


def test_file_for_one_qlfw_list_is_rejected_on_another(world, user):
    lists = world.load(write_qlfw(world.folder, folds=2, pairs=20, lists=["gb", "wn"])).dataset.protocols
    blur, noise = lists.get(slug="view2-gb"), lists.get(slug="view2-wn")
    submission = polled(world, user, world.post(user, noise, scores(blur)))
    assert submission["status"] == "rejected"
    assert "view2-gb" in submission["problems"][-1]["message"]
