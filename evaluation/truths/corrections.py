"""A change of a protocol's truth: what it would do, and making it once the organiser has seen that."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.db import transaction

from benchmark.accounts.models import User
from benchmark.models import Dataset, Protocol, TruthVersion
from evaluation.models import Status
from evaluation.truths.switching import adopt
from evaluation.truths.versions import require_answered
from facebench.datasets.truth import Truth
from facebench.scoring.correction import Changes, changes
from facebench.tables.problems import Problem, Rejected, listed


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


@dataclass(frozen=True)
class Correction:
    # As it was when the correction was worked out.
    protocol: Protocol
    # Unsaved, unless the protocol goes back to it.
    version: TruthVersion
    truth: Truth
    going_back: bool

    @property
    def earlier(self) -> TruthVersion:
        return self.protocol.latest_truth

    @property
    def changes_truth(self) -> bool:
        """False where only the metric that ranks is another."""
        return self.version.digest != self.earlier.digest

    @property
    def newly_flagged(self) -> bool:
        return self.version.flagged and not self.earlier.flagged

    @cached_property
    def changes(self) -> Changes:
        return changes(self.truth, self.earlier.load())

    def summary(self) -> str:
        """The same words for the preview and the log. Raises Rejected where the submissions forbid it."""
        unanswered = require_answered(self.protocol, self.truth)
        entries = self.protocol.submissions.spending_quota().exclude(status=Status.SCORED, values_file="")
        found, lost = self.changes, self.changes.slices_lost
        parts = [
            f"{_count(found.labels, 'label')} changed",
            f"{found.removed:,} of {_count(self.earlier.trials, 'trial')} removed",
            found.added and f"{_count(found.added, 'trial')} added",
            f"{_count(len(lost), 'slice')} lost" + (f" ({listed(lost)})" if lost else ""),
            found.others and f"also changed: {listed(found.others)}",
            self.version.primary != self.earlier.primary
            and f"ranked by {self.version.primary} in place of {self.earlier.primary}",
            f"{_count(entries.count(), 'entry', 'entries')} to rescore",
            unanswered and f"{unanswered:,} of them will have no rank, having answered a shorter list",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))

    def preview(self) -> list[str]:
        back = f" (back to version {self.version})" if self.going_back and self.changes_truth else ""
        lines = [f"{self.protocol}{back}: {self.summary()}."]
        if 2 * self.changes.removed > self.earlier.trials and not self.going_back:
            lines.append(
                "Most of the trials would go. A correction takes the whole list, not just the rows that "
                "changed, and another list needs a slug of its own."
            )
        if self.protocol.sealed and self.protocol.revealed_at:
            lines.append("The final board is revealed, and this may change its ranks.")
        if self.version.flagged:
            lines.append(f"Leak audit: {self.version.audit_summary}")
        return lines

    def make(self, actor: User | None) -> None:
        """Inside a transaction, with the version's files stored."""
        locked = Protocol.objects.lock(self.protocol.id)
        if locked.latest_truth != self.earlier:
            raise Rejected(Problem(f"Someone else has just changed the truth of {locked}. Try again."))
        # Checked again under the lock, or a first upload could slip in between.
        summary = self.summary()
        self.version.protocol = locked
        self.version.save()
        adopt(locked, self.version)
        done = "went back to" if self.going_back and self.changes_truth else "corrected,"
        locked.dataset.log(actor, f"{locked.slug}: {done} truth {self.version}: {summary}")


def previews(corrections: Iterable[Correction]) -> list[str]:
    return [line for correction in corrections for line in correction.preview()]


def way_back(protocol: Protocol, version: TruthVersion) -> Correction:
    if version == protocol.latest_truth:
        raise Rejected(Problem(f"{protocol} is at that version already."))
    if version.sealed != protocol.latest_truth.sealed:
        raise Rejected(Problem(f"{protocol} is turned open, and cannot be sealed again."))
    return Correction(protocol, version, version.load(), going_back=True)


@transaction.atomic
def go_back(correction: Correction, actor: User) -> None:
    """The kit, the materials and the metric that ranks go back too."""
    dataset, version = correction.protocol.dataset, correction.version
    dataset.lock()
    correction.make(actor)
    if version.materials is not None:
        Protocol.objects.filter(id=correction.protocol.id).update(materials=version.materials)
    options = dataset.import_options
    if version.primary != correction.earlier.primary:
        options |= {"primary": version.primary}
    Dataset.objects.filter(id=dataset.id).update(
        kit_file=version.kit_file or dataset.kit_file, import_options=options
    )
