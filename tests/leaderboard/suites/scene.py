"""Small synthetic datasets for suites."""

from datetime import timedelta

import numpy as np
import polars as pl
from django.utils import timezone

from benchmark.models import Suite, SuiteColumn
from evaluation.organiser import reveals
from evaluation.suites.defining import save_suite
from facebench.datasets.spec import ImportOptions
from facebench.synthetic.datasets import DemoDataset
from tests.world import fresh


def table(world, slug, task="regression", *, sealed=False, **options):
    """A dataset of one protocol, `main`."""
    random, rows = np.random.default_rng(0), np.arange(240)
    labels = {"regression": random.uniform(1, 5, 240).round(3), "verification": rows // 3 % 2}
    columns = {"id": [f"trial-{row}" for row in rows], "label": labels[task], "fold": rows % 3 + 1}
    columns["slice_group"] = np.array(["east", "west", "north", "south"])[rows // 6 % 4]
    pl.DataFrame(columns).write_csv(path := world.folder / f"{slug}.csv")
    scale = (1, 5) if task == "regression" else None
    protocol = world.load(
        DemoDataset("table", slug, slug, (path,), ImportOptions(task, scale), sealed), **options
    )
    protocol.dataset.title = slug.upper()
    protocol.dataset.save()
    return protocol


def make(*columns, slug="all", **fields):
    """Each column is a protocol, or a protocol and the column's other fields."""
    pairs = (each if isinstance(each, tuple) else (each, {}) for each in columns)
    suite = Suite(slug=slug, title="All of them", **fields)
    save_suite(suite, [SuiteColumn(protocol=fresh(protocol), **rest) for protocol, rest in pairs], None)
    return suite


def get(world, viewer=None, slug="all", **query):
    return world.browser(viewer).get(f"/api/v1/suites/{slug}/leaderboard/", query)


def rows(world, **query):
    return get(world, **query).json()["results"]


def value(submission, metric, split="all"):
    return submission.results.get(split=split).metrics[metric]["value"]


def reveal(world, protocol):
    protocol.dataset.phases.update(closes_at=timezone.now() - timedelta(seconds=1))
    reveals.reveal(fresh(protocol).phase, world.user("olga"))
