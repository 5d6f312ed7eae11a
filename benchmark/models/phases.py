from typing import Self

from django.db import models
from django.db.models import F
from django.utils import timezone

from benchmark.models.datasets import Dataset, title_from
from benchmark.validators import plain_text


class Feedback(models.TextChoices):
    PUBLIC = "public", "The value on the public split, with a board"
    NONE = "none", "None: only whether the file was taken"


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
