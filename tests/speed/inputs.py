"""Seeded synthetic truths and shuffled prediction files, each written when it is first needed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from facebench.datasets.registry import read_dataset
from facebench.datasets.truth import Brief, Truth
from facebench.synthetic.datasets import write_lfw, write_scut
from tests.speed.timing import program

IJBC_PAIRS, IJBC_GENUINE = 15_658_489, 19_557


@dataclass(frozen=True, eq=False)
class Case:
    """A truth and one method's scores, in the truth's order."""

    title: str
    folder: Path
    truth: Truth
    scores: np.ndarray
    seed: int
    # The kind of dataset and its own files, where these are not a table.
    lists: tuple = ()

    @cached_property
    def labels(self):
        return self.truth.table["label"].to_numpy()

    @cached_property
    def table(self):
        kept = self.truth.table.select(name for name in ("id", "label", "fold") if name in self.truth.table)
        return kept.with_columns(pl.col(pl.Boolean).cast(pl.Int8))

    @cached_property
    def source(self):
        """What names the dataset on the command line."""
        if self.lists:
            return self.lists
        return "table", self.write("truth.parquet", self.table.write_parquet), "--task", self.truth.brief.task

    @cached_property
    def imported(self):
        return self.write("imported.parquet", self.truth.write)

    @cached_property
    def file(self):
        return self.predictions("scores.csv", self.scores)

    @cached_property
    def _truth_csv(self):
        return self.write("truth.csv", self.table.write_csv)

    def run_usual(self, repeats=1):
        return program("usual", self._truth_csv, self.file, repeats=repeats)

    @cached_property
    def usual(self):
        return self.run_usual(5 if self.lists else 1)

    def predictions(self, name, scores):
        rows = pl.DataFrame({"id": self.table["id"], "score": scores})
        return self.write(name, rows.sample(fraction=1, shuffle=True, seed=self.seed).write_csv)

    def write(self, name, writer):
        self.folder.mkdir(exist_ok=True)
        with (self.folder / name).open("wb") as file:
            writer(file)
        return self.folder / name


@dataclass(frozen=True)
class Inputs:
    folder: Path
    pairs: int
    trials: int
    entries: int
    seed: int

    @cached_property
    def lfw(self):
        return self._published("LFW", write_lfw(self.folder, pairs=300, seed=self.seed), noise=0.3)

    @cached_property
    def scut(self):
        return self._published(
            "SCUT", write_scut(self.folder, images=5500, raters=0, seed=self.seed), noise=0.4
        )

    @cached_property
    def long(self):
        return self.pair_list(self.pairs)

    def pair_list(self, pairs, *, text_ids=False):
        """As many of its pairs are genuine as of IJB-C's."""
        random = np.random.default_rng(self.seed)
        labels = np.zeros(pairs, bool)
        labels[random.choice(pairs, round(pairs * IJBC_GENUINE / IJBC_PAIRS), replace=False)] = True
        scores = (random.normal(0, 0.1, pairs) + 0.4 * labels).round(8)
        ids = pl.int_range(pairs, eager=True)
        if text_ids:
            digits = np.frombuffer(b"abcdefghijklmnopqrstuvwxyz234567", np.uint8)
            ids = pl.Series(digits[random.integers(32, size=(pairs, 16), dtype=np.uint8)].view("S16").ravel())
            ids = ids.cast(pl.String)
        truth = Truth(Brief("verification"), pl.DataFrame({"id": ids, "label": labels}))
        return Case(f"{pairs:,} pairs", self.folder / f"pairs-{pairs}-{ids.dtype}", truth, scores, self.seed)

    def _published(self, title, lists, noise):
        (path,) = lists.paths
        dataset = read_dataset(lists.kind, [path], lists.options)
        truth = next(protocol.truth for protocol in dataset.protocols if protocol.slug == dataset.default)
        scores = np.random.default_rng(self.seed).normal(truth.table["label"].to_numpy(), noise).round(6)
        source = path / "pairs.txt" if lists.kind == "lfw" else path
        return Case(title, self.folder / title, truth, scores, self.seed, (lists.kind, source))
