import uuid
from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from benchmark.accounts.models import Entrant, Team, User, Viewer
from benchmark.models import Dataset, Protocol, TruthVersion
from benchmark.validators import plain_text, web_link
from evaluation.jobs.models import Job as Job
from evaluation.jobs.models import Jobs as Jobs
from evaluation.jobs.models import Work as Work
from evaluation.organiser.models import Import as Import
from evaluation.organiser.models import ImportStatus as ImportStatus
from evaluation.results import models as result_models  # noqa: F401
from facebench.predictions.read_as import ReadAs


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SCORED = "scored"
    REJECTED = "rejected"
    FAILED = "failed"


class Split(models.TextChoices):
    ALL = "all"
    PUBLIC = "public"
    PRIVATE = "private"


class Polarity(models.TextChoices):
    SIMILARITY = "similarity", "Similarities: higher is more alike"
    DISTANCE = "distance", "Distances: lower is more alike"


class Comparing(models.TextChoices):
    COSINE = "cosine", "Cosine"
    EUCLIDEAN = "euclidean", "Euclidean distance"


class Setting(models.TextChoices):
    """LFW's six categories of training."""

    UNSUPERVISED = "unsupervised", "Unsupervised"
    RESTRICTED = "restricted", "Image-restricted, no outside data"
    UNRESTRICTED = "unrestricted", "Unrestricted, no outside data"
    RESTRICTED_LABEL_FREE = "restricted-label-free", "Image-restricted, label-free outside data"
    UNRESTRICTED_LABEL_FREE = "unrestricted-label-free", "Unrestricted, label-free outside data"
    UNRESTRICTED_LABELLED = "unrestricted-labelled", "Unrestricted, labelled outside data"


UNNAMED_CHECK = "Format check"
UPHELD = Q(status=Status.SCORED, hidden_reason="", team__ban_reason="", team__suspended=False)
# On an open board.
LISTED = UPHELD & Q(complete=True, check_only=False, private=False, withdrawn=False)
# On a contest's boards, which read its record and not the team's flags.
ENTERED = UPHELD & Q(contest_entry__isnull=False)


def _teams_of(user: User) -> models.QuerySet[Entrant, Any]:
    return Entrant.objects.filter(user=user, approved=True).values("team")


class Submissions(models.QuerySet["Submission"]):
    def listed(self, version: TruthVersion) -> Self:
        """Those that may be ranked on a board of this version."""
        return self.filter(ENTERED if version.sealed else LISTED, baseline=False)

    def spending_quota(self) -> Self:
        return self.filter(check_only=False).exclude(status__in=[Status.REJECTED, Status.FAILED])

    def uploads(self) -> Self:
        """One for each file."""
        return self.filter(Q(upload=None) | Q(upload=models.F("id")))

    def owned_by(self, user: User) -> Self:
        """A dataset's baselines belong to all its organisers."""
        baselines = Team.objects.filter(for_baselines=True, dataset__organisers=user).values("id")
        return self.filter(team__in=_teams_of(user).union(baselines, all=True))

    def history_of(self, user: User) -> Self:
        return self.visible_to(user).owned_by(user).filter(check_only=False).order_by("-created_at")

    def visible_to(self, viewer: Viewer) -> Self:
        visible = LISTED
        if viewer.is_authenticated:
            visible |= Q(team__in=_teams_of(viewer)) | Q(protocol__dataset__in=viewer.organises.all())
        found = self.filter(visible, protocol__dataset__in=Dataset.objects.visible_to(viewer))
        return found.select_related("team", "protocol__dataset", "protocol__phase", "protocol__truth")


class Submission(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    protocol = models.ForeignKey(Protocol, on_delete=models.CASCADE, related_name="submissions")
    # The version whose trials.csv the file answers.
    truth = models.ForeignKey(TruthVersion, on_delete=models.PROTECT, related_name="submissions")
    team = models.ForeignKey(Team, on_delete=models.RESTRICT, related_name="submissions", db_index=False)
    user = models.ForeignKey(
        User, null=True, on_delete=models.SET_NULL, related_name="submissions", db_index=False
    )
    created_at = models.DateTimeField(default=timezone.now)
    idempotency_key = models.CharField(max_length=64, blank=True)

    name = models.CharField(
        "method name",
        max_length=100,
        validators=[plain_text],
        help_text="As it should appear on the board.",
    )
    setting = models.CharField(
        "training setting", max_length=30, choices=Setting, default=Setting.UNRESTRICTED_LABELLED, blank=True
    )
    polarity = models.CharField("the scores are", max_length=10, choices=Polarity, blank=True)
    column = models.CharField(
        "score column",
        max_length=100,
        blank=True,
        validators=[plain_text],
        help_text="Its heading, or its number from 1. Needed only when several could be the prediction.",
    )
    in_order = models.BooleanField(
        "the rows follow trials.csv",
        default=False,
        help_text="For a file with no ids. A sealed protocol takes one only if you confirm its order.",
    )
    # Set where the file holds embeddings.
    metric = models.CharField(max_length=10, choices=Comparing, blank=True, default="", db_default="")
    paper_url = models.URLField("link to the paper", max_length=300, blank=True, validators=[web_link])
    code_url = models.URLField("link to the code", max_length=300, blank=True, validators=[web_link])
    private = models.BooleanField(default=False, help_text="Keep it off the board. Your team still sees it.")
    # What its protocol's tracks ask for, by each field's key. See `evaluation.submissions.declaring`.
    declared = models.JSONField(default=dict, db_default={}, blank=True)
    # The organisers' own. It stands beside the ranks, so none of its results is ever `best`.
    baseline = models.BooleanField(default=False, db_default=False)
    check_only = models.BooleanField(default=False)
    # Paid for with a slot that the organiser granted.
    extra_slot = models.BooleanField(default=False)
    final = models.BooleanField(default=False)
    withdrawn = models.BooleanField(default=False)
    hidden_reason = models.CharField(max_length=300, blank=True)

    # Embeddings make a submission to each of several protocols. They share a file, and the first one's id.
    upload = models.UUIDField(null=True, db_index=True)
    file = models.CharField(max_length=200)
    file_name = models.CharField(max_length=255)
    file_digest = models.CharField(max_length=64)
    # The answers in the order of `truth`, so that rescoring and comparing never read the upload again.
    # For embeddings, the upload's row for each image.
    # Empty on a scored submission whose answers are gone for good.
    values_file = models.CharField(max_length=200, blank=True)
    # Of both files. They count towards the user's cap.
    stored_bytes = models.PositiveBigIntegerField(default=0)
    # When a rejected or checked file is deleted.
    kept_until = models.DateTimeField(null=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    # Rejected only because the embeddings do not cover its protocol, or the quota there was spent.
    left_out = models.BooleanField(default=False, db_default=False)
    complete = models.BooleanField(default=True)
    # These five come from the file and trials.csv alone where the protocol is sealed.
    problems = models.JSONField(default=list)
    # The choices that would settle a rejection, with the file's first rows.
    question = models.JSONField(null=True)
    read_as = models.JSONField(null=True)
    notes = models.JSONField(default=list)
    failures = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(null=True)

    objects = Submissions.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["team", "protocol", "name"], name="submissions_of_a_row"),
            models.Index(fields=["user", "created_at"], name="submissions_of_a_user"),
            models.Index(fields=["protocol"], condition=Q(baseline=True), name="baselines"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["user", "idempotency_key"],
                condition=~Q(idempotency_key=""),
                name="one_upload_per_key",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.id])

    @property
    def waiting(self) -> bool:
        return self.status in (Status.QUEUED, Status.RUNNING)

    @property
    def progress(self) -> float | None:
        """The share of its tiles that are done, while it waits for them."""
        if not (self.metric and self.status == Status.RUNNING):
            return None
        job = Job.objects.filter(submission=self, arguments__has_key="tiles").first()
        return 1 - job.tiles_left / job.arguments["tiles"] if job else None

    @property
    def upload_url(self) -> str:
        return reverse("upload-results", args=[self.upload])

    @property
    def form_url(self) -> str:
        """The upload's form, filled in as it was. A baseline's is the organisers' own."""
        if self.baseline and self.metric:
            return reverse("organise-baseline-embeddings", args=[self.protocol.dataset.slug])
        if self.baseline:
            return reverse("organise-baseline", args=self.protocol.slugs)
        if self.metric:
            return f"{reverse('upload-embeddings', args=[self.protocol.dataset.slug])}?like={self.id}"
        return f"{reverse('upload', args=self.protocol.slugs)}?like={self.id}"

    def siblings(self) -> Submissions:
        """All submissions of its upload of embeddings, the first one first."""
        assert self.upload
        return Submission.objects.filter(upload=self.upload).order_by("protocol")

    @property
    def reading(self) -> ReadAs | None:
        return ReadAs(**self.read_as) if self.read_as else None

    def is_owned_by(self, viewer: Viewer) -> bool:
        if self.baseline:
            return self.protocol.dataset.is_organised_by(viewer)
        return viewer.is_authenticated and _teams_of(viewer).filter(team=self.team_id).exists()


class ContestEntry(models.Model):
    """The record that a submission takes part in its sealed protocol's contest.

    Its team can change the record until the close. See `evaluation.results.entries`.
    """

    submission = models.OneToOneField(
        Submission, primary_key=True, on_delete=models.CASCADE, related_name="contest_entry"
    )
    # The team chose it as a final entry.
    picked = models.BooleanField(default=False)
    # Another entry stood for the team at the reveal, so this one can never reach the final board.
    passed_over = models.BooleanField(default=False)

    def __str__(self) -> str:
        return str(self.submission_id)


class Gap(models.TextChoices):
    """Why a result was not computed on its own truth version."""

    GONE = "gone", "Its answers are gone, so it keeps its result from before the truth was corrected."
    UNANSWERED = "unanswered", "It does not answer all the trials of the present truth."


class StoredResult(models.Model):
    """A submission's result on one split of one truth version. Read it through `disclosure` only."""

    submission = models.ForeignKey(
        Submission, on_delete=models.CASCADE, related_name="results", db_index=False
    )
    truth = models.ForeignKey(TruthVersion, on_delete=models.CASCADE, related_name="+", db_index=False)
    split = models.CharField(max_length=10, choices=Split)
    # The version of the scoring code that gave it.
    format = models.PositiveSmallIntegerField()
    gap = models.CharField(max_length=10, choices=Gap, blank=True)

    # Lower is better. Null where the result cannot be ranked.
    sort_key = models.FloatField(null=True)
    submitted_at = models.DateTimeField()
    # Whether the board shows it in its row, and how many submissions that row has had.
    best = models.BooleanField(default=False)
    attempts = models.PositiveIntegerField(default=0)

    # The result's JSON in three parts, so that a board reads only the small one. Its slices are rows.
    metrics = models.JSONField()
    details = models.JSONField()
    series = models.JSONField()
    # What rank intervals need of the primary metric, as .npy.
    sampling_error = models.BinaryField()

    class Meta:
        indexes = [
            models.Index(
                fields=["truth", "split", "sort_key", "submitted_at", "id"],
                condition=Q(best=True),
                name="board",
            )
        ]
        constraints = [models.UniqueConstraint(fields=["submission", "truth", "split"], name="one_result")]

    def __str__(self) -> str:
        return f"{self.submission_id} on {self.split}"


class StoredComparison(models.Model):
    """Submission a minus submission b. It can be computed again. Read it through `comparisons` only."""

    # Names the two submissions, the truth version, the split and the version of the scoring code.
    key = models.CharField(max_length=200, unique=True)
    truth = models.ForeignKey(TruthVersion, on_delete=models.CASCADE, related_name="+")
    # Null where the workers gave it up.
    metrics = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.key


class StoredSliceDifferences(models.Model):
    """A comparison on the slices of one column, so that a page reads only the columns that it shows."""

    comparison = models.ForeignKey(StoredComparison, on_delete=models.CASCADE, related_name="columns")
    by = models.TextField()
    slices = models.JSONField()

    def __str__(self) -> str:
        return self.by
