"""What an upgrade mends in the sealed protocols that an older facebench imported."""

from dataclasses import replace
from importlib import import_module

import pytest
from django.apps import apps

from benchmark.models import Protocol
from facebench.synthetic import datasets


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
