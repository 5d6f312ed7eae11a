"""The record of who takes part in a contest, from which its public and final boards are read.

Only two things write it before the reveal: a team's change, which the close ends, and the first scoring of
an upload that came in time. A ruling hides an entry or bans a team without touching the record, so undoing
the ruling undoes all of its effect.
"""

from itertools import groupby

from django.db.models import F

from benchmark.accounts.models import Team
from benchmark.models import Protocol
from evaluation.models import ContestEntry, Split, Status, StoredResult, Submission
from evaluation.submissions.rules import is_closed

FINAL_ENTRIES = 2


def record(protocol: Protocol, submission: Submission) -> None:
    """Enters the submission or takes it out, as its team has asked. Call it under the protocol's lock."""
    if not protocol.sealed or protocol.revealed_at or submission.baseline:
        return
    scored = submission.status == Status.SCORED and submission.complete and not submission.check_only
    if scored and not submission.private and not submission.withdrawn:
        ContestEntry.objects.update_or_create(submission=submission, defaults={"picked": submission.final})
    else:
        ContestEntry.objects.filter(submission=submission).delete()


def is_frozen(protocol: Protocol, submission: Submission) -> bool:
    """Whether its contest has closed. An open protocol's submission has one only if it was entered there."""
    if submission.baseline:
        return False
    if protocol.sealed:
        return is_closed(protocol, submission.team)
    return ContestEntry.objects.filter(submission=submission).exists()


def forfeits(protocol: Protocol, team: Team) -> bool:
    """Whether the team has scored submissions to a contest, and yet no entry in it."""
    scored = protocol.submissions.filter(team=team, status=Status.SCORED, check_only=False, baseline=False)
    return protocol.sealed and scored.exists() and not scored.filter(contest_entry__isnull=False).exists()


def pass_over(protocol: Protocol) -> None:
    """At the reveal, marks the entries that do not count, so that none can replace a hidden one later."""
    entries = StoredResult.objects.filter(
        truth=protocol.truth_id, split=Split.PUBLIC, submission__contest_entry__isnull=False
    ).order_by(
        "submission__team",
        "-submission__contest_entry__picked",
        F("sort_key").asc(nulls_last=True),
        "submitted_at",
        "id",
    )
    rows = entries.values_list("submission__team", "submission", "submission__hidden_reason")
    behind = []
    for _, of_team in groupby(rows, key=lambda row: row[0]):
        stands = False
        for _, submission, hidden in of_team:
            if stands:
                behind.append(submission)
            stands = stands or not hidden
    ContestEntry.objects.filter(submission__in=behind, picked=False).update(passed_over=True)
