"""Entrants, the rulings on them, and the roster."""

from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.accounts.models import Entrant, Standing, User
from benchmark.accounts.teams import owes_terms
from benchmark.api.conventions import Plain
from benchmark.errors.refusals import FORM_BYTES, Refused
from benchmark.forms import Row, cleaned
from benchmark.models import Dataset
from benchmark.validators import plain_text
from evaluation.organiser.api.access import TAGS, actor, given, organiser_call, refusals
from evaluation.organiser.people import roster as rosters
from evaluation.organiser.people.entrants import FOLLOWS, of_standing, rule_on_entrant
from evaluation.organiser.people.forms import SearchForm
from evaluation.organiser.people.roster_file import MOST_PEOPLE, RULE, faults_of, read_roster
from evaluation.organiser.sent_files import on_disk
from facebench.tables.problems import Rejected


class EntrantSerializer(serializers.ModelSerializer[Entrant]):
    username = serializers.CharField(source="user.username")
    email = serializers.CharField(source="user.email")
    standing = serializers.ChoiceField(Standing.choices)
    team = serializers.CharField(source="team.name")
    team_id = serializers.IntegerField()
    owes_terms = serializers.SerializerMethodField()

    class Meta:
        model = Entrant
        fields = (
            *("username", "email", "affiliation", "standing", "reason", "team", "team_id"),
            *("owes_terms", "accepted_terms_at", "created_at"),
        )

    def get_owes_terms(self, entrant: Entrant) -> bool:
        return owes_terms(entrant.dataset, entrant)


class EntrantRuling(Plain):
    ruling = serializers.ChoiceField(list(FOLLOWS), help_text="The entrant's new standing.")
    reason = serializers.CharField(
        max_length=300,
        default="",
        allow_blank=True,
        validators=[plain_text],
        help_text="The entrant reads it.",
    )


class Password(Plain):
    password = serializers.CharField()


class Roster(Plain):
    file = serializers.FileField(required=False, help_text="A table with a column headed `username`.")
    usernames = serializers.ListField(
        child=serializers.CharField(), required=False, max_length=MOST_PEOPLE, help_text="In place of a file."
    )

    def validate_usernames(self, names: list[str]) -> list[str]:
        names = list(map(User.normalize_username, names))
        if causes := [cause for _, cause in faults_of(names)]:
            raise serializers.ValidationError(f"{causes[0]} {RULE}")
        return names

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        if bool(fields.get("file")) == bool(fields.get("usernames")):
            raise serializers.ValidationError({"file": "Send either a file or usernames."})
        return fields


class Enrolled(Plain):
    username = serializers.CharField()
    password = serializers.CharField(allow_null=True, help_text="Of a new account. It is given only once.")
    account = serializers.CharField(help_text="`new`, or what became of an account that was there.")


class Invited(Plain):
    username = serializers.CharField(source="user.username")
    invited_by = serializers.CharField()


def _find(places: QuerySet[Row], username: str) -> Row:
    # PostgreSQL cannot be asked for a NUL, and no name holds a space either.
    return get_object_or_404(places, user__username__iexact=username.replace("\0", " "))


@extend_schema(
    tags=TAGS,
    operation_id="entrants_list",
    parameters=[OpenApiParameter("standing", enum=Standing.values)],
    responses={200: EntrantSerializer(many=True), **refusals()},
)
@organiser_call("GET")
def entrants(request: Request, dataset: Dataset) -> Response:
    """Everyone who has entered or asked to, oldest first."""
    standing = cleaned(SearchForm(request.query_params))["standing"]
    found = of_standing(dataset, standing) if standing else dataset.entrants.all()
    return Response(EntrantSerializer(found.select_related("user", "team").order_by("id"), many=True).data)


@extend_schema(tags=TAGS, responses={200: EntrantSerializer, **refusals()})
@organiser_call("GET")
def entrant(request: Request, dataset: Dataset, username: str) -> Response:
    return Response(EntrantSerializer(_find(dataset.entrants.all(), username)).data)


@extend_schema(
    tags=TAGS,
    request=EntrantRuling,
    responses={200: EntrantSerializer, **refusals(e409="Their present standing does not allow it.")},
)
@organiser_call("POST")
def rule(request: Request, dataset: Dataset, username: str) -> Response:
    """Approve, decline, suspend or remove. A team with no approved member is off the boards."""
    found, body = _find(dataset.entrants.all(), username), given(request, EntrantRuling)
    rule_on_entrant(found, Standing(body["ruling"]), actor(request), reason=body["reason"])
    return Response(EntrantSerializer(_find(dataset.entrants.all(), username)).data)


@extend_schema(tags=TAGS, request=None, responses={200: Password, **refusals()})
@organiser_call("POST")
def password(request: Request, dataset: Dataset, username: str) -> Response:
    """Reset the password of an account that a roster made. Its sessions and tokens end."""
    return Response(
        {"password": rosters.reset_password(_find(dataset.entrants.all(), username), actor(request))}
    )


@extend_schema(tags=TAGS, request=Roster, responses={200: Enrolled(many=True), **refusals()})
@organiser_call("POST", file_bytes=FORM_BYTES)
def roster(request: Request, dataset: Dataset) -> Response:
    """Make and enter the accounts that are new, and invite the others. A wrong name enters nobody."""
    body = given(request, Roster)
    try:
        with on_disk([body["file"]] if body.get("file") else []) as paths:
            names = read_roster(paths[0]) if paths else body["usernames"]
        return Response([asdict(person) for person in rosters.enrol(dataset, names, actor(request))])
    except Rejected as rejected:
        raise Refused(str(rejected), status=HTTPStatus.BAD_REQUEST) from None


@extend_schema(tags=TAGS, responses={200: Invited(many=True), **refusals()})
@organiser_call("GET")
def invitations(request: Request, dataset: Dataset) -> Response:
    """The accounts that a roster has invited, and that have yet to answer."""
    return Response(Invited(dataset.invitations.select_related("user").order_by("id"), many=True).data)


@extend_schema(tags=TAGS, responses={204: None, **refusals(e409="It was answered just now.")})
@organiser_call("DELETE")
def uninvite(request: Request, dataset: Dataset, username: str) -> Response:
    """Withdraw an invitation."""
    found = _find(dataset.invitations.all(), username)
    rosters.withdraw_invitation(dataset, found.id, actor(request))
    return Response(status=HTTPStatus.NO_CONTENT)
