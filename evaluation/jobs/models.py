"""The queue's rows."""

from typing import TYPE_CHECKING, Self

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone

if TYPE_CHECKING:
    from evaluation.models import Submission


class Work(models.IntegerChoices):
    """The kinds of job. `evaluation.jobs.kinds` says what does each."""

    UPLOAD = 10, "scoring"
    # Against the protocol's next truth, which waits for these.
    CORRECTION = 20, "rescoring"
    # Of a result that older scoring code gave.
    UPGRADE = 30, "upgrading"
    # A share of all pairs, for a submission's job that waits for it.
    TILE = 40, "comparing pairs"
    COMPARISON = 60, "comparing"
    IMPORT = 70, "importing"
    MAIL = 80, "mailing"
    # Of a list that an older leak audit passed.
    AUDIT = 90, "auditing"


def kinds_of_work() -> list[tuple[int, str]]:
    """A function, so that a new kind needs no migration."""
    return list(Work.choices)


class Jobs(models.QuerySet["Job"]):
    def live(self) -> Self:
        return self.filter(failure="")

    def failed(self) -> Self:
        return self.exclude(failure="")


class Job(models.Model):
    """Work for a worker. This row, not a message, is the truth about it, and goes when it is done."""

    kind = models.PositiveSmallIntegerField(choices=kinds_of_work, default=Work.UPLOAD)
    # The submission that lacks a result. Any other job has a key, and what it needs in `arguments`.
    submission = models.OneToOneField("evaluation.Submission", null=True, on_delete=models.CASCADE)
    # Names the work, so that asking for it twice queues it once.
    key = models.CharField(max_length=200, blank=True)
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=10)
    # Lower goes first. It is 0 for all work that a person waits for.
    priority = models.PositiveSmallIntegerField(default=0)
    # Such as "team 7". Owners take turns: when a job ends, its owner's others start to wait anew.
    owner = models.CharField(max_length=40, blank=True)
    waits_since = models.DateTimeField(db_default=Now())
    # Why the workers gave a rescoring up. The row then waits for someone to try it again.
    failure = models.CharField(max_length=300, blank=True)
    attempt = models.PositiveIntegerField(default=0)
    # Attempts lost to a service being down, which say nothing about the file.
    excused = models.PositiveIntegerField(default=0)
    # Its file passed the cap on reading, so the next attempt rejects it unread.
    overran = models.BooleanField(default=False)
    # No worker takes it until these are done. See `evaluation.embeddings.tiles`.
    tiles_left = models.PositiveIntegerField(default=0, db_default=0)
    lease_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = Jobs.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["queue", "priority", "waits_since", "id"], name="jobs_in_turn"),
            models.Index(fields=["owner"], name="jobs_of_an_owner"),
        ]
        constraints = [models.UniqueConstraint(fields=["key"], condition=~Q(key=""), name="one_job_per_key")]

    def __str__(self) -> str:
        return f"Submission {self.submission_id}" if self.submission_id else f"Job `{self.key}`"

    @property
    def own_submission(self) -> "Submission":
        """For a job that is known to be a submission's."""
        assert self.submission
        return self.submission
