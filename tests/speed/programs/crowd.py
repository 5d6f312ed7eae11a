"""Fills a home with boards named `of-N` that have N entries: `crowd SEED N...`. Prints a way to sign in.

A hundred files are really scored. Further entries copy their rows, with a slightly lower accuracy.
"""

import copy
import json
import sys
import tempfile
import uuid
from pathlib import Path

import numpy as np

from benchmark.config.startup import start_and_migrate

SCORED = 100


def add_copies(protocol, count):
    from django.db import transaction

    from benchmark.accounts.models import Team
    from evaluation.models import StoredResult, Submission
    from evaluation.results.disclosure import disclose
    from evaluation.results.storing import store

    shown = disclose(protocol)
    originals = [
        (stored, shown.result(stored).to_json()["slices"])
        for stored in StoredResult.objects.filter(truth=protocol.truth).select_related("submission", "truth")
    ]
    teams = Team.objects.bulk_create(Team(dataset=protocol.dataset, name=f"Team {n}") for n in range(count))
    submissions, results = [], []
    for number, team in enumerate(teams):
        original, slices = originals[number % len(originals)]
        result, submission = copy.copy(original), copy.copy(original.submission)
        submission.id, submission.team, submission.user = uuid.uuid4(), team, None
        result.id, result.submission = None, submission
        result.sort_key += (number + 1) * 1e-8
        accuracy = result.metrics["accuracy"] | {"value": -result.sort_key}
        result.metrics = result.metrics | {"accuracy": accuracy}
        result.details = result.details | {"slices": slices}
        submissions.append(submission)
        results.append(result)
    with transaction.atomic():
        Submission.objects.bulk_create(submissions, 500)
        for result in results:
            store(result)
    protocol.dataset.touch_boards()


def fill(folder, seed, *sizes):
    from benchmark.accounts.tokens import issue_token
    from benchmark.models import Dataset
    from evaluation.truths.importing import Choices, import_dataset
    from tests.speed.boards import write_pairs
    from tests.world import World

    world, lists = World(folder), write_pairs(folder, seed)
    for size in sizes:
        dataset = Dataset(slug=f"of-{size}", kind=lists.kind)
        import_dataset(dataset, lists.paths, Choices(lists.options.task, sealed=False))
        protocol = dataset.protocols.first()
        for number, skill in enumerate(np.linspace(0.1, 0.6, min(size, SCORED))):
            world.score("crowd", protocol, name=f"Method {number}", skill=skill, seed=seed + number)
        add_copies(protocol, max(size - SCORED, 0))
    reader = world.user("reader")
    cookies = "; ".join(f"{name}={each.value}" for name, each in world.browser(reader).cookies.items())
    return {"token": issue_token(reader, "speed"), "cookies": cookies}


if __name__ == "__main__":
    start_and_migrate()
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(fill(Path(folder), *map(int, sys.argv[1:]))))
