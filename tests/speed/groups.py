"""What derived subjects and differences between groups add to scoring a pair list in Python."""

from functools import partial

import numpy as np
import polars as pl

import facebench
from tests.speed.rows import at_most, require_same
from tests.speed.timing import timed

SUBJECTS = 500
GROUPS = np.array(["a", "b", "c", "d"])


def rows(inputs):
    probe, gallery = np.divmod(np.arange(max(inputs.trials, 20 * SUBJECTS)), SUBJECTS)
    genuine = gallery == probe % SUBJECTS
    scores = np.random.default_rng(inputs.seed).normal(3 * genuine)
    bare = pl.DataFrame({"label": 1 * genuine}).with_row_index("id")

    def first_score(**columns):
        bare.with_columns(**columns).write_csv(path := inputs.folder / "groups.csv")
        return timed(partial(facebench.load("table", path, task="verification").score, scores))

    plain = first_score()
    for work, ours in {
        "subjects derived from genuine pairs": first_score(image_a=gallery, image_b=SUBJECTS + probe),
        "four groups and their differentials": first_score(slice_group=GROUPS[probe % 4]),
    }.items():
        require_same(ours.result.scalars(), plain.result.scalars())
        yield at_most(f"{len(bare):,} pairs, with {work}", ours.seconds, "without", plain.seconds)
