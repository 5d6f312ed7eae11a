"""The participants' side of a seeded server: their tokens, their files, and what those should score."""

import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from tests.servers import Postgres, Redis, Site, Worker, wait_for

ROOT = Path(__file__).parents[2]
OPEN, SEALED, LARGE = "open/view2", "sealed/view2", "large/verification"
FORMS = ("sqlite", "postgresql")


class Contest:
    def __init__(self, site, *extras):
        self.folder = site.log.parent / "contest"
        self.folder.mkdir()
        command = [sys.executable, "-m", "tests.services.seed", self.folder, *extras]
        subprocess.run(command, env=site.env, cwd=ROOT, check=True)
        self.tokens = json.loads((self.folder / "tokens").read_text())

    def _answers(self, protocol, seed):
        truth = pl.read_parquet(self.folder / protocol.split("/")[0])
        random = np.random.default_rng(seed)
        scores = truth["label"].to_numpy() * random.uniform(1, 3) + random.normal(size=truth.height)
        return truth.with_columns(similarity=scores.round(6))

    def file(self, protocol=OPEN, seed=0):
        return self._answers(protocol, seed).drop("label").write_csv().encode()

    def auc(self, protocol=OPEN, seed=0):
        """From the genuine pairs' ranks, with none of the server's code."""
        answers = self._answers(protocol, seed)
        ranks = answers["similarity"].rank().filter(answers["label"].cast(bool))
        genuine = len(ranks)
        return (ranks.sum() - genuine * (genuine + 1) / 2) / (genuine * (answers.height - genuine))

    def check(self, submission, protocol=OPEN, seed=0):
        assert submission["status"] == "scored", submission
        assert abs(submission["result"]["metrics"]["auc"]["value"] - self.auc(protocol, seed)) < 1e-9


def upload_until_taken(client, content, name):
    """Retries as `facebench submit` does, and gives the submission's id."""

    def attempt():
        try:
            answer = client.upload(OPEN, content, name, headers={"Idempotency-Key": name})
        except httpx.TransportError:
            return None
        return answer.status_code != 503 and answer.raise_for_status().json()["id"]

    return wait_for(attempt, 300, 0.2)


@contextmanager
def deployment(form, program):
    """A running, seeded server: one process tree on SQLite, or Celery on Redis and PostgreSQL."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=f"facebench-{form}-")))
        services, settings = {}, {}
        if form == "postgresql":
            services["postgresql"] = database = stack.enter_context(Postgres(program))
            services["redis"] = broker = stack.enter_context(Redis(folder, program))
            settings |= {"DATABASE_URL": database.new_database(), "BROKER_URL": broker.url}
        services["serve"] = site = Site(folder, *["--no-worker"] * (form == "postgresql"), **settings)
        contest = Contest(site)
        if form == "postgresql":
            services["worker"] = stack.enter_context(Worker(folder, site))
        stack.enter_context(site)
        # The first result shows that the workers are up.
        contest.check(site.client(contest.tokens[-1]).score(OPEN, contest.file(), private=True))
        try:
            yield services, contest
        except BaseException:
            for service in services.values():
                print(f"{service.log.name} ends with:\n{service.log.read_text()[-4000:]}", file=sys.stderr)
            raise
