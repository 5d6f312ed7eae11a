"""Datasets, users and submissions for tests that run the server in their own process."""

import hashlib
import io

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from benchmark.accounts.models import User
from benchmark.accounts.teams import enter
from benchmark.accounts.tokens import issue_token
from benchmark.models import Dataset, Protocol
from benchmark.requests.waiting import SLEEP
from evaluation.jobs.evaluate import work
from evaluation.models import Submission
from evaluation.submissions.submitting import submit
from evaluation.truths.importing import Choices, import_dataset
from facebench.synthetic import datasets
from facebench.synthetic.predictions import predictions


def api(protocol, ending=""):
    return "/api/v1/datasets/{}/protocols/{}/".format(*protocol.slugs) + ending


def scores(protocol, skill=0.5, seed=0):
    return predictions(protocol.truth.load(), skill=skill, seed=seed).write_csv().encode()


def fresh(protocol):
    return Protocol.objects.get(id=protocol.id)


def drain():
    while work("small") or work("large"):
        pass


# No worker runs, so a request that waits for one does a job itself.
WORKING = {SLEEP: lambda seconds: work("large") or work("small")}


class World:
    def __init__(self, folder):
        self.folder = folder

    def load(self, demo, *, organiser=None, sealed=None, **choices):
        """Imports a synthetic dataset, and gives its first protocol."""
        # A fixed key, so that a sealed dataset's split is the same in every run.
        new = Dataset(slug=demo.slug, kind=demo.kind, key=hashlib.md5(demo.slug.encode()).hexdigest())
        dataset = Dataset.objects.filter(slug=demo.slug).first() or new
        sealed = demo.sealed if sealed is None else sealed
        choices = Choices(demo.options.task, demo.options.scale, sealed, **choices)
        import_dataset(dataset, demo.paths, choices, actor=organiser, correct=True, publish=True)
        return dataset.protocols.first()

    def pairs(self, **options):
        return self.load(datasets.write_qlfw(self.folder, folds=3, pairs=60, lists=["al"]), **options)

    def ratings(self, **options):
        return self.load(datasets.write_scut(self.folder, images=220, raters=0), **options)

    def challenge(self, **options):
        return self.load(datasets.write_table(self.folder, subjects=150), **options)

    def user(self, name, *protocols, **fields):
        """Entered on the protocols' datasets."""
        user = User.objects.filter(username=name).first() or User.objects.create_user(
            name, password="secret", **fields
        )
        for protocol in protocols:
            enter(protocol.dataset, user, approved=True)
        return user

    def browser(self, user=None):
        client = Client(**WORKING)
        if user:
            client.force_login(user)
        return client

    def script(self, user):
        return Client(
            headers={"Authorization": f"Bearer {issue_token(user, 'test')}"},
            enforce_csrf_checks=True,
            **WORKING,
        )

    def post(self, user, protocol, content=None, *, ending="submissions/", headers=None, **fields):
        file = SimpleUploadedFile("scores.csv", scores(protocol) if content is None else content)
        return self.script(user).post(
            api(protocol, ending), {"name": "Method", "file": file} | fields, headers=headers
        )

    def queue(self, team, protocol, content=None, *, name="Method", skill=0.5, seed=0, **fields):
        file = SimpleUploadedFile("scores.csv", scores(protocol, skill, seed) if content is None else content)
        draft = Submission(protocol=fresh(protocol), name=name, **fields)
        return submit(draft, file, self.user(team, protocol))

    def embed(self, team, protocol, content, *, ending="embeddings/", headers=None, **fields):
        """Posts embeddings to the protocol's dataset: a file's bytes, a data frame or a matrix."""
        if not isinstance(content, bytes):
            packed = io.BytesIO()
            content.write_csv(packed) if hasattr(content, "write_csv") else np.save(packed, content)
            content = packed.getvalue()
        data = {"name": "Method", "file": SimpleUploadedFile("embeddings", content)} | fields
        address = f"/api/v1/datasets/{protocol.dataset.slug}/{ending}"
        return self.script(self.user(team, protocol)).post(address, data, headers=headers)

    def embedded(self, *arguments, **fields):
        """The upload's submissions by protocol, once they have ended."""
        response = self.embed(*arguments, **fields)
        assert response.status_code == 202, response.text
        drain()
        return {
            each["protocol"]: Submission.objects.get(id=each["id"]) for each in response.json()["submissions"]
        }

    def score(self, *arguments, **fields):
        submission = self.queue(*arguments, **fields)
        drain()
        return Submission.objects.get(id=submission.id)

    def board(self, protocol, **query):
        return self.browser().get(api(protocol, "leaderboard/"), query).json()

    def rows(self, protocol, **query):
        return [(row["rank"], row["team"], row["name"]) for row in self.board(protocol, **query)["results"]]
