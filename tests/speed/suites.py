"""A suite with and without a server, and the labels of an InsightFace `.bin`."""

import pickle
from functools import partial

import numpy as np

import facebench
from facebench.scoring.result import MetricValue
from tests.speed import suite_boards
from tests.speed.programs.usual import pair_values
from tests.speed.rows import alone, at_most, faster, require_same
from tests.speed.timing import call

PROTOCOLS, METHODS = 10, 1000
# An aligned face of 112 by 112 pixels, as a JPEG.
IMAGE_BYTES = 5000


def rows(inputs):
    lfw, random = inputs.lfw, np.random.default_rng(inputs.seed)
    protocol = facebench.load(*lfw.source[:2])
    suite = facebench.Suite({f"list {number}": protocol for number in range(PROTOCOLS)})
    answers, folds = dict.fromkeys(suite.protocols, lfw.scores), lfw.table["fold"].to_numpy()
    ours = call(partial(suite.scalars, answers), 9)
    theirs = call(lambda: [pair_values(lfw.labels, scores, folds) for scores in answers.values()], 5)
    require_same(ours.result, {"overall": np.mean([each["accuracy"] for each in theirs.result])})
    yield faster(
        f"`Suite.scalars` on {PROTOCOLS} lists of LFW's size", ours.seconds, "`roc_curve`", theirs.seconds
    )

    values = [
        [MetricValue(x, ci=(x - 0.01, x + 0.01)) for x in row]
        for row in random.uniform(0.8, 0.98, (METHODS, PROTOCOLS)).tolist()
    ]
    ranked = call(partial(suite.ranking.standings, values), 9)
    yield alone(f"Rank {METHODS:,} methods over {PROTOCOLS} protocols", ranked.seconds)

    methods = {
        name: suite.score(dict.fromkeys(answers, lfw.scores + random.normal(0, 0.1, len(folds))))
        for name in "ABCDE"
    }
    yield alone(
        "`Suite.table` of 5 methods, with rank intervals",
        call(lambda: suite.table(methods).to_latex(), 3).seconds,
    )

    file = inputs.folder / "lfw.bin"
    file.write_bytes(
        pickle.dumps(([random.bytes(IMAGE_BYTES) for _ in range(2 * len(folds))], lfw.labels.tolist()))
    )
    read = call(partial(facebench.load, "pair-list", file), 5)
    assert read.result.spec.truth.table["label"].to_list() == lfw.labels.tolist()
    unpickled = call(lambda: pickle.loads(file.read_bytes()), 5)
    yield at_most(
        "Load an InsightFace `.bin` of LFW's size", read.seconds, "`pickle.loads`", unpickled.seconds
    )

    yield from suite_boards.rows(inputs)
