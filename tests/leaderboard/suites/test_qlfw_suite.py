from importlib import import_module

import pytest
from django.apps import apps

from benchmark.models import Suite
from facebench.synthetic import datasets
from tests.leaderboard.suites.scene import get, rows, value


def test_qlfws_view_2_lists_are_a_suite_that_later_lists_join(world):
    def load(*codes):
        (folder := world.folder / codes[0]).mkdir()
        return world.load(datasets.write_qlfw(folder, folds=2, pairs=30, lists=list(codes))).dataset

    load("gb")
    assert not Suite.objects.exists()
    load("jp")
    dataset = load("al")
    slug = f"{dataset.slug}-view2"
    columns = get(world, slug=slug).json()["columns"]
    assert [each["heading"] for each in columns] == ["All", "JPEG", "Blur"]
    lists = list(dataset.protocols.filter(slug__startswith="view2"))
    accuracies = [value(world.score("lab", each, skill=0.2), "accuracy") for each in lists]
    world.score("picky", lists[0], skill=0.95)
    first, second = rows(world, slug=slug)
    assert (first["overall"]["value"], second["rank"]) == (pytest.approx(sum(accuracies) / 3), None)
    assert "Lacks All, JPEG" in world.browser().get(dataset.get_absolute_url()).text


def test_upgrade_gives_a_stored_qlfw_the_suite_that_an_import_makes(world):
    lists = datasets.write_qlfw(world.folder, folds=2, pairs=30, lists=["al", "j2", "jp", "wn", "gb", "co"])
    slug = f"{world.load(lists).dataset.slug}-view2"
    imported = get(world, slug=slug).json()
    Suite.objects.all().delete()
    import_module("benchmark.migrations.0005_suites").add_qlfw_suites(apps, None)
    assert (get(world, slug=slug).json(), len(imported["columns"])) == (imported, 6)
