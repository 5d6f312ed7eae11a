"""Medians of wall time, for a call and for a whole process."""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

GAUGE = Path(__file__).with_name("programs") / "gauge.py"
ROOT = Path(__file__).parents[2]


class Timed(NamedTuple):
    seconds: float
    result: object
    megabytes: float = 0

    @property
    def printed(self):
        return json.loads(self.result)


def timed(work):
    started = time.perf_counter()
    result = work()
    return Timed(time.perf_counter() - started, result)


def median(runs):
    runs = list(runs)
    middle = statistics.median_low(run.seconds for run in runs)
    return next(run for run in runs if run.seconds == middle)


def call(work, repeats):
    return median(timed(work) for _ in range(repeats))


def in_turns(*sides, rounds):
    """The median of each side's `Timed`. They take turns, as a machine's speed drifts within seconds."""
    return list(map(median, zip(*([side() for side in sides] for _ in range(rounds)), strict=True)))


def process(*command, repeats=1, env=None):
    """With what it printed, and its peak memory."""

    def once():
        gauged = [sys.executable, "-S", GAUGE, *map(str, command)]
        done = subprocess.run(gauged, capture_output=True, text=True, env=env, cwd=ROOT)
        assert done.returncode == 0, done.stderr
        seconds, megabytes = map(float, done.stderr.splitlines()[-1].split())
        return Timed(seconds, done.stdout, megabytes)

    return median(once() for _ in range(repeats))


def program(name, *arguments, python=sys.executable, **options):
    return process(python, "-m", f"tests.speed.programs.{name}", *arguments, **options)


def self_timed(*arguments, repeats=1, **options):
    """A program that prints the seconds of the part that counts, and its result."""
    runs = [program(*arguments, **options) for _ in range(repeats)]
    return median(Timed(*run.printed, run.megabytes) for run in runs)
