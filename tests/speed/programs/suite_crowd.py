"""Fills a home with the suite `all` of datasets `list-N`: `suite_crowd SEED PROTOCOLS METHODS`.

A few files are really scored on each. Further methods copy their rows, with a slightly lower accuracy.
Each list has a baseline, and the first is also the suite `track`, which asks for a number.
"""

import copy
import json
import sys
import tempfile
import uuid
from pathlib import Path

import numpy as np

from benchmark.config.startup import start_and_migrate

SKILLS = np.linspace(0.3, 0.6, 5)


def add_copies(protocol, users):
    from benchmark.accounts.models import Team
    from evaluation.models import StoredResult, Submission
    from leaderboard.boards.board import COMPARED_ROWS

    found = StoredResult.objects.filter(truth=protocol.truth).select_related("submission")
    # By skill, not by value: a lab must copy the same method on every list.
    originals = list(found.order_by("-submission__name"))
    teams = Team.objects.bulk_create(Team(dataset=protocol.dataset, name=user.username) for user in users)
    submissions, results = [], []
    for number, (user, team) in enumerate(zip(users, teams, strict=True)):
        result = copy.copy(originals[number * len(originals) // len(users)])
        submission = copy.copy(result.submission)
        submission.id, submission.team, submission.user = uuid.uuid4(), team, user
        submission.declared = {"parameters": number % 100}
        result.id, result.submission = None, submission
        result.sort_key += (number + 1) * 1e-8
        accuracy = result.metrics["accuracy"] | {"value": -result.sort_key}
        result.metrics = result.metrics | {"accuracy": accuracy}
        # Only the leaders' are ever read, and all of them would take 600 MB.
        if number > COMPARED_ROWS:
            result.sampling_error = b""
        submissions.append(submission)
        results.append(result)
    Submission.objects.bulk_create(submissions, 500)
    StoredResult.objects.bulk_create(results, 500)
    protocol.dataset.touch_boards()


def fill(folder, seed, protocols, methods):
    from benchmark.accounts.models import User
    from benchmark.accounts.tokens import issue_token
    from benchmark.declared_fields import fields_from
    from benchmark.models import Dataset, Suite, SuiteColumn
    from evaluation.suites.defining import save_suite
    from evaluation.truths.importing import Choices, import_dataset
    from facebench.synthetic.datasets import write_lfw
    from tests.world import World

    world, lists, columns = World(folder), write_lfw(folder, seed=seed), []
    users = User.objects.bulk_create(User(username=f"lab-{n}") for n in range(methods - len(SKILLS)))
    for place in range(protocols):
        dataset = Dataset(slug=f"list-{place}", title=f"List {place}", kind=lists.kind)
        import_dataset(dataset, lists.paths, Choices())
        protocol = dataset.protocols.get(slug="view2")
        for number, skill in enumerate(SKILLS):
            world.score("crowd", protocol, name=f"Method {number}", skill=skill, seed=seed + number + place)
        add_copies(protocol, users)
        dataset.organisers.add(world.user("organiser"))
        world.score("organiser", protocol, name="Baseline", skill=0.1, seed=seed, baseline=True)
        columns.append(SuiteColumn(protocol=protocol))
    save_suite(Suite(slug="all", title="Synthetic lists"), columns, None)
    fields = fields_from({"parameters": {"type": "number"}})
    save_suite(Suite(slug="track", title="Synthetic track"), columns[:1], None, fields)
    return {"token": issue_token(world.user("crowd"), "speed"), "leader": f"Method {len(SKILLS) - 1}"}


if __name__ == "__main__":
    start_and_migrate()
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(fill(Path(folder), *map(int, sys.argv[1:]))))
