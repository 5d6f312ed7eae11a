"""Marks the submission that each row of a board shows. Done on writing, so reading is one index scan."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import F

from benchmark.errors.refusals import Refused
from benchmark.models import Protocol, TruthVersion
from evaluation.models import UPHELD, ContestEntry, Gap, Split, StoredResult, Submission, Submissions
from evaluation.results.disclosure import NO_FEEDBACK, Disclosure
from evaluation.results.entries import FINAL_ENTRIES, is_frozen, record
from evaluation.submissions.declaring import Given, mend
from evaluation.submissions.rules import is_closed
from facebench.scoring.result import Result

CHOICES = {"private", "final", "withdrawn"}


class Candidate(NamedTuple):
    id: int
    submission: UUID
    split: str
    sort_key: float | None
    best: bool
    attempts: int


def settle(protocol: Protocol, team_id: int, names: Collection[str]) -> None:
    """Picks the best anew for the team's rows of these method names. Call it under the protocol's lock."""
    of_team = protocol.submissions.filter(team=team_id)
    for version in filter(None, {protocol.truth, protocol.contest_truth}):
        _settle(version, of_team if version.sealed else of_team.filter(name__in=names))
    Protocol.objects.filter(id=protocol.id).update(revision=F("revision") + 1)


def settle_all(protocol: Protocol) -> None:
    """The same for every row of the protocol's present truth."""
    _settle(protocol.truth, protocol.submissions.all())
    Protocol.objects.filter(id=protocol.id).update(revision=F("revision") + 1)


def _settle(version: TruthVersion, submissions: Submissions) -> None:
    listed = submissions.listed(version)
    picks = dict(listed.values_list("id", "contest_entry__picked"))
    passed_over = (
        set(listed.filter(contest_entry__passed_over=True).values_list("id", flat=True))
        if version.sealed
        else set()
    )
    found = StoredResult.objects.filter(submission__in=submissions.values("id"), truth=version)
    rows = defaultdict(list)
    for team, name, setting, *fields in found.order_by("sort_key", "submitted_at", "id").values_list(
        "submission__team", "submission__name", "submission__setting", *Candidate._fields
    ):
        rows[team, None if version.sealed else (name, setting)].append(Candidate(*fields))
    demoted: list[int] = []
    promoted: dict[int, list[int]] = defaultdict(list)
    for results in rows.values():
        best, attempts = _best(results, picks, passed_over), len({each.submission for each in results})
        demoted += [each.id for each in results if each.best and each not in best]
        promoted[attempts] += [each.id for each in best if (each.best, each.attempts) != (True, attempts)]
    StoredResult.objects.filter(id__in=demoted).update(best=False)
    for attempts, ids in promoted.items():
        StoredResult.objects.filter(id__in=ids).update(best=True, attempts=attempts)


def _best(results: list[Candidate], picks: dict[UUID, bool], passed_over: set[UUID]) -> list[Candidate]:
    """One row's result on each split. `results` come best first; `picks` has each listed submission."""
    ranked = [each for each in results if each.submission in picks and each.sort_key is not None]
    seen = [each for each in ranked if each.split != Split.PRIVATE]
    final = [submission for each in results if picks.get(submission := each.submission)]
    final = final or [each.submission for each in seen if each.submission not in passed_over][:1]
    return (
        seen[:1] + [each for each in ranked if each.split == Split.PRIVATE and each.submission in final][:1]
    )


def why_unranked(submission: Submission, result: Result, disclosure: Disclosure) -> str:
    """For a scored submission that is not on its board."""
    truth = disclosure.truth
    contested = truth.sealed and not submission.baseline
    left_out = contested and not ContestEntry.objects.filter(submission=submission).exists()
    running = contested and not is_closed(submission.protocol, submission.team)
    causes = {
        "It is withdrawn.": submission.withdrawn,
        f"The organiser has hidden it: {submission.hidden_reason}": submission.hidden_reason,
        f"The organiser has banned its team: {submission.team.ban_reason}": submission.team.ban_reason,
        "Its team is off the boards until one of its members is approved.": submission.team.suspended,
        f"It covers only some of the folds. To be ranked, send one file with all {truth.trials:,} trials.": (
            not submission.complete
        ),
        "It is private, so it takes no part in the contest unless you make it public before the close.": (
            submission.private and running
        ),
        "It was private at the close, so it takes no part in the contest.": left_out,
        "It is private.": submission.private,
        "It is an organisers' baseline, which stands outside the ranks.": submission.baseline,
        str(Gap.UNANSWERED.label): Gap.UNANSWERED.label in result.notes,
        NO_FEEDBACK: not disclosure.shows_values,
        "It has no value for the metric that ranks.": result.metrics[truth.primary].value is None,
        "The board shows one submission for each team, and that is another one.": truth.sealed,
    }
    setting = " and training setting" if submission.protocol.training_settings else ""
    default = f"Its team has an earlier or better submission under this method name{setting}."
    return next((cause for cause, holds in causes.items() if holds), default)


@transaction.atomic
def change_own(submission: Submission, *, declared: Given | None = None, **fields: object) -> None:
    """A team's change to its submission: to what it says of it, or to private, final or withdrawn."""
    if declared:
        mend(submission, declared)
    protocol = Protocol.objects.lock(submission.protocol_id)
    submission.refresh_from_db()
    if submission.withdrawn:
        raise Refused("This submission is withdrawn.")
    changes = {name: value for name, value in fields.items() if getattr(submission, name) != value}
    if "setting" in changes and not (changes["setting"] and protocol.training_settings):
        raise Refused("Only a protocol with training settings takes one, and it needs one.", status=400)
    if changes.keys() & CHOICES:
        _require_free(protocol, submission, changes)
    if changes.get("withdrawn"):
        changes["final"] = False
    name = submission.name
    Submission.objects.filter(id=submission.id).update(**changes)
    submission.refresh_from_db()
    if changes.keys() & CHOICES:
        record(protocol, submission)
    settle(protocol, submission.team_id, {name, submission.name})


def _require_free(protocol: Protocol, submission: Submission, changes: dict[str, object]) -> None:
    # After the close, any of these would let a team choose its result.
    if is_frozen(protocol, submission):
        raise Refused("The challenge has closed, so its entries are fixed.")
    private, final = (changes.get(name, getattr(submission, name)) for name in ("private", "final"))
    if private and final and submission.final:
        raise Refused("This is a final entry, and a private submission cannot be one. Unpick it first.")
    if not changes.get("final"):
        return
    if submission.baseline:
        raise Refused("A baseline is no entry. The last one of each name stands on the final board.")
    listed = protocol.submissions.filter(id=submission.id, complete=True, check_only=False).filter(UPHELD)
    if not protocol.sealed or private or not listed.exists():
        raise Refused("Only a scored, public submission to a sealed protocol can be a final entry.")
    if protocol.submissions.filter(team=submission.team, final=True).count() >= FINAL_ENTRIES:
        raise Refused(f"A team has at most {FINAL_ENTRIES} final entries. Unpick one first.")
