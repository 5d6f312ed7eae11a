"""Fills a home with pair lists that have many slices or none, and with datasets: `sliced SEED DATASETS`.

Prints the ids of each list's two best entries.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmark.config.startup import start_and_migrate
from tests.speed.programs.crowd import add_copies

PAIRS, VALUES, FOLDS = 10_000, 500, 10
# The slice columns and the entries of each list.
LISTS = {"plain": (0, 30), "two": (2, 30), "twenty": (20, 2)}


def pair_list(world, slug, columns, seed, pairs=PAIRS):
    from facebench.datasets.spec import ImportOptions
    from facebench.synthetic.datasets import DemoDataset

    rows, random = np.arange(pairs), np.random.default_rng(seed)
    table = {"id": rows, "label": rows % 2, "fold": 1 + rows * FOLDS // pairs}
    for column in range(columns):
        table[f"slice_c{column}"] = [f"v{value}" for value in random.permutation(rows % VALUES)]
    pl.DataFrame(table).write_csv(path := world.folder / f"{slug}.csv")
    return world.load(DemoDataset("table", slug, slug, (path,), ImportOptions(task="verification")))


def fill(folder, seed, datasets):
    from tests.world import World

    world, ids = World(folder), {}
    for slug, (columns, entries) in LISTS.items():
        protocol = pair_list(world, slug, columns, seed)
        ids[slug] = [str(world.score(team, protocol, seed=seed + n).id) for n, team in enumerate("ab")]
        add_copies(protocol, entries - 2)
    for number in range(datasets - len(LISTS)):
        world.score("a", pair_list(world, f"small-{number}", 0, seed, pairs=4 * FOLDS))
    return ids


if __name__ == "__main__":
    start_and_migrate()
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(fill(Path(folder), *map(int, sys.argv[1:]))))
