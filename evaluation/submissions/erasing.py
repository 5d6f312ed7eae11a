"""Deletes an account with its files and results."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction

from benchmark.accounts.models import Team, User, new_secret
from benchmark.accounts.teams import show_affiliations
from benchmark.errors.refusals import Refused
from benchmark.models import Protocol
from evaluation.models import ContestEntry, Job, StoredResult, Work
from evaluation.results.standings import settle
from evaluation.submissions.answers import answers_name, made_files
from evaluation.submissions.rules import is_closed
from evaluation.truths.switching import switch_if_ready

BLANK = (
    "file",
    "file_name",
    "file_digest",
    "values_file",
    "paper_url",
    "code_url",
    "column",
    "idempotency_key",
)


@transaction.atomic
def erase_account(user: User) -> None:
    """Each submission leaves an empty row behind, or deleting a member would refund the team's quota."""
    user.lock()
    teams = list(
        Team.objects.select_for_update(no_key=True, of=["self"]).filter(members__user=user).order_by("id")
    )
    rows = user.submissions.values_list("protocol", "team").distinct().order_by("protocol")
    for protocol_id, team_id in rows:
        _erase_submissions(user, Protocol.objects.lock(protocol_id), Team.objects.get(id=team_id))
    user.delete()
    for team in teams:
        show_affiliations(team)
        if not team.members.exists() or team.name == user.username:
            Team.objects.filter(id=team.id).update(name=f"Team {new_secret()[:8]}", invitation=new_secret())
            team.dataset.touch_boards()


def _erase_submissions(user: User, protocol: Protocol, team: Team) -> None:
    """An entry of a closed contest loses its name and files but keeps its values, so that no rank moves."""
    own = user.submissions.filter(protocol=protocol, team=team)
    jobs = Job.objects.filter(submission__in=own)
    if jobs.filter(kind=Work.UPLOAD).exists():
        raise Refused("One of your files is being scored. Try again when it is done.")
    jobs.delete()
    names = set(own.values_list("name", flat=True))
    for key, file, metric in own.values_list("id", "file", "metric"):
        # By the id, since a job that failed may have stored answers that its row never named.
        for stored in filter(None, [file, answers_name(key), *(made_files(key) if metric else [])]):
            transaction.on_commit(partial(default_storage.delete, stored), robust=True)
    if not protocol.revealed_at and not is_closed(protocol, team):
        ContestEntry.objects.filter(submission__in=own).delete()
    results = StoredResult.objects.filter(submission__in=own)
    results.exclude(truth__sealed=True, submission__contest_entry__isnull=False).delete()
    own.filter(contest_entry=None).update(withdrawn=True, final=False)
    own.update(name="Deleted", problems=[], notes=[], question=None, read_as=None, **dict.fromkeys(BLANK, ""))
    own.update(declared={}, stored_bytes=0, kept_until=None)
    settle(protocol, team.id, names)
    switch_if_ready(protocol)
