"""How a protocol's files were imported, and the versions of its truth."""

from functools import cached_property, lru_cache

from django.db import models

from benchmark.models.datasets import Dataset
from benchmark.storage.files import local_path
from facebench.datasets.truth import Brief, Truth
from facebench.scoring.registry import task_of
from facebench.scoring.task import Task
from facebench.sealing.findings import AUDIT_VERSION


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
def read_truth(name: str, digest: str) -> Truth:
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
        return read_truth(self.truth_file, self.digest)
