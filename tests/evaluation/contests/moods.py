"""A synthetic contest that is easy to count: accuracy on 10 public and 10 private trials."""

from django.test import TestCase
from django.utils import timezone

from benchmark.models import Dataset, Phase, Protocol
from evaluation.jobs.evaluate import work
from evaluation.jobs.queue import ATTEMPTS, claim
from evaluation.models import Job
from evaluation.organiser import reveals
from evaluation.submissions.erasing import erase_account
from evaluation.truths.importing import Choices, import_dataset
from tests.world import drain

SIDE = 10
LABELS = ("happy", "sad") * SIDE
SPLITS = ("public", "private")
ORGANISE = "/organise/datasets/moods/"
LONG_AGO = timezone.now().replace(year=2000, day=1)


def flipped(labels, rows):
    other = {"happy": "sad", "sad": "happy"}
    return tuple(other[label] if row in rows else label for row, label in enumerate(labels))


def guesses(public, private):
    """Right on the first so many trials of each split."""
    return flipped(LABELS, {*range(public, SIDE), *range(SIDE + private, 2 * SIDE)})


def file_of(classes, rows=range(2 * SIDE)):
    return "\n".join(["id,class", *(f"face{row}.jpg,{classes[row]}" for row in rows)]).encode()


def table(labels=LABELS, rows=range(2 * SIDE)):
    lines = (
        f"face{row}.jpg,{labels[row]},{SPLITS[row // SIDE]},{'dim' if row % 5 else 'bright'}" for row in rows
    )
    return "\n".join(["id,label,split,slice_light", *lines]).encode()


def kill_worker():
    """The next job's worker dies in every attempt, as under a memory cap that is too low."""
    for _ in range(ATTEMPTS):
        job = claim("small")
        Job.objects.filter(id=job.id).update(lease_until=LONG_AGO)
    assert work("small")
    return job


def work_until_given_up():
    for _ in range(ATTEMPTS + 1):
        Job.objects.update(lease_until=LONG_AGO)
        drain()


class Moods:
    def __init__(self, world, *, sealed=True):
        self.world, self.sealed = world, sealed
        self.organiser = world.user("organiser", is_organiser=True)
        self.browser = world.browser(self.organiser)
        self.load(table())

    @property
    def protocol(self):
        return Protocol.objects.get(dataset__slug="moods")

    def load(self, content, *, correct=True, **choices):
        path = self.world.folder / "moods.csv"
        path.write_bytes(content)
        dataset = Dataset.objects.filter(slug="moods").first() or Dataset(slug="moods", kind="table")
        choices = Choices("classification", sealed=self.sealed, keep_ids=True, **choices)
        return import_dataset(dataset, [path], choices, actor=self.organiser, correct=correct)

    def enter(self, team, public, private, /, **fields):
        return self.world.score(team, self.protocol, file_of(guesses(public, private)), **fields)

    def close(self):
        Phase.objects.update(closes_at=timezone.now())

    def reveal(self):
        self.close()
        reveals.reveal(self.protocol.phase, self.organiser)

    def turn_open(self):
        reveals.turn_open(self.protocol, self.organiser)
        drain()
        Phase.objects.update(closes_at=None)

    def erase(self, user):
        with TestCase.captureOnCommitCallbacks(execute=True):
            erase_account(user)

    def board(self, split=None):
        rows = self.world.board(self.protocol, **({"split": split} if split else {}))["results"]
        return [(row["rank"], row["name"], round(row["metrics"]["accuracy"]["value"], 3)) for row in rows]

    def log(self):
        return self.protocol.dataset.audit_log.first().action
