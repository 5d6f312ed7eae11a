"""Walks every URL, so that a new route is covered by itself, and searches each answer for hidden values."""

import io
import itertools
import re
import zipfile

import numpy as np
import polars as pl
import pytest
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from benchmark.accounts.models import Entrant
from benchmark.models import Dataset, Protocol
from evaluation.organiser import actions
from facebench.exports.formats import FORMATS
from facebench.synthetic import datasets
from tests.world import scores

pytestmark = pytest.mark.slow

QUERIES = ["", "split=private", "split=all", "sort=mae", "slice=camera=phone"]
RIVALS_MARK = "rivals-own-column"
# These end the session or the account, which would blind the rest of the walk.
LEAVING = ("/account/logout/", "/account/delete/")


def routes(patterns=None, prefix=""):
    for pattern in patterns or get_resolver().url_patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield "/" + prefix + str(pattern.pattern)


def addresses(values):
    """Each route under every combination of values. A parameter with no value fails the test."""
    for route in routes():
        if "^" in route:
            assert route.startswith(("/account/", "/^account/")), f"Teach this test the pattern {route}"
            continue
        names = re.findall(r"<\w+:(\w+)>", route)
        for chosen in itertools.product(*(values[name] for name in names)):
            fill = iter(chosen)
            yield re.sub(r"<\w+:\w+>", lambda _, fill=fill: str(next(fill)), route)


def text_of(response):
    content = response.getvalue()
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"\n".join(archive.read(name) for name in archive.namelist() if not name.endswith(".pdf"))
    # A time's seconds could match a label by chance.
    return re.sub(r"\d\d:\d\d:[\d.]+", "", content.decode(errors="replace"))


def spellings(number):
    """As JSON, pages and exports write a value, to one place more than a participant may know."""
    return {f"{number:.4f}", repr(number)[:8]}


class Challenge:
    def __init__(self, world):
        demo = datasets.write_table(world.folder, subjects=150)
        table = pl.read_csv(demo.paths[0])
        # Long labels, which no other number on a page can match by chance.
        labels = 1 + 9 * np.random.default_rng(0).random(len(table))
        table.with_columns(label=labels.round(7)).write_csv(demo.paths[0])
        self.organiser = world.user("organiser", is_organiser=True)
        self.protocol = protocol = world.load(demo, organiser=self.organiser)
        self.own = world.score("participant", protocol, skill=0.9)
        marked = pl.read_csv(scores(protocol, 0.3, seed=1)).with_columns(pl.lit("x").alias(RIVALS_MARK))
        self.rivals = [
            world.score("rival", protocol, marked.write_csv().encode(), private=flag)
            for flag in (False, True)
        ]
        world.pairs(organiser=world.user("other-organiser", is_organiser=True))

        truth = protocol.truth.load().table
        self.labels = {f"{label:.7f}"[:7] for label in truth["label"]} | set(truth["source_id"])
        self.labels |= {protocol.truth.digest, protocol.dataset.key}
        self.rivals_file = {RIVALS_MARK, self.rivals[0].file_digest, self.rivals[0].team.invitation}
        self.values = {
            "dataset": [protocol.dataset.slug],
            "protocol": [protocol.slug],
            "id": [submission.id for submission in (self.own, *self.rivals)],
            "name": ["matrix", "train.csv", "truth.parquet"],
            "key": ["progress", "ratings", "residuals", "by-camera"],
            "format": list(FORMATS),
            "invitation": ["0" * 32],
            "entrant": [Entrant.objects.get(user__username="rival").id],
            "team": [self.rivals[0].team_id],
            "reported": [protocol.reported.create(name="Paper", citation="Table 1", metrics={"pc": 0.5}).id],
        }

    def metric_values(self, split, submissions):
        """Every spelling of the values, but for the public primary's three decimals."""
        stored = [submission.results.get(split=split) for submission in submissions]
        numbers = [metric_value["value"] for result in stored for metric_value in result.metrics.values()]
        return {
            spelling for number in numbers for spelling in spellings(number) if not spelling.endswith("0")
        }

    def walk(self, client):
        pair = f"a={self.own.id}&b={self.rivals[0].id}"
        for address in addresses(self.values):
            answers = [client.get(f"{address}?{pair}&{query}") for query in QUERIES]
            if address not in LEAVING and not address.endswith("/withdraw/"):
                answers.append(
                    client.post(address, {"sure": "on", "approve": "", "password": "", "reason": "x"})
                )
            assert all(answer.status_code < 500 for answer in answers), address
            yield address, "\n".join(map(text_of, answers))

    def found(self, client, secrets):
        return {
            (address, secret) for address, text in self.walk(client) for secret in secrets if secret in text
        }


@pytest.mark.parametrize("stage", ["open", "closed", "revealed"])
def test_no_url_gives_a_label_a_private_value_or_a_rivals_file(world, stage):
    challenge = Challenge(world)
    everyone = [challenge.own, *challenge.rivals]
    secrets = challenge.labels | challenge.metric_values("public", everyone)
    if stage != "open":
        Protocol.objects.update(closes_at=timezone.now())
    if stage == "revealed":
        actions.reveal(challenge.protocol.dataset, challenge.organiser)
    else:
        secrets |= challenge.metric_values("private", everyone)
    state = list(Dataset.objects.values()), challenge.protocol.dataset.audit_log.count()

    for name in (None, "participant", "rival", "other-organiser"):
        hidden = secrets | (challenge.rivals_file if name != "rival" else {challenge.own.file_digest})
        assert challenge.found(world.browser(name and world.user(name)), hidden) == set(), name
    assert (list(Dataset.objects.values()), challenge.protocol.dataset.audit_log.count()) == state


def test_the_walk_finds_each_kind_of_secret_where_it_may_be_seen(world):
    challenge = Challenge(world)
    texts = dict(challenge.walk(world.browser(challenge.organiser)))
    export = texts["/organise/datasets/demo-challenge/everything.zip"]
    for secrets in (challenge.labels, challenge.metric_values("private", [challenge.own]), {RIVALS_MARK}):
        assert any(secret in export for secret in secrets)
    results = texts["/organise/datasets/demo-challenge/protocols/main/results/"]
    assert any(secret in results for secret in challenge.metric_values("private", [challenge.own]))
    public = [text for address, text in texts.items() if not address.startswith("/organise/")]
    assert not any(
        secret in text for text in public for secret in challenge.metric_values("private", [challenge.own])
    )


def test_no_stored_file_has_an_address(world):
    protocol = world.challenge()
    submission = world.score("lab", protocol)
    for stored, prefix in itertools.product(
        (protocol.truth.truth_file, submission.file), ("", "files/", "media/", "static/")
    ):
        assert world.browser(submission.user).get(f"/{prefix}{stored}").status_code == 404
