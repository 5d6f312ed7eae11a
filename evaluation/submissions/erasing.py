"""Deletes an account with its files and results."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction

from benchmark.accounts.models import Team, User, new_secret
from benchmark.errors.refusals import Refused
from benchmark.models import Protocol
from evaluation.models import Job, StoredResult
from evaluation.results.standings import settle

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
        protocol = Protocol.objects.lock(protocol_id)
        own = user.submissions.filter(protocol=protocol, team=team_id)
        if Job.objects.filter(submission__in=own).exists():
            raise Refused("One of your files is being scored. Try again when it is done.")
        names = set(own.values_list("name", flat=True))
        for stored in (name for pair in own.values_list("file", "values_file") for name in pair if name):
            transaction.on_commit(partial(default_storage.delete, stored), robust=True)
        StoredResult.objects.filter(submission__in=own).delete()
        if not protocol.revealed_at:
            own.update(final=False)
        own.update(name="Deleted", withdrawn=True, problems=[], notes=[], **dict.fromkeys(BLANK, ""))
        settle(protocol, team_id, names)
    user.delete()
    for team in teams:
        if not team.members.exists() or team.name == user.username:
            Team.objects.filter(id=team.id).update(name=f"Team {new_secret()[:8]}", invitation=new_secret())
            team.dataset.touch_boards()
