"""When, and how often, a team may upload."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from http import HTTPStatus

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from benchmark.accounts.models import Team, User, Viewer
from benchmark.config.connection_pool import STARTED
from benchmark.errors.refusals import Refused
from benchmark.models import Protocol

DAY = timedelta(days=1)
# How long an upload may take to arrive and still count from its first byte.
GRACE = timedelta(minutes=10)
PERIODS = {"s": timedelta(seconds=1), "m": timedelta(minutes=1), "h": timedelta(hours=1), "d": DAY}


def in_utc(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def sent_at(request: HttpRequest) -> datetime:
    """The time of an upload whose body has been read: the request's start, but at most `GRACE` ago."""
    now = timezone.now()
    started: datetime = request.META.get(STARTED, now)
    return max(started, now - GRACE)


def closing_time(protocol: Protocol, team: Team | None) -> datetime | None:
    closes_at = protocol.closes_at
    if closes_at and team and team.closes_at and team.late_phase_id in (None, protocol.phase_id):
        return max(closes_at, team.closes_at)
    return closes_at


def is_closed(protocol: Protocol, team: Team | None, now: datetime | None = None) -> bool:
    closes_at = closing_time(protocol, team)
    revealed = protocol.sealed and protocol.revealed_at is not None
    return revealed or (closes_at is not None and (now or timezone.now()) >= closes_at)


def why_not_open(protocol: Protocol, now: datetime) -> str | None:
    opens_at = protocol.phase.opens_at
    return f"This protocol opens at {in_utc(opens_at)}." if opens_at and now < opens_at else None


def why_held_back(protocol: Protocol, viewer: Viewer) -> str | None:
    """Until its phase opens, a protocol's lists and all that quotes them are for its organisers alone."""
    reason = why_not_open(protocol, timezone.now())
    if reason and not protocol.dataset.is_organised_by(viewer):
        return f"{reason} Its lists are handed out then."
    return None


def why_shut(protocol: Protocol, team: Team | None, now: datetime) -> str | None:
    return why_not_open(protocol, now) or (
        "This protocol has closed." if is_closed(protocol, team, now) else None
    )


@dataclass(frozen=True)
class Slots:
    """What is left of a team's quota on a sealed protocol."""

    today: int
    in_all: int
    extra: int
    # When the oldest submission that fills today's quota leaves the 24 hours.
    next_at: datetime | None


def slots(protocol: Protocol, team: Team | None, now: datetime) -> Slots:
    phase = protocol.phase
    spent = list(
        protocol.submissions.filter(team=team)
        .spending_quota()
        .order_by("-created_at")
        .values_list("created_at", "extra_slot")
    )
    regular = [moment for moment, extra in spent if not extra]
    recent = [moment for moment in regular if moment > now - DAY]
    in_all = max(phase.total_limit - len(regular), 0)
    today = min(max(phase.daily_limit - len(recent), 0), in_all)
    extra = max((team.extra_slots if team else 0) - (len(spent) - len(regular)), 0)
    waits = in_all and not today and phase.daily_limit
    return Slots(today, in_all, extra, recent[phase.daily_limit - 1] + DAY if waits else None)


def reserve_slot(protocol: Protocol, team: Team, now: datetime) -> bool:
    """Call it holding the team's lock. True when the slot is one that the organiser granted."""
    phase, left = protocol.phase, slots(protocol, team, now)
    if left.today or left.extra:
        return not left.today
    if left.next_at:
        message = f"Your team has used its {phase.daily_limit} submissions in 24 hours."
        raise _too_many(f"{message} The next slot opens at {in_utc(left.next_at)}.", left.next_at - now)
    message = f"Your team has used all its {phase.total_limit} submissions."
    if left.in_all:
        message = "The daily quota of this protocol is 0."
    raise _too_many(f"{message} No slot opens unless the organiser grants one.", DAY)


def require_rate(user: User, now: datetime) -> None:
    """Counted in the submissions' own rows, so the limit holds across processes. Checks count too."""
    count, unit = settings.UPLOAD_RATE.split("/")
    period = PERIODS[unit[0]]
    recent = user.submissions.uploads().filter(created_at__gt=now - period).order_by("-created_at")
    for oldest in recent.values_list("created_at", flat=True)[int(count) - 1 : int(count)]:
        message = f"You have reached the limit of {settings.UPLOAD_RATE} uploads."
        raise _too_many(
            f"{message} The next is possible at {in_utc(oldest + period)}.", oldest + period - now
        )


def _too_many(message: str, wait: timedelta) -> Refused:
    return Refused(message, status=HTTPStatus.TOO_MANY_REQUESTS, retry_after=math.ceil(wait.total_seconds()))
