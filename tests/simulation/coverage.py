"""How often intervals hold the true value, and how often equal methods or groups are told apart.

    FACEBENCH_TEST_DATA=folder python -m tests.simulation.coverage [--runs 1000] [--seed 0] [SETTING...]

It exits with 1 if a value misses its goal.
"""

import argparse
import sys
from collections import defaultdict
from itertools import islice

import numpy as np

from facebench.scoring.assessment import interval_of
from facebench.scoring.comparison import _difference
from facebench.scoring.differentials import DIFFERENTIALS, differentials
from facebench.scoring.ranks import rank_intervals
from facebench.scoring.registry import task_of
from facebench.scoring.scorer import Statistic
from tests.simulation.settings import GROUP_SETTINGS, SCORE_SETTINGS, lfw_pairs, pairs
from tests.simulation.suites import report_suites
from tests.simulation.vectors import VECTOR_SETTINGS

SETTINGS = SCORE_SETTINGS | VECTOR_SETTINGS
# How often an interval must hold, weak TARs aside.
GOALS = {
    **dict.fromkeys(("ratings", "lfw", "long", "templates"), (0.93, 0.97)),
    **dict.fromkeys(("twins", "ties", "strong", "twenty", "eleven", "probes"), (0.90, 1)),
    **dict.fromkeys(VECTOR_SETTINGS, (0.92, 0.98)),
}
MOST_FALSE_ALARMS = 0.07
MOST_GROUP_ALARMS = 0.06
LEAST_WHOLE_RANGES = 0.93
# A weak TAR's bootstrap takes most of a run's time, so it is measured in one run of so many.
WEAK_EVERY = 4


def outcomes(run, number):
    """One run's outcomes as (metric, column, whether it happened), on the whole and on one slice."""
    task = task_of(run.truth.brief)
    scorers = [task.scorer(values, run.truth) for values in run.files]
    wholes = [scorer.overall().statistics for scorer in scorers]
    measured = [("interval", *each, slice(None)) for each in zip(scorers, wholes, strict=True)]
    if parts := list(scorers[0].layout.slices.values()):
        part = parts[number % len(parts)]
        measured.append(("slice", scorers[0], scorers[0].measure(part).statistics, part.rows))
    for column, scorer, statistics, rows in measured:
        for key, true in run.true_values(scorer, rows).items():
            statistic = statistics.get(key)
            if not isinstance(statistic, Statistic) or (statistic.weak and number % WEAK_EVERY):
                continue
            low, high = interval_of(task.metric(key), statistic)
            yield key, column, low <= true <= high
            if statistics is wholes[0]:
                yield key, "test", _difference(statistic, wholes[1][key]).p < 0.05
                yield key, "weak", statistic.weak


def shares(runs, count):
    """By metric and column, the share of `count` runs in which it happened."""
    happened = defaultdict(lambda: defaultdict(list))
    for number, run in enumerate(islice(runs, count)):
        for key, column, outcome in outcomes(run, number):
            happened[key][column].append(outcome)
    return {key: {name: np.mean(each) for name, each in columns.items()} for key, columns in happened.items()}


def whole_ranges(runs, count, key):
    """The share of rows whose rank interval is the whole board, on `count` boards of equal methods."""
    kept = []
    for run in islice(runs, count):
        task = task_of(run.truth.brief)
        assessed = [task.assess(values, run.truth, intervals=False) for values in run.files]
        assessed.sort(key=lambda each: -each.result[key].value)
        points, errors = zip(
            *((each.result[key].value, each.sampling_error(key)) for each in assessed), strict=True
        )
        rows = rank_intervals(points, errors, higher_is_better=True)
        kept += [(row.low, row.high) == (1, len(rows)) for row in rows]
    return np.mean(kept)


def called_different(runs, count):
    """By differential, the share of `count` runs in which its interval rules out equal groups."""
    called = defaultdict(list)
    for run in islice(runs, count):
        scorer = task_of(run.truth.brief).scorer(run.files[0], run.truth)
        [groups] = scorer.layout.slicings.values()
        measured = {name: scorer.measure_slice(group).statistics for name, group in groups.items()}
        for key, statistic in differentials(measured).items():
            if key != "accuracy_mean" and isinstance(statistic, Statistic) and statistic.interval:
                called[key].append(statistic.interval()[0] > DIFFERENTIALS[key].low)
    return {key: np.mean(each) for key, each in called.items()}


def report_setting(name, rng, runs):
    """Prints a row for each metric, and yields those that miss their goal."""
    low, high = GOALS[name]
    for key, share in shares(SETTINGS[name](rng), runs).items():
        cells = [f"{share[c]:.1%}" if c in share else "" for c in ("interval", "slice", "test")]
        print(f"| {name} | `{key}`{' (weak)' if share['weak'] else ''} | {' | '.join(cells)} |", flush=True)
        if not share["weak"] and (not low <= share["interval"] <= high or share["test"] > MOST_FALSE_ALARMS):
            yield f"{name} {key}"


def report_boards(rng, runs):
    boards = max(runs // 25, 5)
    for key in ("accuracy", "tar_at_far_1e-2"):
        kept = whole_ranges(pairs(rng, lfw_pairs(), methods=40), boards, key)
        print(f"On {boards} boards of 40 equal methods by `{key}`, {kept:.1%} of rows keep the whole range.")
        if kept < LEAST_WHOLE_RANGES:
            yield f"boards {key}"


def report_groups(rng, runs):
    print("\n| Equal groups | Differential | Called different |\n|---|---|---|")
    for name, setting in GROUP_SETTINGS.items():
        for key, share in called_different(setting(rng), runs).items():
            print(f"| {name} | `{key}` | {share:.1%} |", flush=True)
            if share > MOST_GROUP_ALARMS:
                yield f"{name} {key}"


REPORTS = {"boards": report_boards, "groups": report_groups, "suites": report_suites}


def main():
    names = [*SETTINGS, *REPORTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", metavar="SETTING", help=", ".join(names))
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if unknown := set(arguments.settings) - set(names):
        parser.error(f"there is no setting named {min(unknown)}")
    print("| Setting | Metric | Interval holds | On a slice | Test rejects |\n" + "|---" * 5 + "|")
    missed = []
    for name in arguments.settings or names:
        rng, runs = np.random.default_rng([arguments.seed, *name.encode()]), arguments.runs
        missed += report_setting(name, rng, runs) if name in SETTINGS else REPORTS[name](rng, runs)
    if missed:
        sys.exit(f"Missed its goal: {', '.join(missed)}")


if __name__ == "__main__":
    main()
