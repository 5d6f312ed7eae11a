"""The challenge of `model.py` on a real server. Each of its protocols is a contest as in `moods.py`."""

from datetime import timedelta
from functools import partial
from uuid import UUID

import tomli_w
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import TestCase
from django.utils import timezone

from benchmark.accounts.models import User
from benchmark.models import Dataset, Suite
from evaluation.challenges.applying import Options, apply
from evaluation.challenges.file import read_challenge
from evaluation.models import Submission
from evaluation.results.baselines import baselines_on
from evaluation.results.disclosure import disclose
from evaluation.submissions.erasing import erase_account
from evaluation.submissions.membership import move
from evaluation.submissions.submitting import submit
from facebench.api.challenge import beside
from leaderboard.suites.board import leaders_of
from leaderboard.suites.disclosure import disclose_suite, with_columns
from tests.evaluation.contests.model import TEAMS, TRACKS, Challenge
from tests.evaluation.contests.moods import LABELS, file_of, table

START = timezone.now()


def in_days(count):
    return None if count is None else START + timedelta(days=count)


def with_own_images(content, slug):
    return content.replace(b"face", slug.encode())


class Season:
    def __init__(self, world):
        self.world, self.organiser, model = world, world.user("organiser", is_organiser=True), Challenge()
        self.apply(model, {slug: self.listed(slug, LABELS) for slug in model.contests})
        self.dataset = Dataset.objects.get()
        users = {name: world.user(name, self.dataset.protocols.first()) for name in TEAMS}
        self.teams = {name: self.dataset.teams.get(name=name) for name in TEAMS.values()}
        move(self.dataset, users["abe"], self.teams["ada"])

    def listed(self, slug, labels):
        """A protocol's table in the challenge file."""
        (self.world.folder / f"{slug}.csv").write_bytes(with_own_images(table(labels), slug))
        return {"kind": "table", "path": f"{slug}.csv", "task": "classification", "keep_ids": True}

    def apply(self, model, protocols=None, *, moved=None, correct=False):
        """The file has every phase and track as the model does, but for the times that are `moved`."""
        phases = {}
        for slug, phase in model.phases.items():
            times = {"opens": phase.opens, "closes": phase.closes} | (moved or {}).get(slug, {})
            phases[slug] = {name: in_days(time) for name, time in times.items() if time is not None} | {
                "protocols": [each.slug for each in model.contests_in(phase)],
                "total": phase.quota,
                "feedback": phase.feedback,
            }
        file = {"slug": "season", "published": True, "protocols": protocols or {}, "phases": phases}
        file["suites"] = {slug: {"protocols": names} for slug, names in TRACKS.items()}
        locate = partial(beside, self.world.folder / "challenge.toml")
        apply(read_challenge(tomli_w.dumps(file)), locate, self.organiser, Options(correct=correct))

    def __getitem__(self, contest):
        return self.protocols()[contest.slug]

    def protocols(self):
        found = self.dataset.protocols.select_related("phase", "truth", "contest_truth")
        return {each.slug: each for each in found}

    def phase(self, slug):
        return self.dataset.phases.get(slug=slug)

    def send(self, username, contest, classes, **fields):
        file = SimpleUploadedFile("classes.csv", with_own_images(file_of(classes), contest.slug))
        draft = Submission(protocol=self[contest], name="Method", **fields)
        return submit(draft, file, User.objects.get(username=username))

    def erase(self, username):
        with TestCase.captureOnCommitCallbacks(execute=True):
            erase_account(User.objects.get(username=username))

    def board(self, protocol, split=None, organiser=None):
        """In the model's form."""
        shown = disclose(protocol, split, organiser=organiser)

        def entry(row):
            value = shown.metric_values(row)[shown.primary.key].value
            return row.submission_id, round(value, 3 if shown.split == "public" else 9)

        rows = list(shown.board().defer("series", "details", "sampling_error"))
        ranks = shown.ranks([row.sort_key for row in rows])
        return [
            *((ranks[row.sort_key], *entry(row)) for row in rows),
            *((None, *entry(row)) for row in baselines_on(shown)),
        ]

    def tracks(self, splits):
        """In the model's form, as everyone sees them."""

        def entry(row):
            ids, value = (
                tuple(each and UUID(each.submission) for each in row.cells),
                row.standing.overall.value,
            )
            return row.standing.rank, ids, value and round(value, 6)

        return {
            suite.slug: set(
                map(entry, leaders_of(disclose_suite(suite, splits[suite.slug]), len(TEAMS)).rows)
            )
            for suite in with_columns(Suite.objects.all())
        }
