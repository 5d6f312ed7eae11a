"""A user's notices and invitations."""

from typing import Any, cast

from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.accounts import invitations as entry_invitations
from benchmark.accounts.models import Notice, User
from benchmark.api.conventions import Plain, errors
from benchmark.errors.refusals import require_body_size
from evaluation.api.submissions import Pages
from evaluation.organiser.people import organisers

TAGS = ["entry"]
ROLES = ("entrant", "organiser")


class NoticeSerializer(Plain):
    dataset = serializers.CharField(source="dataset.slug")
    text = serializers.CharField(source="*")
    read = serializers.BooleanField()
    created_at = serializers.DateTimeField()


class InvitationSerializer(Plain):
    dataset = serializers.CharField()
    title = serializers.CharField()
    role = serializers.ChoiceField(ROLES)
    invited_by = serializers.CharField()


class Reply(Plain):
    dataset = serializers.SlugField()
    role = serializers.ChoiceField(ROLES)
    accept = serializers.BooleanField()


@extend_schema(tags=TAGS, responses={200: NoticeSerializer, **errors()})
class Notices(generics.ListAPIView[Notice]):
    """Your notices of announcements, approvals and rulings, newest first."""

    permission_classes = [IsAuthenticated]
    serializer_class = NoticeSerializer
    pagination_class = Pages

    def get_queryset(self) -> Any:
        return cast(User, self.request.user).notices.select_related("dataset", "announcement")


def _reply(user: User, dataset: str, role: str, accept: bool) -> None:
    if role == "organiser":
        organisers.reply(get_object_or_404(user.organiser_invitations, dataset__slug=dataset), accept=accept)
    elif not entry_invitations.reply(
        get_object_or_404(user.invitations, dataset__slug=dataset), accept=accept
    ):
        raise Http404


@extend_schema(
    tags=TAGS,
    request=Reply,
    responses={
        200: InvitationSerializer(many=True),
        **errors(
            e409="You compete in that dataset.",
            e415="Send JSON or a form.",
        ),
    },
)
@api_view(["GET", "POST"])
@permission_classes([IsAuthenticated])
def invitations(request: Request) -> Response:
    """Your open invitations, to enter a dataset or to organise one. POST accepts or declines one."""
    user = cast(User, request.user)
    if request.method == "POST":
        require_body_size(request._request, 0)
        body = Reply(data=request.data)
        body.is_valid(raise_exception=True)
        _reply(user, **body.validated_data)
    fields = ("dataset__slug", "dataset__title", "invited_by")
    return Response(
        [
            {"dataset": slug, "title": title, "role": role, "invited_by": by}
            for role, held in zip(ROLES, (user.invitations, user.organiser_invitations), strict=True)
            for slug, title, by in held.order_by("id").values_list(*fields)
        ]
    )
