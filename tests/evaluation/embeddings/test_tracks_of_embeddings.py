"""Declared fields and baselines, where one upload of embeddings answers several protocols."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from evaluation.models import Submission
from facebench.synthetic import datasets
from tests.evaluation.embeddings.test_one_upload import file_of, images
from tests.leaderboard.suites.scene import rows
from tests.leaderboard.suites.test_tracks import PARAMETERS, TRAINING, mend, track
from tests.pages import form_on
from tests.world import drain


@pytest.fixture
def three(world):
    demo = datasets.write_qlfw(world.folder, folds=2, pairs=30)
    dataset = world.load(demo, organiser=world.user("olga")).dataset
    first, second, third = dataset.protocols.all()[:3]
    track(first, second, fields={"parameters": PARAMETERS})
    track(third, slug="other", fields={"training": TRAINING})
    return first, second, third


@pytest.fixture
def file(world, three):
    return file_of(images(world, three[0]))


def test_each_protocol_keeps_what_its_track_asks_and_one_change_mends_all(world, three, file):
    refused = world.embed("lab", three[0], file)
    assert (refused.status_code, "`parameters`" in refused.text, Submission.objects.count()) == (400, True, 0)
    assert world.embed("other", three[0], file, protocols=three[2].slug).status_code == 202
    made = world.embedded("lab", three[0], file, **{"declared.parameters": 4, "declared.training": "real"})
    assert [made[each.slug].declared for each in three] == [*[{"parameters": 4}] * 2, {"training": "real"}]
    mend(world, made[three[1].slug], parameters=3)
    assert rows(world)[0]["declared"] == {"parameters": 3}


def test_the_form_insists_only_for_the_ticked_protocols(world, three, file):
    browser = world.browser(world.user("lab", three[0]))
    form = form_on(browser, three[0].dataset.get_absolute_url() + "embeddings/", "Submit")

    def send(protocol, **fields):
        upload = SimpleUploadedFile("vectors.npz", file)
        return form.post(browser, name="Net", file=upload, protocols=protocol.slug, **fields)

    assert "declare: Parameters (M)" in send(three[0]).text
    assert send(three[2], **{"declared.training": "real"}).status_code == 302
    assert Submission.objects.get().declared == {"training": "real"}


def test_a_baseline_goes_to_protocols_that_have_not_opened(world, three, file):
    dataset, browser = three[0].dataset, world.browser(world.user("olga"))
    dataset.phases.update(opens_at=timezone.now() + timedelta(days=1))
    form = form_on(browser, f"/organise{dataset.get_absolute_url()}baseline/", "Send the baseline")
    page = form.post(browser, name="By the page", file=SimpleUploadedFile("vectors.npz", file)).url
    address = f"/api/v1{dataset.get_absolute_url()}embeddings/"
    sent = {"name": "By REST", "baseline": True}
    for name, status in ("olga", 202), ("lab", 403):
        script, upload = world.script(world.user(name)), SimpleUploadedFile("vectors.npz", file)
        assert bool(script.get(address, {"baseline": True}).json()["protocols"]) == (name == "olga")
        assert script.post(address, sent | {"file": upload}).status_code == status
    drain()
    assert browser.get(page).status_code == 200
    for protocol in three:
        assert [row["name"] for row in world.board(protocol)["baselines"]] == ["By the page", "By REST"]
