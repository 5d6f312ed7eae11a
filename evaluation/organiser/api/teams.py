"""Rulings on teams and their submissions."""

from http import HTTPStatus
from uuid import UUID

from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.accounts.models import Entrant, Team
from benchmark.api.conventions import Plain
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset
from benchmark.validators import plain_text
from evaluation.models import Submission
from evaluation.organiser.api.access import TAGS, TimeField, actor, given, organiser_call, refusals
from evaluation.organiser.people import rulings


class TeamRuling(Plain):
    extra_slots = serializers.IntegerField(
        min_value=0, max_value=1 << 30, help_text="Submissions beyond the quota, on each protocol."
    )
    closes_at = TimeField(allow_null=True, help_text="A later close. Null withdraws it.")
    phase = serializers.SlugField(
        allow_null=True, source="late_phase", help_text="Of the later close. Needed where there are several."
    )
    ban_reason = serializers.CharField(
        max_length=300, allow_blank=True, validators=[plain_text], help_text="It bans. Empty lifts the ban."
    )


class TeamSerializer(TeamRuling):
    id = serializers.IntegerField()
    name = serializers.CharField()
    members = serializers.ListField(source="members.all", child=serializers.CharField())
    suspended = serializers.BooleanField(help_text="Off the boards, as rulings left it no approved member.")


class Hiding(Plain):
    reason = serializers.CharField(max_length=300, validators=[plain_text], help_text="The team reads it.")


def _teams(dataset: Dataset) -> QuerySet[Team]:
    found = dataset.teams.filter(for_baselines=False).select_related("late_phase")
    return found.prefetch_related(Prefetch("members", Entrant.objects.select_related("user"))).order_by("id")


@extend_schema(tags=TAGS, operation_id="teams_list", responses={200: TeamSerializer(many=True), **refusals()})
@organiser_call("GET")
def teams(request: Request, dataset: Dataset) -> Response:
    """The teams, with what they were granted."""
    return Response(TeamSerializer(_teams(dataset), many=True).data)


@extend_schema(tags=TAGS, request=TeamRuling, responses={200: TeamSerializer, **refusals()})
@organiser_call("GET", "PATCH")
def team(request: Request, dataset: Dataset, team: int) -> Response:
    """A team's extra slots, later close and ban. Its members are told of a change."""
    found = get_object_or_404(_teams(dataset), id=team)
    if request.method == "PATCH":
        wanted = given(request, TeamRuling, partial=True)
        if slug := wanted.get("late_phase"):
            wanted["late_phase"] = dataset.phases.filter(slug=slug).first()
            if not wanted["late_phase"]:
                raise Refused(f"phase: This dataset has no phase {slug}.", status=HTTPStatus.BAD_REQUEST)
        rulings.rule_on_team(found, actor(request), **wanted)
    return Response(TeamSerializer(_teams(dataset).get(id=team)).data)


def _submission(dataset: Dataset, id: UUID) -> Submission:
    return get_object_or_404(Submission, protocol__dataset=dataset, id=id)


@extend_schema(tags=TAGS, request=Hiding, responses={204: None, **refusals(e409="It is hidden already.")})
@organiser_call("POST")
def hide(request: Request, dataset: Dataset, id: UUID) -> Response:
    """Take a submission off the boards. It refunds no quota."""
    rulings.hide(_submission(dataset, id), actor(request), given(request, Hiding)["reason"])
    return Response(status=HTTPStatus.NO_CONTENT)


@extend_schema(tags=TAGS, request=None, responses={204: None, **refusals(e409="It is not hidden.")})
@organiser_call("POST")
def restore(request: Request, dataset: Dataset, id: UUID) -> Response:
    """Undo the hiding of a submission."""
    rulings.hide(_submission(dataset, id), actor(request), "")
    return Response(status=HTTPStatus.NO_CONTENT)
