"""facebench's side of the rows on embeddings: `embedding_work WORK FOLDER [ARGUMENT...]`."""

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np

import facebench
from facebench.embeddings.all_pairs import AllPairs, Plan
from facebench.embeddings.contents import Embeddings
from facebench.embeddings.vectors import check_embeddings
from facebench.scoring.registry import task_of


def score(folder):
    """From the loaded list and the file to the result with intervals."""
    protocol = facebench.load("image-list", folder / "list.csv", protocol=sys.argv[3])
    started = time.perf_counter()
    result = protocol.score_embeddings(folder / "embeddings.npy")
    seconds = time.perf_counter() - started
    is_search = "rank_1" in result.metrics
    return seconds, result.answers["rank"].ravel().clip(max=6).tolist() if is_search else result.scalars()


def _job(folder):
    truth = facebench.load("image-list", folder / "list.csv").spec.truth
    embeddings = Embeddings(np.load(folder / "embeddings.npy", mmap_mode="r"))
    return AllPairs(check_embeddings(embeddings, truth.trials(sealed=False)), truth), truth


def _plan(folder):
    return Plan(**json.loads((folder / "plan.json").read_text()))


def plan(folder):
    (folder / "plan.json").write_text(json.dumps(asdict(_job(folder)[0].plan())))


def tiles(folder):
    (job, _), planned = _job(folder), _plan(folder)
    for number in range(int(sys.argv[3]), planned.tiles, int(sys.argv[4])):
        np.save(folder / f"tile-{number}.npy", job.tile(planned, number))


def merge(folder):
    job, truth = _job(folder)
    answers = job.merged(_plan(folder), map(np.load, folder.glob("tile-*.npy")))
    return task_of(truth.brief).score(answers, truth, intervals=False).scalars()


print(json.dumps(globals()[sys.argv[1]](Path(sys.argv[2]))))
