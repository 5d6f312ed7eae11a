from datetime import datetime
from functools import cached_property, lru_cache
from itertools import count
from typing import Self

from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from benchmark.accounts.models import Entrant, User, Viewer, new_secret
from benchmark.declared_fields import DeclaredField
from benchmark.storage.files import local_path
from benchmark.validators import plain_text, web_link
from facebench.datasets.truth import Brief, Truth
from facebench.scoring.registry import task_of
from facebench.scoring.task import Task
from facebench.sealing.findings import AUDIT_VERSION


class Visibility(models.TextChoices):
    DRAFT = "draft", "Its organisers only"
    ENTRANTS = "entrants", "Its entrants only"
    PUBLIC = "public", "Everyone"


class Feedback(models.TextChoices):
    PUBLIC = "public", "The value on the public split, with a board"
    NONE = "none", "None: only whether the file was taken"


def title_from(slug: str) -> str:
    words = slug.replace("-", " ").replace("_", " ").strip()
    return words[:1].upper() + words[1:] or slug


class Datasets(models.QuerySet["Dataset"]):
    def visible_to(self, viewer: Viewer) -> Self:
        visible = Q(visibility=Visibility.PUBLIC)
        if viewer.is_authenticated:
            entered = Entrant.objects.filter(user=viewer, approved=True).values("dataset")
            visible |= Q(visibility=Visibility.ENTRANTS, id__in=entered) | Q(id__in=viewer.organises.all())
        return self.filter(visible)


class Dataset(models.Model):
    slug = models.SlugField(unique=True)
    # Of its whole import. Empty where each protocol was imported by name.
    kind = models.CharField(max_length=30)
    title = models.CharField(max_length=120, validators=[plain_text])
    description = models.TextField(blank=True)
    citation = models.TextField(blank=True)
    bibtex = models.TextField("BibTeX", blank=True)
    terms = models.TextField("terms of the data", blank=True)
    homepage = models.URLField(blank=True, validators=[web_link])
    facts = models.JSONField(default=dict)

    organisers = models.ManyToManyField(User, related_name="organises")
    visibility = models.CharField(
        "who can see it", max_length=10, choices=Visibility, default=Visibility.PUBLIC
    )
    needs_approval = models.BooleanField(
        "entry needs approval", default=False, help_text="Without approval, a new account is a new quota."
    )
    entry_terms = models.TextField("terms to accept on entry", blank=True)
    asks_affiliation = models.BooleanField(
        "entry asks for an affiliation",
        default=False,
        db_default=False,
        help_text="Each entrant must give one. The boards show it beside the team.",
    )
    team_size = models.PositiveSmallIntegerField("largest team", default=5, validators=[MinValueValidator(1)])

    # Decides its opaque names and splits, so that a correction keeps them.
    key = models.CharField(max_length=32, default=new_secret)

    objects = Datasets.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.slug])

    def lock(self) -> None:
        """Inside a transaction. Reads the row anew."""
        self.refresh_from_db(from_queryset=Dataset.objects.select_for_update(no_key=True))

    def lock_protocols(self) -> list["Protocol"]:
        """Inside a transaction. Whoever changes a phase holds these locks."""
        return list(self.protocols.select_for_update(no_key=True).order_by("id"))

    def free_phase_slug(self, wanted: str) -> str:
        slugs = (wanted if number == 1 else f"{wanted[:45]}-{number}" for number in count(1))
        return next(slug for slug in slugs if not self.phases.filter(slug=slug).exists())

    def touch_boards(self) -> None:
        self.protocols.update(revision=F("revision") + 1)

    def log(self, actor: User | None, action: str) -> None:
        self.audit_log.create(actor=actor.username if actor else "command line", action=action)

    def audience(self) -> models.QuerySet[User]:
        """The entrants who hear its news: those who can see it, and whom no ruling has shut out."""
        if self.visibility == Visibility.DRAFT:
            return User.objects.none()
        public = self.visibility == Visibility.PUBLIC
        entrants = self.entrants.filter(Q(barred="") if public else Q(approved=True))
        return User.objects.filter(id__in=entrants.values("user"))

    def is_organised_by(self, viewer: Viewer) -> bool:
        return viewer.is_authenticated and self.organisers.filter(id=viewer.id).exists()


class Phases(models.QuerySet["Phase"]):
    def in_order(self) -> Self:
        return self.order_by(F("opens_at").asc(nulls_first=True), F("closes_at").asc(nulls_last=True), "id")


class Phase(models.Model):
    """A span of time with its protocols and quotas. Its entries freeze at its close."""

    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="phases")
    slug = models.SlugField(help_text="Its name in addresses, such as final.")
    title = models.CharField(max_length=120, blank=True, default="", db_default="", validators=[plain_text])
    opens_at = models.DateTimeField(null=True, blank=True, help_text="Its lists are held back until then.")
    closes_at = models.DateTimeField(
        null=True, blank=True, help_text="The close freezes each team's entries."
    )
    revealed_at = models.DateTimeField(null=True, blank=True)
    # On each of its sealed protocols.
    daily_limit = models.PositiveIntegerField("submissions per team in 24 hours", default=5)
    total_limit = models.PositiveIntegerField("submissions per team in all", default=50)
    feedback = models.CharField(
        "feedback before the reveal",
        max_length=10,
        choices=Feedback,
        default=Feedback.PUBLIC,
        db_default=Feedback.PUBLIC,
    )

    objects = Phases.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["dataset", "slug"], name="phase_slug_is_unique")]

    def __str__(self) -> str:
        return self.slug

    @property
    def has_opened(self) -> bool:
        return not self.opens_at or self.opens_at <= timezone.now()

    @property
    def name(self) -> str:
        return self.title or title_from(self.slug)


class ImportRecord(models.Model):
    """How the files of one or more protocols were read and sealed. A correction does the same."""

    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="import_records")
    kind = models.CharField(max_length=30)
    # It takes every protocol that its files hold, under that one's own slug. A dataset has at most one such.
    whole = models.BooleanField()
    options = models.JSONField(default=dict)
    notes = models.JSONField(default=list)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.kind


@lru_cache(maxsize=16)
def _read_truth(name: str, digest: str) -> Truth:
    with local_path(name) as path:
        truth = Truth.read(path)
    # Hashing millions of rows again would cost more than scoring them.
    vars(truth)["digest"] = digest
    return truth


class TruthVersion(models.Model):
    """A truth and the two rules that shape its results. Changing any of the three makes a new version."""

    digest = models.CharField(max_length=64)
    sealed = models.BooleanField()
    primary = models.CharField(max_length=100)
    # Null only within the transaction that makes the protocol, as each names the other.
    protocol = models.ForeignKey("Protocol", null=True, on_delete=models.CASCADE, related_name="versions")

    truth_file = models.CharField(max_length=200)
    # Each of these three is empty where the version issues no such list.
    trials_file = models.CharField(max_length=200)
    sample_file = models.CharField(max_length=200)
    images_file = models.CharField(max_length=200, blank=True, default="", db_default="")
    # What was imported with it, and returns with it.
    materials = models.JSONField(null=True)
    kit_file = models.CharField(max_length=200, blank=True)
    # Kept beside the files so that pages and uploads need not open them.
    trials = models.PositiveIntegerField()
    # How many are to be embedded. Null until an older version's are first asked for.
    images = models.PositiveIntegerField(null=True)
    brief_fields = models.JSONField()
    rankable = models.JSONField()
    expected_file = models.TextField()
    sample_lines = models.TextField()
    audit = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.digest[:12]

    @cached_property
    def brief(self) -> Brief:
        return Brief.from_json(self.brief_fields)

    @cached_property
    def task(self) -> Task:
        return task_of(self.brief).ranking_by(self.primary)

    @property
    def primary_title(self) -> str:
        return self.task.metric(self.primary).title

    @property
    def takes_embeddings(self) -> bool:
        if self.images is None:
            return task_of(self.brief).matches_pairs or bool(self.brief.gallery)
        return self.images > 0

    @property
    def issues_only_images(self) -> bool:
        return self.sealed and self.brief.embeddings_only

    @property
    def takes_scores(self) -> bool:
        return not (self.issues_only_images or task_of(self.brief).pairs_all_rows)

    @property
    def rows_are(self) -> str:
        """What `trials` counts."""
        return "images" if task_of(self.brief).pairs_all_rows else "trials"

    @property
    def flagged(self) -> bool:
        return bool(self.audit and self.audit["flagged"])

    @property
    def audit_is_current(self) -> bool:
        return bool(self.audit and self.audit.get("version") == AUDIT_VERSION)

    @property
    def audit_summary(self) -> str:
        if not self.audit_is_current and not self.flagged:
            return "Older code passed this list, and missed some leaks. The workers will audit it again."
        audit = self.audit or {}
        score = "{metric} {score:.3f}, against {chance:.3f} by chance. " if audit["score"] is not None else ""
        return (score + "{finding}").format(**audit)

    def has_trials_of(self, other: "TruthVersion") -> bool:
        """True only if both ask the same, in the same order. It opens no file."""
        same_list = self.trials_file == other.trials_file and self.brief == other.brief
        return (same_list and bool(self.trials_file)) or self.digest == other.digest

    def load(self) -> Truth:
        return _read_truth(self.truth_file, self.digest)


class Protocols(models.QuerySet["Protocol"]):
    def visible_to(self, viewer: Viewer) -> Self:
        found = self.filter(dataset__in=Dataset.objects.visible_to(viewer))
        return found.select_related("dataset", "phase", "truth")

    def lock(self, protocol_id: int) -> "Protocol":
        """Inside a transaction: the protocol as it is now, with every other writer of its board held back."""
        return self.select_for_update(no_key=True).get(id=protocol_id)


class Protocol(models.Model):
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="protocols")
    phase = models.ForeignKey(Phase, on_delete=models.RESTRICT, related_name="protocols")
    slug = models.SlugField()
    title = models.CharField(max_length=120, validators=[plain_text])
    description = models.TextField(blank=True)
    imported = models.ForeignKey(ImportRecord, on_delete=models.RESTRICT, related_name="protocols")
    # Its slug among the protocols of its files, and those files as the organiser named them.
    part = models.CharField(max_length=50)
    file_names = models.JSONField(default=list)
    own = models.BooleanField(default=False)
    training_settings = models.BooleanField(default=False)
    # Stored file by download name.
    materials = models.JSONField(default=dict)

    truth = models.ForeignKey(TruthVersion, on_delete=models.RESTRICT, related_name="+")
    # Takes the place of `truth` once every submission has been scored against it.
    next_truth = models.ForeignKey(
        TruthVersion, null=True, blank=True, on_delete=models.RESTRICT, related_name="+"
    )
    # Once the protocol is turned open, the sealed version that its contest's final board stands on.
    contest_truth = models.ForeignKey(TruthVersion, null=True, on_delete=models.RESTRICT, related_name="+")
    # Rises with every change to the board, and so names its cached pages and plots.
    revision = models.PositiveBigIntegerField(default=0)

    objects = Protocols.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["dataset", "slug"], name="protocol_slug_is_unique")]

    def __str__(self) -> str:
        return "/".join(self.slugs)

    def get_absolute_url(self) -> str:
        return reverse("board", args=self.slugs)

    @property
    def slugs(self) -> tuple[str, str]:
        return self.dataset.slug, self.slug

    @property
    def sealed(self) -> bool:
        return self.truth.sealed

    @property
    def hidden(self) -> bool:
        return self.sealed and not self.revealed_at

    @property
    def closes_at(self) -> datetime | None:
        """The close of its contest does not bind a protocol that is turned open."""
        closes_at, revealed_at = self.phase.closes_at, self.phase.revealed_at
        is_over = self.contest_truth_id and closes_at and revealed_at and closes_at <= revealed_at
        return None if is_over else closes_at

    @property
    def revealed_at(self) -> datetime | None:
        return self.phase.revealed_at if self.sealed_truth else None

    @property
    def sealed_truth(self) -> TruthVersion | None:
        return self.truth if self.sealed else self.contest_truth

    @property
    def latest_truth(self) -> TruthVersion:
        """The version that stands once any rescoring is done."""
        return self.next_truth or self.truth


class Overlap(models.Model):
    """How much of one protocol is in another of its dataset, as the leak audit counted it."""

    protocol = models.ForeignKey(Protocol, on_delete=models.CASCADE, related_name="+")
    other = models.ForeignKey(Protocol, on_delete=models.CASCADE, related_name="+")
    images = models.PositiveIntegerField()
    pairs = models.PositiveIntegerField()
    handed_out = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["protocol", "other"], name="one_overlap_per_pair")]

    def __str__(self) -> str:
        return f"{self.protocol} in {self.other}"


class ReportedResult(models.Model):
    """Values that a paper prints. They stand beside a board and are never ranked."""

    protocol = models.ForeignKey(Protocol, on_delete=models.CASCADE, related_name="reported")
    name = models.CharField("method", max_length=100, validators=[plain_text])
    citation = models.CharField(max_length=500)
    url = models.URLField("link", blank=True, validators=[web_link])
    note = models.CharField(max_length=500, blank=True)
    metrics = models.JSONField(default=dict)
    roc = models.JSONField(null=True, blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class Suites(models.QuerySet["Suite"]):
    def within(self, datasets: models.QuerySet[Dataset]) -> Self:
        """Those with no protocol outside these datasets, and none that has been deleted."""
        inside = SuiteColumn.objects.filter(protocol__dataset__in=datasets).values("id")
        return self.exclude(id__in=SuiteColumn.objects.exclude(id__in=inside).values("suite"))

    def visible_to(self, viewer: Viewer) -> Self:
        """All or nothing, since an overall value would tell of a column that is left out."""
        return self.within(Dataset.objects.visible_to(viewer))

    def editable_by(self, user: User) -> Self:
        return self.filter(Q(owner=user) | Q(id__in=Suite.objects.within(user.organises.all()).values("id")))


class Suite(models.Model):
    """Several protocols with one overall rank. It holds no results: its board is read from theirs."""

    class RankBy(models.TextChoices):
        MEAN = "mean", "The mean"
        MEAN_MINUS_DEVIATION = "mean-minus-deviation", "The mean minus the deviation"
        BORDA = "borda", "The Borda count: rows beaten, summed over the protocols"

    slug = models.SlugField(unique=True, help_text="Its name in addresses. It cannot be changed later.")
    title = models.CharField(max_length=160, validators=[plain_text])
    description = models.TextField(blank=True)
    rank_by = models.CharField(max_length=20, choices=RankBy, default=RankBy.MEAN)
    declared_fields = models.JSONField(default=list, db_default=[], blank=True)
    owner = models.ForeignKey(User, null=True, blank=True, on_delete=models.SET_NULL, related_name="suites")
    # The dataset whose import made it, and whose later imports add to it.
    origin = models.OneToOneField(
        Dataset, null=True, blank=True, on_delete=models.CASCADE, related_name="own_suite"
    )
    # Rises with every change to it or its columns, and so names its cached pages.
    revision = models.PositiveBigIntegerField(default=0)

    objects = Suites.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("suite", args=[self.slug])

    @property
    def fields(self) -> list[DeclaredField]:
        """What its entrants declare."""
        return list(map(DeclaredField.from_json, self.declared_fields))


class SuiteColumn(models.Model):
    suite = models.ForeignKey(Suite, on_delete=models.CASCADE, related_name="columns")
    # Null once its draft is deleted. That hides the suite, whose text may tell of the draft, until an edit.
    protocol = models.ForeignKey(Protocol, null=True, on_delete=models.SET_NULL, related_name="suite_columns")
    place = models.PositiveSmallIntegerField()
    # Without them, the protocol's name and its primary metric.
    heading = models.CharField(max_length=40, blank=True, validators=[plain_text])
    metric = models.CharField(max_length=100, blank=True)
    weight = models.FloatField(default=1)

    class Meta:
        ordering = ["place", "id"]
        constraints = [models.UniqueConstraint(fields=["suite", "protocol"], name="one_column_per_protocol")]

    def __str__(self) -> str:
        return self.heading or str(self.protocol)


class Announcement(models.Model):
    """What the organisers tell everyone who can see a dataset."""

    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="announcements")
    text = models.TextField(max_length=10_000)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.text[:80]


class AuditEntry(models.Model):
    """One thing that an organiser or the operator did to a dataset."""

    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="audit_log")
    # A name rather than a key, so that the entry outlives the account.
    actor = models.CharField(max_length=150)
    action = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.action
