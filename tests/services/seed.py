"""Fills an empty server with synthetic datasets and teams: `python -m tests.services.seed FOLDER [large]`."""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl

from benchmark.config.startup import start_and_migrate

TEAMS = 50
LARGE_PAIRS = 600_000


def seed(folder, *extras):
    from benchmark.accounts.models import User
    from benchmark.accounts.teams import enter
    from benchmark.accounts.tokens import issue_token
    from benchmark.models import Dataset
    from evaluation.truths.importing import Choices, import_dataset
    from facebench.synthetic.datasets import write_lfw

    pairs = write_lfw(folder, pairs=300).paths
    lists = {"open": ("lfw", pairs), "sealed": ("lfw", pairs)}
    if "large" in extras:
        rows, path = np.arange(LARGE_PAIRS), folder / "ijbc_template_pair_label.txt"
        table = pl.DataFrame([rows % 1000, 1000 + rows // 1000, (rows % 97 == 0).astype(int)], orient="col")
        table.write_csv(path, separator=" ", include_header=False)
        lists["large"] = ("ijb", [path])
    users = User.objects.bulk_create(User(username=f"team{number}") for number in range(TEAMS))
    for slug, (kind, paths) in lists.items():
        dataset = Dataset(slug=slug, kind=kind)
        import_dataset(dataset, paths, Choices(sealed=slug == "sealed"), publish=True)
        dataset.protocols.first().truth.load().table.select("id", "label").write_parquet(folder / slug)
    sealed = Dataset.objects.get(slug="sealed")
    for user in users:
        enter(sealed, user, approved=True)
    (folder / "tokens").write_text(json.dumps([issue_token(user, "test") for user in users]))


if __name__ == "__main__":
    start_and_migrate()
    seed(Path(sys.argv[1]), *sys.argv[2:])
