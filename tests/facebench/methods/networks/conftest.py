"""The tests that need the extra `deep`. `make deep` installs it."""

import numpy as np
import polars as pl
import pytest


@pytest.fixture(autouse=True)
def torch():
    torch = pytest.importorskip("torch", reason="the extra `deep` is not installed")
    torch.set_num_threads(1)
    return torch


@pytest.fixture
def faces(tmp_path, pattern, save):
    """Synthetic images in `tmp_path` that grow redder with the rating, and their table."""
    ratings = np.random.default_rng(0).uniform(1, 5, 56).round(2)
    for place, rating in enumerate(ratings):
        tint = np.array([1, 0, -1]) * (rating - 3) / 3
        save(tmp_path / f"{place}.png", pattern(place, size=(48, 40, 3)) / 4 + tint)
    names = [f"{place}.png" for place in range(len(ratings))]
    return pl.DataFrame({"id": names, "label": ratings, "role": ["train"] * 36 + ["test"] * 20})


@pytest.fixture
def arguments(tmp_path):
    """Writes a table, and gives the command that runs a network on it."""

    def command(name, table, *options, task="regression"):
        table.write_csv(tmp_path / "truth.csv")
        source = "table", tmp_path / "truth.csv", "--task", task, "--images", tmp_path
        small = "--cpu", "--size", 64, "--batch-size", 8
        return "baseline", name, *source, *small, *options, "--out", tmp_path / "out.csv"

    return command


@pytest.fixture
def predicted(run, arguments, tmp_path):
    """The test rows with the network's answers, and what the command printed."""

    def rows(name, table, *options, **task):
        printed = run(*arguments(name, table, *options, **task))
        return table.join(pl.read_csv(tmp_path / "out.csv"), on="id", maintain_order="left"), printed

    return rows
