"""A challenge of three synthetic regressions in two phases, kept as the data of its file."""

from datetime import timedelta
from functools import partial

import numpy as np
import polars as pl
import tomli_w
from django.utils import timezone

from benchmark.models import Dataset
from evaluation.challenges.applying import Options, apply
from evaluation.challenges.file import read_challenge
from facebench.api.challenge import beside

NOW = timezone.now().replace(microsecond=0)
DAY = timedelta(days=1)


def table(name, rows=28):
    """So few rows that the leak audit fits no model."""
    ages = np.random.default_rng(len(name)).uniform(1, 90, rows).round(1)
    split = ["public", "private"] * (rows // 2)
    return pl.DataFrame({"id": [f"{name}-{row}.jpg" for row in range(rows)], "label": ages, "split": split})


class Ages:
    def __init__(self, world):
        self.world, self.path = world, world.folder / "challenge.toml"
        self.olga = world.user("olga", is_organiser=True)
        regression = {"kind": "table", "task": "regression", "scale": [0, 100]}
        names = ("dev", "adults", "children")
        for name in names:
            self.write(name, table(name))
        self.file = {
            "slug": "ages",
            "title": "Apparent age",
            "organisers": ["olga"],
            "approval": False,
            "published": True,
            "protocols": {name: regression | {"path": f"{name}.csv"} for name in names},
            "phases": {
                "development": {"protocols": ["dev"], "closes": NOW + DAY, "daily": 4},
                "final": {
                    "protocols": ["adults", "children"],
                    "opens": NOW + DAY,
                    "closes": NOW + 8 * DAY,
                    "total": 3,
                    "feedback": "none",
                },
            },
            "suites": {"ages-overall": {"protocols": ["adults", "children"], "rank_by": "mean"}},
        }
        self.file["protocols"]["dev"]["keep_ids"] = True

    def write(self, name, rows):
        rows.write_csv(self.world.folder / f"{name}.csv")

    def set(self, key, value):
        """None takes the key out."""
        *tables, last = key.split(".")
        place = self.file
        for name in tables:
            place = place.setdefault(name, {})
        place.pop(last, None) if value is None else place.update({last: value})

    def save(self):
        self.path.write_text(tomli_w.dumps(self.file))
        return self.path

    def apply(self, actor=None, *, text=None, **options):
        challenge = read_challenge(text or self.save().read_text())
        return apply(challenge, partial(beside, self.path), actor, Options(**options))

    def open_final(self):
        self.set("phases.final.opens", NOW - 2 * DAY)
        return self.apply()

    def close(self, phase):
        self.set(f"phases.{phase}.closes", timezone.now())
        return self.apply()

    def call(self, path, method="post", user=None, **fields):
        send = getattr(self.world.script(user or self.olga), method)
        return send(f"/api/v1/datasets/ages/{path}", fields, content_type="application/json")

    @property
    def dataset(self):
        return Dataset.objects.get(slug="ages")

    def __getitem__(self, slug):
        return self.dataset.protocols.get(slug=slug)
