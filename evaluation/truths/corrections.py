"""A change of a protocol's truth: what it would do, and making it once the organiser has seen that."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.db import transaction

from benchmark.accounts.models import User
from benchmark.models import Protocol, TruthVersion
from evaluation.models import Status
from evaluation.submissions.rules import is_closed
from evaluation.truths import overlaps
from evaluation.truths.choices import metric_key
from evaluation.truths.switching import adopt
from evaluation.truths.versions import new_version, require_answered, store_files
from facebench.datasets.truth import Truth
from facebench.scoring.correction import Changes, changes
from facebench.tables.problems import Problem, Rejected, listed, quoted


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
    def needs_consent(self) -> bool:
        """Another metric alone needs none, until the close has made the ranks a record."""
        return self.changes_truth or (self.protocol.sealed and is_closed(self.protocol, None))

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

    def store_files(self) -> None:
        if not self.version.pk:
            store_files(self.protocol.dataset, self.version, self.truth, self.earlier)

    def make(self, actor: User | None) -> None:
        """Inside a transaction, with the version's files stored."""
        locked = Protocol.objects.lock(self.protocol.id)
        if locked.latest_truth != self.earlier:
            raise Rejected(Problem(f"Someone else has just changed the truth of {locked}. Try again."))
        # Checked again under the lock, or a first upload could slip in between.
        summary = self.summary()
        self.version.protocol = locked
        self.version.kit_file = self.version.kit_file or self.earlier.kit_file
        if self.version.materials is None:
            self.version.materials = locked.materials
        self.version.save()
        adopt(locked, self.version)
        done = "went back to" if self.going_back and self.changes_truth else "corrected,"
        locked.dataset.log(actor, f"{locked.slug}: {done} truth {self.version}: {summary}")


def previews(corrections: Iterable[Correction]) -> list[str]:
    return [line for correction in corrections for line in correction.preview()]


def version_for(protocol: Protocol, truth: Truth, primary: str) -> Correction:
    """To an earlier version where one is the same. A protocol that is turned open stays open."""
    sealed = protocol.latest_truth.sealed
    same = protocol.versions.filter(digest=truth.digest, sealed=sealed).order_by("id")
    version = same.filter(primary=primary).last() or new_version(truth, sealed=sealed, primary=primary)
    return Correction(protocol, version, truth, going_back=same.exists())


def other_metric(protocol: Protocol, name: str) -> Correction | None:
    """The change to rank the stored truth by another metric. None where that one ranks already."""
    latest = protocol.latest_truth
    if not (key := metric_key(name, latest.task, latest.rankable)):
        offered = ", ".join(latest.rankable)
        raise Rejected(Problem(f"{quoted(name)} cannot rank {protocol.slug}. Choose from {offered}."))
    return None if key == latest.primary else version_for(protocol, latest.load(), key)


def way_back(protocol: Protocol, version: TruthVersion) -> Correction:
    if version == protocol.latest_truth:
        raise Rejected(Problem(f"{protocol} is at that version already."))
    if version.sealed != protocol.latest_truth.sealed:
        raise Rejected(Problem(f"{protocol} is turned open, and cannot be sealed again."))
    return Correction(protocol, version, version.load(), going_back=True)


def make_alone(correction: Correction, actor: User | None) -> None:
    """A change that comes without files. An earlier truth returns with its own kit and materials."""
    protocol, version = correction.protocol, correction.version
    materials, shared = protocol.materials, {}
    if correction.changes_truth:
        materials = materials if version.materials is None else version.materials
        lists = overlaps.Lists(correction.truth, overlaps.stored_materials(materials))
        shared = overlaps.find(protocol.dataset, {protocol.slug: lists})
    correction.store_files()
    with transaction.atomic():
        protocol.dataset.lock()
        correction.make(actor)
        Protocol.objects.filter(id=protocol.id).update(materials=materials)
        overlaps.save(protocol.dataset, shared)
