"""Marks the submission that each row of a board shows. Done on writing, so reading is one index scan."""

from django.db import transaction
from django.db.models import F, QuerySet

from benchmark.errors.refusals import Refused
from benchmark.models import Protocol, TruthVersion
from evaluation.models import LISTED, Split, StoredResult, Submission
from evaluation.submissions.rules import is_closed
from facebench.scoring.result import Result

FINAL_ENTRIES = 2


def settle(protocol: Protocol, team_id: int, names: set[str]) -> None:
    """Picks the best anew for the team's rows of these method names. Call it under the protocol's lock."""
    of_team = protocol.submissions.filter(team=team_id, check_only=False)
    for version in filter(None, [*protocol.truths, protocol.contest_truth]):
        for row in [of_team] if version.sealed else [of_team.filter(name=name) for name in names]:
            _settle_row(version, row, revealed=bool(protocol.revealed_at))
    Protocol.objects.filter(id=protocol.id).update(revision=F("revision") + 1)


def _settle_row(version: TruthVersion, row: QuerySet[Submission], *, revealed: bool) -> None:
    listed = dict(row.filter(LISTED).values_list("id", "final"))
    results = StoredResult.objects.filter(submission__in=row.values("id"), truth=version)
    found = results.order_by("sort_key", "submitted_at", "id").only("submission_id", "split", "sort_key")
    ranked = [result for result in found if result.submission_id in listed and result.sort_key is not None]
    best = [result for result in ranked if result.split != Split.PRIVATE][:1]
    entered = {key for key, final in listed.items() if final}
    # Once its team has seen the private values, a final entry that is hidden or deleted is not replaced.
    if not entered and not (revealed and row.filter(final=True).exists()):
        entered = {result.submission_id for result in best}
    best += [
        result for result in ranked if result.split == Split.PRIVATE and result.submission_id in entered
    ][:1]
    results.filter(best=True).update(best=False)
    attempts = len({result.submission_id for result in found})
    StoredResult.objects.filter(id__in=[result.id for result in best]).update(best=True, attempts=attempts)


def why_unranked(submission: Submission, result: Result, truth: TruthVersion) -> str:
    """For a scored submission that is not on its board."""
    causes = {
        "It is withdrawn.": submission.withdrawn,
        f"The organiser has hidden it: {submission.hidden_reason}": submission.hidden_reason,
        f"The organiser has banned its team: {submission.team.ban_reason}": submission.team.ban_reason,
        "It covers only some of the folds.": not submission.complete,
        "It is private.": submission.private,
        "It has no value for the metric that ranks.": result.metrics[truth.primary].value is None,
        "The board shows one submission for each team, and that is another one.": truth.sealed,
    }
    default = "Its team has an earlier or better submission under this method name."
    return next((cause for cause, holds in causes.items() if holds), default)


@transaction.atomic
def change(submission: Submission, **fields: object) -> None:
    protocol = Protocol.objects.lock(submission.protocol_id)
    submission.refresh_from_db()
    names = {submission.name, str(fields.get("name", submission.name))}
    Submission.objects.filter(id=submission.id).update(**fields)
    settle(protocol, submission.team_id, names)


@transaction.atomic
def change_own(submission: Submission, **fields: object) -> None:
    """A team's change to its submission: name, links, or whether it is private, final or withdrawn."""
    protocol = Protocol.objects.lock(submission.protocol_id)
    submission.refresh_from_db()
    if submission.withdrawn:
        raise Refused("This submission is withdrawn.")
    changed = {name for name, value in fields.items() if getattr(submission, name) != value}
    # After the close, any of these would let a team choose its result.
    fixed = protocol.sealed and is_closed(protocol, submission.team)
    was_entered = protocol.revealed_at and submission.final
    if changed & {"private", "final", "withdrawn"} and (fixed or was_entered):
        raise Refused("The challenge has closed, so its entries are fixed.")
    if fields.get("private") or fields.get("withdrawn"):
        fields["final"] = False
    change(submission, **fields)
    if fields.get("final") and "final" in changed:
        finals = protocol.submissions.listed().filter(team=submission.team, final=True)
        if not protocol.sealed or not finals.filter(id=submission.id).exists():
            raise Refused("Only a scored, public submission to a sealed protocol can be a final entry.")
        if finals.count() > FINAL_ENTRIES:
            raise Refused(f"A team has at most {FINAL_ENTRIES} final entries. Unpick one first.")
