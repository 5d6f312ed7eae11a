"""Lists of LFW's and SCUT-FBP5500's sizes, with no server."""

import sys
from functools import partial

from scipy import stats

import facebench
from facebench.scoring.registry import TASKS
from facebench.scoring.verification import PairScorer
from tests.servers import FACEBENCH
from tests.speed.programs.scoring import points
from tests.speed.programs.usual import pair_values
from tests.speed.rows import at_most, faster, require_same, values_of
from tests.speed.timing import call, in_turns, process

DRAWS = 1000


def rows(inputs):
    lfw, scut = inputs.lfw, inputs.scut
    ours = call(lambda: points(PairScorer(lfw.scores, lfw.truth).overall().statistics), 51)
    theirs = call(partial(pair_values, lfw.labels, lfw.scores, lfw.table["fold"].to_numpy()), 21)
    require_same(ours.result, theirs.result)
    yield faster("LFW: 10-fold accuracy, AUC, EER, TAR", ours.seconds, "`roc_curve`", theirs.seconds, 10)

    yield _intervals(lfw, "auc", _auc)
    yield _intervals(scut, "pc", _correlation)

    yield from _python_api(lfw)

    for case, goal in (lfw, 3), (scut, None):
        score = partial(process, FACEBENCH, "score", *case.source, case.file, "--json")
        ours, theirs = in_turns(score, case.run_usual, rounds=9)
        require_same(values_of(ours.printed), theirs.printed)
        work = f"`facebench score` on {case.title} as a whole process"
        yield faster(work, ours.seconds, "script", theirs.seconds, goal)


def _python_api(lfw):
    codes = "import pandas, sklearn.metrics", "import facebench", "from facebench import load"
    stack, bare, whole = in_turns(*(partial(process, sys.executable, "-c", code) for code in codes), rounds=9)
    for work, ours in ("`import facebench`", bare), ("The same, with all that `load` and `score` use", whole):
        yield at_most(work, ours.seconds, "pandas and `sklearn.metrics`", stack.seconds, 0.3)
    protocol = facebench.load(*lfw.source)
    theirs = call(partial(pair_values, lfw.labels, lfw.scores, lfw.table["fold"].to_numpy()), 21)
    for intervals in (False, True):
        ours = call(partial(protocol.score, lfw.scores, intervals=intervals), 21)
        require_same(ours.result.scalars(), theirs.result)
        work = f"LFW: `score` in Python, {'with' if intervals else 'without'} intervals"
        yield faster(work, ours.seconds, "`roc_curve`", theirs.seconds)


def _auc(labels, scores, axis):
    genuine, impostor = labels.sum(axis), (1 - labels).sum(axis)
    return ((stats.rankdata(scores, axis=axis) * labels).sum(axis) / genuine - (genuine + 1) / 2) / impostor


def _correlation(labels, scores, axis):
    return stats.pearsonr(labels, scores, axis=axis).statistic


def _intervals(case, key, statistic):
    """All of facebench's values with their intervals, against the peer's interval for one."""
    ours = call(partial(TASKS[case.truth.brief.task].score, case.scores, case.truth), 21)
    data = case.labels.astype(float), case.scores
    options = {"paired": True, "n_resamples": DRAWS, "method": "percentile", "rng": case.seed}
    theirs = call(partial(stats.bootstrap, data, statistic, **options), 3)
    (low, high), peer = ours.result.metrics[key].ci, theirs.result.confidence_interval
    require_same({"low": low, "high": high}, peer._asdict(), tolerance=(high - low) / 4)
    work = f"{case.title}: every value with its interval"
    return faster(work, ours.seconds, f"`bootstrap` of `{key}` alone", theirs.seconds, 3)
