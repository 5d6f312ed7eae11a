"""A challenge's phases, with the time that is left and what the viewer can do now."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django import template
from django.utils import timezone

from benchmark.accounts.models import Team, Viewer
from benchmark.accounts.teams import entrant_of, why_not_entered
from benchmark.models import Dataset, Phase, Protocol
from evaluation.submissions.rules import closing_time, is_closed, slots, why_not_open, why_shut

register = template.Library()


@dataclass(frozen=True)
class Stage:
    phase: Phase
    protocols: list[Protocol]
    # `upcoming`, `running`, `closed` or `revealed`, for this team.
    state: str
    closes_at: datetime | None

    @property
    def hidden(self) -> bool:
        return any(protocol.hidden for protocol in self.protocols)


def _stage(phase: Phase, protocols: list[Protocol], team: Team | None, now: datetime) -> Stage:
    first = protocols[0]
    state = "upcoming" if why_not_open(first, now) else "closed" if is_closed(first, team, now) else "running"
    if phase.revealed_at:
        return Stage(phase, protocols, "revealed", phase.closes_at)
    return Stage(phase, protocols, state, closing_time(first, team))


@register.inclusion_tag("evaluation/timeline.html")
def timeline(dataset: Dataset, viewer: Viewer) -> dict[str, Any]:
    """Nothing for a dataset that is open and has no times."""
    protocols, now = list(dataset.protocols.select_related("phase", "truth")), timezone.now()
    if not any(each.sealed_truth or each.phase.opens_at or each.phase.closes_at for each in protocols):
        return {}
    entrant = entrant_of(dataset, viewer)
    team = entrant.team if entrant else None
    stages = [
        _stage(phase, own, team, now)
        for phase in dataset.phases.in_order()
        if (own := [each for each in protocols if each.phase == phase])
    ]
    running = [each for stage in stages for each in stage.protocols if not why_shut(each, team, now)]
    obstacle = why_not_entered(dataset, entrant) if viewer.is_authenticated else None
    return {
        "dataset": dataset,
        "viewer": viewer,
        "organises": dataset.is_organised_by(viewer),
        "stages": stages,
        "obstacle": obstacle,
        "running": [
            (
                each,
                slots(each, team, now) if each.sealed and viewer.is_authenticated and not obstacle else None,
            )
            for each in running
        ],
        "upcoming": next((stage.phase for stage in stages if stage.state == "upcoming"), None),
        "awaits_reveal": any(stage.state == "closed" and stage.hidden for stage in stages),
    }
