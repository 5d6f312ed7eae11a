"""A dataset, with its announcements and its log."""

from itertools import count
from typing import TYPE_CHECKING, Self

from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from benchmark.accounts.models import Entrant, User, Viewer, new_secret
from benchmark.validators import plain_text, web_link

if TYPE_CHECKING:
    from benchmark.models.protocols import Protocol


class Visibility(models.TextChoices):
    DRAFT = "draft", "Its organisers only"
    ENTRANTS = "entrants", "Its entrants only"
    PUBLIC = "public", "Everyone"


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
