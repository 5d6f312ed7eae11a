from datetime import datetime
from typing import Self

from django.db import models
from django.urls import reverse

from benchmark.accounts.models import Viewer
from benchmark.models.datasets import Dataset
from benchmark.models.phases import Phase
from benchmark.models.truths import ImportRecord, TruthVersion
from benchmark.validators import plain_text, web_link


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
