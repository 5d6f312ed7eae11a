"""The library as a guest in a training process, and on a system that has no `fcntl`."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

DOCS = Path(__file__).parents[3] / "docs/python.md"


@pytest.fixture
def run(lists, scores, tmp_path):
    """Runs code in a new process, in an empty folder that is also its home and its temporary folder."""
    np.save(tmp_path / "scores.npy", scores)
    (folder := tmp_path / "empty").mkdir()

    def run(code):
        start = f"LISTS, SCORES = {str(lists)!r}, {str(tmp_path / 'scores.npy')!r}\n"
        env = os.environ | {"HOME": str(folder), "TMPDIR": str(folder)}
        command = [sys.executable, "-c", start + code]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=300)
        assert (done.returncode, done.stderr, list(folder.iterdir())) == (0, "", []), done.stderr
        return done.stdout

    return run


GUEST = """
import gc, logging, os, random, sys, warnings
import numpy as np, psutil, threadpoolctl

def settings():
    return (
        threadpoolctl.threadpool_info()[0]["num_threads"], np.geterr(), np.random.get_state()[1].tolist(),
        random.getstate(), logging.root.level, logging.root.handlers[:], gc.get_threshold(), sys.path[:],
        {name: value for name, value in os.environ.items() if "THREADS" in name or name.startswith("MPL")},
    )

before = settings()
import facebench
pairs, scores = facebench.load("lfw", LISTS), np.load(SCORES)

def epoch():
    result = pairs.score(scores)
    return repr(facebench.compare(result, pairs.score(SCORES))), repr(result)

def held():
    gc.collect()
    return psutil.Process().num_fds(), len(gc.get_objects())

epoch(), epoch()
files, objects = held()
for _ in range(20):
    epoch()
assert held()[0] == files and held()[1] < objects + 200, (files, objects, held())
assert settings() == before
assert not {"django", "matplotlib", "pandas", "sklearn", "torch"} & set(sys.modules)
"""


def test_it_prints_writes_changes_and_keeps_nothing(run):
    assert run(GUEST) == ""


FORKS = """
import multiprocessing, warnings
import numpy as np, facebench

warnings.simplefilter("ignore", DeprecationWarning)
pairs, scores = facebench.load("lfw", LISTS), np.load(SCORES)

def load_batch(row):
    return pairs.trials[row]["image_a"], pairs.images[0], pairs.trials["id"][row]

def score(_):
    return pairs.score(scores)["auc"].value

for epoch in range(3):
    with multiprocessing.get_context("fork").Pool(2) as loaders:
        batches = loaders.map_async(load_batch, range(8))
        auc = score(None)
        assert batches.get(60)[0][2] == "p0001"
        try:
            loaders.map_async(score, [0]).get(60)
        except RuntimeError as error:
            print(error)
"""


def test_forked_loaders_read_the_trials_and_a_fork_that_would_hang_says_so(run):
    assert run(FORKS).count('get_context("spawn")') == 3


WINDOWS = """
import sys
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))
from click.testing import CliRunner
from facebench.cli.main import COMMANDS, main

helps = [[name, "--help"] for name in COMMANDS if name != "manage"]
for arguments in (["--help"], *helps, ["trials", "lfw", LISTS], ["score", "lfw", LISTS, SCORES]):
    assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0, arguments
print(CliRunner().invoke(main, ["import", "lfw", LISTS]).stderr)
"""


def test_commands_that_need_no_server_need_no_unix_module(run):
    assert "The server needs Linux or macOS" in run(WINDOWS)


def test_training_loop_of_the_docs_runs(run):
    loop = re.search(r"## In a training loop.*?```python\n(.*?)```", DOCS.read_text(), re.S)[1]
    model = """
import numpy as np
epochs, train_one_epoch, log = 2, lambda: None, print
def similarity(a, b):
    return np.random.normal(3 * (a.split("/")[0] == b.split("/")[0]))
"""
    assert run(model + loop.replace('"pairs.txt"', "LISTS")).count("{'accuracy': 0.") == 2
