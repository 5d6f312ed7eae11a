"""What an upgrade mends in the sealed protocols that an older facebench imported."""

from dataclasses import replace
from importlib import import_module

import pytest
from django.apps import apps

from benchmark.models import Dataset, Protocol, TruthVersion
from evaluation.models import Job
from evaluation.truths.audits import queue_audits
from evaluation.truths.importing import Choices, import_dataset
from facebench.sealing.findings import CLEAN
from facebench.synthetic import datasets
from tests.evaluation.contests.moods import kill_worker
from tests.facebench.sealing.test_neighbours import four_cycles
from tests.world import drain


@pytest.mark.slow
def test_older_descriptions_lose_what_is_withheld_and_keep_the_organisers_words(world):
    def descriptions():
        return dict(Protocol.objects.values_list("id", "description"))

    demos = [
        datasets.write_scut(world.folder, images=1100, raters=5),
        datasets.write_qlfw(world.folder, folds=3, pairs=60, lists=["al"]),
        datasets.write_fgnet(world.folder),
    ]
    for demo in demos:
        world.load(replace(demo, slug=f"{demo.slug}-open"), sealed=False)
        world.load(demo, sealed=True)
    edited = Protocol.objects.filter(truth__sealed=True).first()
    expected = descriptions()
    expected[edited.id] += " Good luck!"
    # They were sealed with the open descriptions.
    for protocol in Protocol.objects.filter(truth__sealed=True):
        twin = Protocol.objects.get(dataset__slug=f"{protocol.dataset.slug}-open", slug=protocol.slug)
        text = twin.description.replace("every value", "every figure") + " Good luck!" * (protocol == edited)
        Protocol.objects.filter(id=protocol.id).update(description=text)
    assert descriptions() != expected
    import_module("benchmark.migrations.0007_sealed_descriptions").describe_what_is_issued(apps, None)
    assert descriptions() == expected


def import_four_cycles(world):
    """With the audit that format 1 stored for such a list."""
    path, organiser = world.folder / "cycles.csv", world.user("organiser")
    rows = (f"{a}-{b},{a}.jpg,{b}.jpg,{int(same)}" for a, b, same in four_cycles(100))
    path.write_text("\n".join(["id,image_a,image_b,label", *rows]))
    dataset = Dataset(slug="cycles", kind="table")
    import_dataset(dataset, [path], Choices("verification"), actor=organiser, publish=True)
    passed = {"metric": "balanced accuracy", "score": 0.5, "chance": 0.5, "flagged": False, "finding": CLEAN}
    TruthVersion.objects.update(audit=passed)
    return lambda page="": world.browser(organiser).get(f"/organise/datasets/cycles/{page}").text


def test_older_audit_is_redone_once_and_not_shown_as_clean_meanwhile(world):
    page = import_four_cycles(world)
    assert CLEAN not in page()
    queue_audits()
    drain()
    assert "One pair helps to decide another" in page()
    assert "now flags" in page("log/")
    queue_audits()
    assert not Job.objects.exists()


def test_audit_that_fails_waits_for_the_next_start(world):
    page = import_four_cycles(world)
    queue_audits()
    kill_worker()
    assert (Job.objects.exists(), CLEAN in page()) == (False, False)
    queue_audits()
    drain()
    assert "One pair helps to decide another" in page()
