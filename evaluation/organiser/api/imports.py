"""Challenge files, imports and corrections. Each is a job, to be polled like a submission."""

from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.views.decorators.cache import never_cache
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes, permission_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.api.conventions import Plain
from benchmark.errors.refusals import Refused, require_body_size
from benchmark.models import Dataset
from evaluation.api.serializers import QuestionSerializer
from evaluation.challenges.applying import find_dataset
from evaluation.challenges.file import read_challenge
from evaluation.models import Import, ImportStatus
from evaluation.organiser import imports
from evaluation.organiser.access import UPLOAD_BYTES, require_right_to_create
from evaluation.organiser.api.access import TAGS, actor, given, organiser_call, refusals, require_known
from evaluation.organiser.import_forms import CorrectionForm, FilesForm, NewDatasetForm, NewProtocolForm
from facebench.api.challenge import MOST_BYTES, text_of
from facebench.tables.problems import Rejected


class ImportSerializer(Plain):
    id = serializers.UUIDField()
    status = serializers.ChoiceField(ImportStatus.values, help_text="`asking` waits for you to agree.")
    dataset = serializers.CharField(source="dataset.slug", allow_null=True)
    changes = serializers.ListField(
        child=serializers.CharField(), source="preview", help_text="What it would change, or has changed."
    )
    messages = serializers.ListField(child=serializers.CharField(), help_text="Notes, or why it is rejected.")
    question = QuestionSerializer(allow_null=True, help_text="A rejected table's first rows.")


class ChallengeSerializer(Plain):
    challenge = serializers.FileField(help_text="The TOML file.")
    lists = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True), default=list, help_text="A folder goes as a zip."
    )
    paths = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        help_text="The `path` by which the challenge names each of the lists. Default: their own names.",
    )
    dry_run = serializers.BooleanField(default=False)
    correct = serializers.BooleanField(default=False)
    publish = serializers.BooleanField(default=False)


def _form_of(name: str, form: type[FilesForm]) -> dict[str, Any]:
    """The form's fields, for the OpenAPI page."""
    file = {"type": "array", "items": {"type": "string", "format": "binary"}}
    fields = {key: file if key == "lists" else {"type": "string"} for key in form.base_fields}
    required = [key for key, field in form.base_fields.items() if field.required]
    return {
        "multipart/form-data": {"type": "object", "title": name, "properties": fields, "required": required}
    }


STARTED = {
    202: ImportSerializer,
    **refusals(
        e413="The files are too large.",
        e415="The body is not multipart.",
    ),
}


def _started(wanted: Import) -> Response:
    return Response(ImportSerializer(wanted).data, HTTPStatus.ACCEPTED)


class Switches(Plain):
    """A page's tick box takes `0` and `no` for a tick."""

    keep_ids = serializers.BooleanField(default=False)
    embeddings_only = serializers.BooleanField(default=False)


def _posted(request: Request, form: type[FilesForm]) -> tuple[Any, Any]:
    require_known(request, form.base_fields)
    switches, fields = Switches(data=request.POST), request.POST.copy()
    switches.is_valid(raise_exception=True)
    for name, ticked in switches.validated_data.items():
        fields[name] = "on" if ticked else ""
    return fields, request.FILES


def _start(request: Request, form: FilesForm, dataset: Dataset | None) -> Response:
    if not form.is_valid():
        raise serializers.ValidationError(
            {name: list(map(str, causes)) for name, causes in form.errors.items()}
        )
    return _started(
        imports.start_from(form, actor(request), dataset, imports.hold(form.cleaned_data["lists"]))
    )


@extend_schema(tags=TAGS, request=ChallengeSerializer, responses=STARTED)
@api_view(["POST"])
@permission_classes([IsAuthenticated])
@parser_classes([MultiPartParser])
def apply(request: Request) -> Response:
    """Create or update a challenge from its file, as `facebench apply` does."""
    user = actor(request)
    if not user.organises.exists():
        require_right_to_create(user)
    require_body_size(request._request, UPLOAD_BYTES)
    options = given(request, ChallengeSerializer)
    try:
        text = text_of(options.pop("challenge").read(MOST_BYTES + 1))
        dataset = find_dataset(read_challenge(text), user)
    except Rejected as rejected:
        raise Refused(str(rejected), status=HTTPStatus.BAD_REQUEST) from None
    lists = options.pop("lists")
    if len(paths := options.pop("paths") or [file.name for file in lists]) != len(lists):
        raise serializers.ValidationError({"paths": ["Give one for each of the lists, or none."]})
    wanted = Import(
        user=user, files=imports.hold(lists), challenge=text, target={"paths": paths}, choices=options
    )
    wanted.dataset = dataset if dataset.pk else None
    return _started(imports.start(wanted))


@extend_schema(tags=TAGS, request=_form_of("NewDataset", NewDatasetForm), responses=STARTED)
@api_view(["POST"])
@permission_classes([IsAuthenticated])
@parser_classes([MultiPartParser])
def create(request: Request) -> Response:
    """Import a new dataset, as a draft."""
    require_right_to_create(actor(request))
    require_body_size(request._request, UPLOAD_BYTES)
    return _start(request, NewDatasetForm(*_posted(request, NewDatasetForm)), None)


@extend_schema(tags=TAGS, request=_form_of("NewProtocol", NewProtocolForm), responses=STARTED)
@organiser_call("POST", file_bytes=UPLOAD_BYTES)
def add_protocol(request: Request, dataset: Dataset) -> Response:
    """Import one more protocol."""
    return _start(request, NewProtocolForm(*_posted(request, NewProtocolForm), dataset=dataset), dataset)


@extend_schema(tags=TAGS, request=_form_of("Correction", CorrectionForm), responses=STARTED)
@organiser_call("POST", file_bytes=UPLOAD_BYTES)
def correct(request: Request, dataset: Dataset) -> Response:
    """Preview a correction of the truth. `protocol` is needed only where the dataset has several imports."""
    return _start(request, CorrectionForm(*_posted(request, CorrectionForm), dataset=dataset), dataset)


@extend_schema(methods=["GET"], tags=TAGS, responses={200: ImportSerializer, **refusals()})
@extend_schema(
    methods=["POST"],
    operation_id="imports_agree",
    description="Agree to its `changes`.",
    tags=TAGS,
    request=None,
    responses={202: ImportSerializer, **refusals(e409="It asks nothing.")},
)
@never_cache
@api_view(["GET", "POST"])
@permission_classes([IsAuthenticated])
def follow(request: Request, id: UUID) -> Response:
    """One of your imports. Poll it until it is no longer `working`."""
    found = imports.find(actor(request), id)
    if request.method == "GET":
        return Response(ImportSerializer(found).data)
    if not imports.agree(found):
        raise Refused(f"This import asks nothing: it is {found.status}.", status=HTTPStatus.CONFLICT)
    return _started(imports.find(actor(request), id))
