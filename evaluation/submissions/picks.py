"""What a team's page says of its final entries, and which it can still choose."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from benchmark.accounts.models import Team
from benchmark.models import Protocol
from evaluation.models import Status, Submission
from evaluation.results.entries import FINAL_ENTRIES, forfeits
from evaluation.submissions.rules import closing_time, is_closed


@dataclass(frozen=True)
class Picks:
    """One team in one contest."""

    protocol: Protocol
    picked: list[Submission]
    closed: bool
    closes_at: datetime | None
    forfeits: bool

    @property
    def full(self) -> bool:
        return len(self.picked) >= FINAL_ENTRIES

    def can_change(self, submission: Submission) -> bool:
        """Whether it can be unpicked if it is picked, or else picked."""
        if self.closed or submission.final:
            return not self.closed
        team = submission.team
        barred = submission.hidden_reason or team.ban_reason or team.suspended
        left_out = submission.private or submission.withdrawn or not submission.complete
        return submission.status == Status.SCORED and not (self.full or barred or left_out)


def picks_for(submissions: Sequence[Submission]) -> dict[tuple[Protocol, Team], Picks]:
    """For each contest among these submissions that is not revealed yet."""
    contests = dict.fromkeys(
        (each.protocol, each.team)
        for each in submissions
        if each.protocol.sealed and not each.protocol.revealed_at and not each.baseline
    )
    return {
        (protocol, team): Picks(
            protocol,
            list(protocol.submissions.filter(team=team, final=True).order_by("created_at")),
            is_closed(protocol, team),
            closing_time(protocol, team),
            forfeits(protocol, team),
        )
        for protocol, team in contests
    }
