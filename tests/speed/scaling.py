"""Ten times the trials, for each task: importing the truth, and scoring a file against it."""

from functools import partial

import numpy as np
import polars as pl

from facebench.datasets.registry import TABLE_TASKS
from facebench.datasets.truth import Brief, Truth
from facebench.synthetic.predictions import predictions
from tests.servers import Site
from tests.speed.inputs import Case
from tests.speed.rows import at_most, megabytes, require_same
from tests.speed.timing import self_timed

CLASSES = tuple("abcde")


def _places(table):
    return table["label"].cast(pl.Enum(CLASSES)).to_physical().to_numpy()


def _matrix(table):
    return table.select(CLASSES).to_numpy()


# How each task's labels are drawn, and one of its values worked out plainly from labels joined to answers.
TASKS = {
    "regression": (
        lambda random, size: random.normal(3, 0.7, size).round(4),
        lambda table: {"pc": np.corrcoef(table["label"], table["score"])[0, 1]},
    ),
    "classification": (
        lambda random, size: random.choice(CLASSES, size),
        lambda table: {"accuracy": (table["label"] == table["class"]).mean()},
    ),
    "verification": (
        lambda random, size: random.random(size) < 0.5,
        lambda table: {"failure_rate": (table["similarity"] == "FAIL").mean()},
    ),
    "distribution": (
        lambda random, size: random.dirichlet(np.ones(len(CLASSES)), size),
        lambda table: {"intersection": np.minimum(table["label"].to_numpy(), _matrix(table)).sum(1).mean()},
    ),
    "identification": (
        lambda random, size: random.choice(CLASSES, size),
        lambda table: {"rank_1": np.mean(_matrix(table).argmax(1) == _places(table))},
    ),
}


def rows(inputs):
    site = Site(inputs.folder / "scaling")
    sizes = inputs.trials, inputs.trials // 10
    for task in TASKS:
        cases = [_case(inputs, task, size) for size in sizes]
        # The other tasks come only with datasets of a fixed size.
        works = {"import": partial(_import, site)} if task in TABLE_TASKS else {}
        for name, work in (works | {"scoring": _score}).items():
            large, small = map(work, cases)
            tenth = f"{sizes[1]:,}:"
            yield at_most(f"{sizes[0]:,} trials, {task}, {name}", large.seconds, tenth, small.seconds, 12)
            yield at_most("The same, peak memory", large.megabytes, tenth, small.megabytes, 10, megabytes)


def _case(inputs, task, size):
    labels = TASKS[task][0](np.random.default_rng(inputs.seed), size)
    ids = "trial-" + pl.int_range(size, eager=True).cast(pl.String)
    brief = Brief(task, classes=() if task in ("regression", "verification") else CLASSES)
    truth = Truth(brief, pl.DataFrame({"id": ids, "label": labels}))
    return Case(task, inputs.folder / f"{task}-{size}", truth, None, inputs.seed)


def _import(site, case):
    run = self_timed("importing", case.source[1], case.title, case.folder.name, env=site.env)
    assert run.result == case.table.height
    return run


def _score(case):
    answers = predictions(case.truth, skill=0.5, seed=case.seed).sample(
        fraction=1, shuffle=True, seed=case.seed
    )
    run = self_timed("scoring", case.imported, case.write("answers.csv", answers.write_csv), "all", repeats=3)
    # A tie at the top counts against the probe, and `argmax` gives it to the first.
    require_same(run.result, TASKS[case.title][1](case.table.join(answers, "id")), tolerance=1e-4)
    return run
