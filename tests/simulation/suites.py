"""How often a suite's interval holds the true overall value, and how often equal methods keep every rank."""

from itertools import islice

import numpy as np

from facebench.scoring.assessment import interval_of
from facebench.scoring.registry import TASKS
from facebench.scoring.result import MetricValue
from facebench.scoring.suites import Column, Ranking
from tests.simulation.settings import lfw_pairs, pairs

TASK = TASKS["verification"]
ACCURACY = TASK.metric("accuracy")
RULES = ("mean", "mean-minus-deviation")
# By protocol, how far genuine scores lie above impostor scores: accuracies of 99.4% to 84%, or all of 93%.
SEPARATIONS = {"unequal": (5, 4, 3, 2), "equal": (3, 3, 3, 3)}


def ranking(count, rule):
    return Ranking(tuple(Column(str(number), ACCURACY) for number in range(count)), rule)


def measured(run):
    """The first method's accuracy with its interval, and its true accuracy at the fitted thresholds."""
    scorer = TASK.scorer(run.files[0], run.truth)
    statistic = scorer.overall().statistics["accuracy"]
    value = MetricValue(statistic.value, ci=interval_of(ACCURACY, statistic))
    return value, run.true_values(scorer, slice(None))["accuracy"]


def coverage(rng, table, separations, runs):
    """By rule, the share of runs whose interval holds."""
    columns = [
        map(measured, islice(pairs(rng, table, separation=each, methods=1), runs)) for each in separations
    ]
    rows = list(zip(*columns, strict=True))
    values, true = (
        [[value for value, _ in row] for row in rows],
        np.array([[each for _, each in row] for row in rows]),
    )
    overall = dict(zip(RULES, (true.mean(axis=1), true.mean(axis=1) - true.std(axis=1, ddof=1)), strict=True))
    return {
        rule: np.mean(
            [
                each.overall.ci[0] <= overall[rule][each.row] <= each.overall.ci[1]
                for each in ranking(len(separations), rule).standings(values)
            ]
        )
        for rule in RULES
    }


def whole_ranges(rng, table, separations, boards, methods=10):
    """By rule, the share of rows whose rank interval is the whole board, on boards of equal methods."""
    kept = {rule: [] for rule in RULES}
    protocols = (pairs(rng, table, separation=each, methods=methods) for each in separations)
    for runs in islice(zip(*protocols, strict=True), boards):
        columns = [[TASK.assess(file, run.truth) for file in run.files] for run in runs]
        values = [[each.result["accuracy"] for each in row] for row in zip(*columns, strict=True)]
        for rule in RULES:
            suite = ranking(len(columns), rule)
            order = [each.row for each in suite.standings(values)]
            errors = [[column[row].sampling_error("accuracy") for row in order] for column in columns]
            intervals = suite.rank_intervals([values[row] for row in order], errors)
            kept[rule] += [(each.low, each.high) == (1, methods) for each in intervals]
    return {rule: np.mean(each) for rule, each in kept.items()}


def report_suites(rng, runs):
    """Prints a line for each kind of suite, and yields those that miss their goal."""
    table = lfw_pairs()
    for name, separations in SEPARATIONS.items():
        held, kept = (
            coverage(rng, table, separations, runs),
            whole_ranges(rng, table, separations, runs // 50 + 1),
        )
        for rule in RULES:
            print(
                f"Suite, {name}, by {rule}: {held[rule]:.1%} hold, {kept[rule]:.1%} keep the whole range.",
                flush=True,
            )
            if not 0.93 <= held[rule] <= 0.97 or kept[rule] < 0.93:
                yield f"suites {name} {rule}"
