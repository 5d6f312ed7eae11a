"""Correcting one label of many, from the command to the board, and rescoring after an upgrade."""

from functools import partial

import numpy as np
import polars as pl

from tests.servers import wait_for
from tests.speed.rows import alone, at_most, require_same, values_of
from tests.speed.timing import timed
from tests.speed.uploads import POLL_SECONDS, ranked, serving


def rows(inputs):
    with serving(inputs.folder / "corrections") as (site, client):
        yield from _rows(site, client, inputs)


def _rows(site, client, inputs):
    ids = np.arange(inputs.trials)
    labels = np.random.default_rng(inputs.seed).choice(["x", "y"], inputs.trials)
    truth, path = pl.DataFrame({"id": ids, "label": labels}), inputs.folder / "corrected.csv"
    command = "import", "table", path, "--slug", "corrected", "--task", "classification", "--open"

    def accuracy():
        return values_of(client.board("corrected/main")["results"][0])["accuracy"]

    def first():
        site.run(*command)
        ranked(client, "corrected/main", answers)

    def correct():
        site.run(*command, "--correct")
        wait_for(lambda: accuracy() < 1, 600, POLL_SECONDS)

    answers = truth.rename({"label": "class"}).write_csv().encode()
    truth.write_csv(path)
    scored = timed(first)
    truth[0, "label"] = "y" if labels[0] == "x" else "x"
    truth.write_csv(path)
    corrected = timed(correct)
    require_same({"accuracy": accuracy()}, {"accuracy": 1 - 1 / inputs.trials})
    work = f"Correct one label of {inputs.trials:,}, until the board switches"
    yield at_most(work, corrected.seconds, "first import and scoring", scored.seconds, 1.3)
    site.query("UPDATE evaluation_storedresult SET format = 1")
    yield alone(
        "`facebench rescore` of that result", timed(partial(site.run, "rescore", "corrected")).seconds
    )
