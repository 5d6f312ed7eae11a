"""One upload of embeddings answers a dataset's protocols."""

import io
import zipfile
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from django.db.models import F
from django.utils import timezone

import facebench
from benchmark.models import TruthVersion
from evaluation.jobs import orphans
from evaluation.models import Submission
from evaluation.submissions.erasing import erase_account
from evaluation.submissions.storage import drop_expired_files
from facebench.synthetic import datasets
from tests.world import api

pytestmark = pytest.mark.slow


@pytest.fixture
def world(world, django_capture_on_commit_callbacks):
    embedded = world.embedded

    def with_commits(*arguments, **fields):
        with django_capture_on_commit_callbacks(execute=True):
            return embedded(*arguments, **fields)

    world.embedded = with_commits
    return world


@pytest.fixture
def demo(world):
    return datasets.write_qlfw(world.folder, folds=3, pairs=30)


@pytest.fixture
def protocol(world, demo):
    return world.load(demo)


def images(world, protocol):
    response = world.browser().get(f"/api/v1/datasets/{protocol.dataset.slug}/images.csv")
    return pl.read_csv(response.getvalue())["image"]


def matrix_of(names):
    """Each subject's own vector, plus noise."""
    random = np.random.default_rng(0)
    subjects = names.str.extract(r"Synthetic_(\d+)").cast(int).to_numpy()
    return random.normal(size=(subjects.max() + 1, 8))[subjects] + random.normal(0, 0.6, (len(names), 8))


def file_of(names):
    np.savez(packed := io.BytesIO(), image=names.to_list(), embedding=matrix_of(names))
    return packed.getvalue()


def stored(world, folder):
    return [path for path in (world.folder / "files" / folder).rglob("*") if path.is_file()]


def auc(world, submission):
    answer = world.browser(submission.user).get(f"/api/v1/submissions/{submission.id}/").json()
    return answer["result"]["metrics"]["auc"]["value"]


@pytest.mark.parametrize(("named", "metric"), [(True, "cosine"), (False, "euclidean")])
def test_file_is_stored_once_and_scores_everywhere_as_it_does_offline(world, demo, protocol, named, metric):
    names = images(world, protocol)
    made = world.embedded("lab", protocol, file_of(names) if named else matrix_of(names), metric=metric)
    assert len(made) == protocol.dataset.protocols.count() > 2
    assert len(stored(world, "uploads")) == 1
    for slug, submission in made.items():
        offline = facebench.load("qlfw", demo.paths[0], protocol=slug)
        expected = offline.score_embeddings(matrix_of(names), images=names, metric=metric)
        assert auc(world, submission) == expected["auc"].value
    page = world.browser(submission.user).get(submission.upload_url).text
    assert all(each.get_absolute_url() in page for each in made.values())


def test_protocols_that_the_file_does_not_cover_are_left_out_quietly(world, demo, protocol):
    own = pl.Series(facebench.load("qlfw", demo.paths[0], protocol=protocol.slug).images)
    made = world.embedded("lab", protocol, file_of(own))
    first = made.pop(protocol.slug)
    assert first.status == "scored"
    assert {(each.status, each.left_out) for each in made.values()} == {("rejected", True)}
    assert len(stored(world, "uploads")) == 1
    assert not Submission.objects.exclude(kept_until=None)
    browser = world.browser(first.user)
    assert "notice error" not in browser.get(first.upload_url).text
    assert len(browser.get("/submissions/").context["rows"]) == 1


def test_file_that_covers_nothing_is_rejected_aloud_and_kept_briefly(world, protocol):
    first = world.embedded("lab", protocol, file_of(images(world, protocol)[:5]))[protocol.slug]
    page = world.browser(first.user).get(first.upload_url).text
    assert "notice error" in page
    assert "No embedding for" in page
    assert Submission.objects.get(id=first.id).kept_until


def test_two_rows_for_each_pair(world, protocol):
    pairs = protocol.truth.load().table.select("image_a", "image_b").to_numpy().ravel().tolist()
    made = world.embedded("lab", protocol, matrix_of(pl.Series(pairs)), protocols=protocol.slug)
    assert list(made) == [protocol.slug]
    assert auc(world, made[protocol.slug]) > 0.9


def test_check_scores_nothing_and_keeps_its_file_only_briefly(
    world, protocol, django_capture_on_commit_callbacks
):
    made = world.embedded("lab", protocol, file_of(images(world, protocol)), ending="embeddings/checks/")
    assert {each.status for each in made.values()} == {"scored"}
    assert len(stored(world, "uploads")) == 1
    Submission.objects.exclude(kept_until=None).update(kept_until=F("created_at"))
    with django_capture_on_commit_callbacks(execute=True):
        drop_expired_files()
    assert stored(world, "uploads") == stored(world, "answers") == []


def test_retry_makes_no_second_upload_and_an_upload_counts_once_against_the_rate(world, protocol, settings):
    settings.UPLOAD_RATE, content = "2/hour", file_of(images(world, protocol))
    first, again = (world.embed("lab", protocol, content, headers={"Idempotency-Key": "k"}) for _ in "ab")
    assert first.json() == again.json()
    assert [world.embed("lab", protocol, content).status_code for _ in "ab"] == [202, 429]


@pytest.mark.parametrize("fields", [{"protocols": "nowhere"}, {"metric": "manhattan"}, {"name": ""}])
def test_wrong_field_leaves_nothing_behind(world, protocol, fields):
    assert world.embed("lab", protocol, b"x", **fields).status_code == 400
    assert not Submission.objects.exists()
    assert not stored(world, "uploads")


def test_dataset_of_ratings_takes_none(world):
    protocol = world.ratings()
    assert world.embed("lab", protocol, b"x").status_code == 403
    assert world.browser().get(f"/api/v1/datasets/{protocol.dataset.slug}/images.csv").status_code == 404


def test_embeddings_sent_as_scores_are_told_so(world, protocol):
    np.save(packed := io.BytesIO(), np.random.default_rng(0).random((100, 300), np.float32))
    assert "look like embeddings" in world.score("lab", protocol, packed.getvalue()).problems[0]["message"]


def test_truth_that_an_older_facebench_stored_lists_its_images(world, protocol):
    expected = images(world, protocol)
    TruthVersion.objects.update(images=None, images_file="")
    assert images(world, protocol).equals(expected)


def test_only_the_team_and_the_organisers_get_the_file_and_it_goes_with_the_account(
    world, demo, django_capture_on_commit_callbacks, monkeypatch
):
    protocol = world.load(demo, organiser=(olga := world.user("olga", is_organiser=True)))
    content = file_of(images(world, protocol))
    first = world.embedded("lab", protocol, content)[protocol.slug]
    address = f"{first.get_absolute_url()}file"
    assert world.browser(first.user).get(address).getvalue() == content
    rival = world.browser(world.user("rival", protocol))
    assert [rival.get(each).status_code for each in (address, first.upload_url)] == [404, 404]
    export = world.browser(olga).get(f"/organise/datasets/{demo.slug}/everything.zip").getvalue()
    assert sum("/uploads/" in name for name in zipfile.ZipFile(io.BytesIO(export)).namelist()) == 1
    monkeypatch.setattr(orphans, "YOUNG", timedelta(0))
    assert orphans.sweep() == 0
    with django_capture_on_commit_callbacks(execute=True):
        erase_account(first.user)
    assert stored(world, "uploads") == stored(world, "answers") == []


def test_spent_or_closed_protocol_does_not_hold_the_others_back(world):
    protocol = world.load(datasets.write_image_list(world.folder, subjects=80))
    content = world.browser().get(api(protocol, "sample.csv")).getvalue()
    protocol.dataset.phases.update(daily_limit=1)
    world.embedded("lab", protocol, content, protocols="all-pairs")
    made = world.embedded("lab", protocol, content)
    assert [each.status for each in made.values()] == ["rejected", "scored"]
    assert "has used its 1" in made["all-pairs"].problems[0]["message"]
    assert world.embed("lab", protocol, content).status_code == 429
    protocol.phase = protocol.dataset.phases.create(slug="past", closes_at=timezone.now())
    protocol.save()
    assert list(world.embedded("other", protocol, content)) == ["identification"]
    assert world.embed("other", protocol, content, protocols="all-pairs").status_code == 403


def test_wrong_item_among_the_protocols_is_named(world, protocol):
    answer = world.embed("lab", protocol, b"image,a", protocols="no\0slug")
    assert (answer.status_code, answer.json()["detail"][:10]) == (400, "protocols:")
