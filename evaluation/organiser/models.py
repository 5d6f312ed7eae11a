"""An organiser's import, while it is under way."""

import uuid

from django.db import models
from django.urls import reverse
from django.utils import timezone

from benchmark.accounts.models import User
from benchmark.models import Dataset, TruthVersion


class ImportStatus(models.TextChoices):
    WORKING = "working"
    # The organiser has yet to agree to its preview.
    ASKING = "asking"
    DONE = "done"
    REJECTED = "rejected"


class Import(models.Model):
    """An organiser's files on their way to a truth, or another change that a worker makes. It lasts a day."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="imports")
    # Null until it has made a new dataset.
    dataset = models.ForeignKey(Dataset, null=True, on_delete=models.CASCADE, related_name="imports")
    back_to = models.ForeignKey(TruthVersion, null=True, on_delete=models.CASCADE, related_name="+")
    # Each file's stored name and its own.
    files = models.JSONField(default=list)
    # The form's fields as they were sent, and what they say about the files.
    fields = models.JSONField(default=dict)
    choices = models.JSONField(default=dict)
    # The files' kind and the protocols that they are for. For a challenge file, each file's path in it.
    target = models.JSONField(default=dict, db_default={})
    challenge = models.TextField(blank=True, default="", db_default="")
    created_at = models.DateTimeField(default=timezone.now)

    status = models.CharField(max_length=10, choices=ImportStatus, default=ImportStatus.WORKING)
    step = models.PositiveSmallIntegerField(default=0)
    # What it would change, and from which versions. It goes ahead only while both are as agreed.
    preview = models.JSONField(default=list)
    earlier_versions = models.JSONField(default=list)
    agreed = models.BooleanField(default=False)
    # What it did, or the problems that stopped it.
    messages = models.JSONField(default=list)
    question = models.JSONField(null=True)

    def __str__(self) -> str:
        return str(self.id)

    def get_absolute_url(self) -> str:
        return reverse("organise-import", args=[self.id])
