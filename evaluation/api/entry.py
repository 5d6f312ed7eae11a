"""A user's entry on a dataset."""

from http import HTTPStatus
from typing import Any, cast

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.accounts.models import Standing, User
from benchmark.accounts.teams import entrant_of, owes_terms, rename, why_not_entered
from benchmark.api.conventions import Plain, errors
from benchmark.errors.refusals import Refused, require_body_size
from benchmark.models import Dataset
from benchmark.validators import plain_text
from benchmark.views import find_dataset
from evaluation.submissions.entering import ask_to_enter, terms_version
from evaluation.submissions.membership import move


class Entering(Plain):
    accept_terms = serializers.BooleanField(default=False)
    terms_version = serializers.CharField(
        default="", help_text="Of the terms that you read. 409 if they changed."
    )
    affiliation = serializers.CharField(default="", max_length=120, validators=[plain_text])
    join = serializers.CharField(default="", max_length=32, help_text="The `invitation` of a team to join.")
    team_name = serializers.CharField(default="", max_length=60, validators=[plain_text])


class OwnTeam(Plain):
    name = serializers.CharField()
    members = serializers.ListField(source="members.all", child=serializers.CharField())
    invitation = serializers.CharField(help_text="With it, another user joins.")
    extra_slots = serializers.IntegerField()
    closes_at = serializers.DateTimeField(allow_null=True, help_text="A later close that it was granted.")
    phase = serializers.CharField(source="late_phase", allow_null=True, help_text="Of the later close.")


class Entry(Plain):
    standing = serializers.ChoiceField(Standing.choices, allow_null=True, help_text="Null before you enter.")
    obstacle = serializers.CharField(allow_null=True, help_text="Why you may not upload. Null if you may.")
    needs_approval = serializers.BooleanField()
    terms = serializers.CharField()
    terms_version = serializers.CharField()
    owes_terms = serializers.BooleanField(help_text="You have yet to accept the present terms.")
    asks_affiliation = serializers.BooleanField()
    affiliation = serializers.CharField()
    team = OwnTeam(allow_null=True)


def _describe(dataset: Dataset, user: User) -> dict[str, Any]:
    entrant = entrant_of(dataset, user)
    return {
        "standing": entrant and entrant.standing,
        "obstacle": why_not_entered(dataset, entrant),
        "needs_approval": dataset.needs_approval,
        "terms": dataset.entry_terms,
        "terms_version": terms_version(dataset),
        "owes_terms": owes_terms(dataset, entrant),
        "asks_affiliation": dataset.asks_affiliation,
        "affiliation": entrant.affiliation if entrant else "",
        "team": entrant.team if entrant and not entrant.barred else None,
    }


@transaction.atomic
def _enter(dataset: Dataset, user: User, body: dict[str, Any]) -> None:
    user.lock()
    terms = {"accept_terms": body["accept_terms"], "terms_read": body["terms_version"]}
    ask_to_enter(dataset, user, affiliation=body["affiliation"], **terms)
    if body["join"]:
        if not (team := dataset.teams.filter(invitation=body["join"], for_baselines=False).first()):
            raise Refused("join: No team has that invitation.", status=HTTPStatus.BAD_REQUEST)
        move(dataset, user, team)
    if (entrant := entrant_of(dataset, user)) and body["team_name"] not in ("", entrant.team.name):
        rename(entrant, body["team_name"])


@extend_schema(
    tags=["entry"],
    request=Entering,
    responses={
        200: Entry,
        **errors(
            e403="The rules do not allow it.",
            e409="The terms have changed.",
            e415="Send JSON or a form.",
        ),
    },
)
@api_view(["GET", "POST"])
@permission_classes([IsAuthenticated])
def entry(request: Request, dataset: str) -> Response:
    """Your entry. POST enters or asks to, accepts changed terms, or changes your affiliation or team."""
    user = cast(User, request.user)
    found = find_dataset(user, dataset)
    if request.method == "POST":
        require_body_size(request._request, 0)
        body = Entering(data=request.data)
        body.is_valid(raise_exception=True)
        _enter(found, user, body.validated_data)
    return Response(Entry(_describe(found, user)).data)
