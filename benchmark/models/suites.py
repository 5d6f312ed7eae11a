from typing import Self

from django.db import models
from django.db.models import Q
from django.urls import reverse

from benchmark.accounts.models import User, Viewer
from benchmark.declared_fields import DeclaredField
from benchmark.models.datasets import Dataset
from benchmark.models.protocols import Protocol
from benchmark.validators import plain_text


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
