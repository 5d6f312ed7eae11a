"""A list as long as IJB-C's, from the file and from arrays."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from tests.servers import FACEBENCH
from tests.speed.programs.scoring import all_values, curve_points
from tests.speed.programs.usual import curve_values
from tests.speed.rows import at_most, faster, megabytes, require_same, unmeasured, values_of
from tests.speed.timing import call, process, self_timed

# It needs an older numpy than facebench does.
BOB = "bob.measure==6.1.1"
BOB_HOME = Path(sys.prefix, "bob")


def _first_job(case, file):
    return self_timed("scoring", case.imported, file, "points", repeats=3)


def integer_ids(inputs):
    case = inputs.long
    ours, usual = _first_job(case, case.file), case.usual
    require_same(ours.result, usual.printed)
    yield faster(
        f"{case.title}, integer ids, file to point values", ours.seconds, "script", usual.seconds, 10
    )
    yield at_most("The same, peak memory", ours.megabytes, "script", usual.megabytes, 0.5, megabytes)

    # FAIL ranks below every score, so in place of the lowest it changes no value.
    marked = pl.Series(case.scores).cast(pl.String).scatter(int(case.scores.argmin()), "FAIL")
    failing = _first_job(case, case.predictions("failing.csv", marked))
    require_same(failing.result, usual.printed)
    yield at_most("The same with one `FAIL`", failing.seconds, "without", ours.seconds)
    yield from _score_command(case)


def text_ids(inputs):
    case = inputs.pair_list(inputs.pairs, text_ids=True)
    ours, usual = _first_job(case, case.file), case.usual
    require_same(ours.result, usual.printed)
    work = f"{case.title}, 16-character ids, file to point values"
    yield faster(work, ours.seconds, "script", usual.seconds, 10)
    yield at_most("The same, peak memory", ours.megabytes, "script", usual.megabytes, unit=megabytes)
    yield from _score_command(case)


def _score_command(case):
    ours = process(FACEBENCH, "score", *case.source, case.file, "--json", repeats=3)
    require_same(values_of(ours.printed), case.usual.printed)
    work = "`facebench score` as a whole process, with intervals"
    yield faster(work, ours.seconds, "script", case.usual.seconds, 5)
    yield at_most("The same, peak memory", ours.megabytes, "script", case.usual.megabytes, unit=megabytes)


def metrics(inputs):
    case = inputs.long
    work = f"The metrics alone, {case.title}"
    ours = call(partial(curve_points, case.scores, case.truth), 5)
    theirs = call(partial(curve_values, case.labels, case.scores), 1)
    require_same(ours.result, theirs.result)
    yield faster(work, ours.seconds, "scikit-learn", theirs.seconds, 10)
    sort = call(partial(np.sort, case.scores), 5)
    yield at_most("The same", ours.seconds, "`np.sort`", sort.seconds, 2)
    if failure := _install_bob():
        yield unmeasured("The same", f"bob.measure could not be installed: {failure}")
    else:
        yield from _beside_bob(case, ours)
    whole = call(partial(all_values, case.scores, case.truth), 5)
    require_same(whole.result, theirs.result)
    yield at_most("The whole result, with intervals and curves", whole.seconds, "`np.sort`", sort.seconds)


def _beside_bob(case, ours):
    arrays = [
        case.write(f"{name}.npy", partial(np.save, arr=getattr(case, name))) for name in ("labels", "scores")
    ]
    for peer, more, goal in ("bob.measure", ["auc"], 5), ("bob.measure without its AUC", [], None):
        bob = self_timed("bob_measure", *arrays, *more, python=BOB_HOME / "bin/python")
        # It takes the AUC from 2,000 points of the curve, and the EER at a threshold.
        require_same(ours.result, bob.result, tolerance=2e-3)
        yield faster("The same", ours.seconds, peer, bob.seconds, goal)


def _install_bob():
    """Why it failed, if it did."""
    installed = BOB_HOME / BOB
    if not installed.exists():
        for command in [sys.executable, "-m", "venv", BOB_HOME], [BOB_HOME / "bin/pip", "install", BOB]:
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                return (done.stderr or done.stdout).strip().splitlines()[-1]
        installed.touch()
    return None
