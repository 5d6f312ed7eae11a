"""What the REST API takes and gives: results, submissions, protocols and datasets."""

from functools import cached_property
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from benchmark.api.conventions import Plain
from benchmark.declared_fields import DeclaredField
from benchmark.models import Dataset, Phase, Protocol
from evaluation.api.by_key import DeclaredFieldSerializer, DeclaredValues
from evaluation.models import Split, Status, Submission
from evaluation.submissions.declaring import fields_by_protocol
from evaluation.submissions.submitting import upload_limit


def interval(**options: bool) -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2, **options)  # type: ignore[arg-type]


class MetricValueSerializer(Plain):
    value = serializers.FloatField(allow_null=True, help_text="Rates are fractions.")
    reason = serializers.CharField(required=False, help_text="Why the value is null.")
    se = serializers.FloatField(required=False, help_text="The standard error over folds.")
    ci = interval(required=False)
    weak = serializers.BooleanField(required=False)


class Measured(Plain):
    trials = serializers.IntegerField()
    metrics = serializers.DictField(child=MetricValueSerializer())


class FoldSerializer(Measured):
    fold = serializers.IntegerField()


class SliceSerializer(Measured):
    by = serializers.CharField()
    value = serializers.CharField()
    counts = serializers.DictField(child=serializers.IntegerField())


class ReadAsSerializer(Plain):
    column = serializers.CharField(allow_null=True, help_text="Null where each class has a column.")
    matched_by = serializers.CharField(help_text="id, image, row_number or order.")
    polarity = serializers.CharField(allow_null=True, help_text="similarity or distance.")


class QuestionSerializer(Plain):
    option = serializers.CharField(help_text="The field to send the file again with.")
    choices = serializers.ListField(child=serializers.CharField(), help_text="The values that it may take.")
    columns = serializers.ListField(child=serializers.CharField())
    rows = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField()), help_text="The file's first rows."
    )


class DifferentialsSerializer(Plain):
    by = serializers.CharField()
    metrics = serializers.DictField(child=MetricValueSerializer())


class ResultSerializer(Measured):
    task = serializers.CharField()
    failures = serializers.IntegerField()
    complete = serializers.BooleanField(help_text="False where the file covers only some folds.")
    notes = serializers.ListField(child=serializers.CharField())
    read_as = ReadAsSerializer(allow_null=True, help_text="For its own team alone.")
    folds = FoldSerializer(many=True)
    slices = SliceSerializer(many=True)
    slice_names = serializers.DictField(
        child=serializers.DictField(child=serializers.CharField()),
        help_text="By way of slicing and then by `value`, where the values are codes.",
    )
    differentials = DifferentialsSerializer(many=True, help_text="Differences between a slicing's groups.")
    series = serializers.DictField(help_text="The tables behind the plots.")


class ProblemSerializer(Plain):
    line = serializers.IntegerField(allow_null=True)
    file = serializers.CharField(allow_null=True)
    message = serializers.CharField()


class SummarySerializer(Plain):
    id = serializers.UUIDField()
    dataset = serializers.CharField(source="protocol.dataset.slug")
    protocol = serializers.CharField(source="protocol.slug")
    name = serializers.CharField()
    team = serializers.CharField()
    status = serializers.ChoiceField(Status.values)
    created_at = serializers.DateTimeField()
    check_only = serializers.BooleanField()
    private = serializers.BooleanField()
    withdrawn = serializers.BooleanField()
    baseline = serializers.BooleanField(help_text="The organisers' own, outside the ranks and the quota.")
    metric = serializers.CharField(allow_blank=True, help_text="Set where the file holds embeddings.")
    left_out = serializers.BooleanField(
        help_text="Rejected only because the embeddings do not cover this protocol, or its quota is spent."
    )


class SubmissionSerializer(SummarySerializer):
    url = serializers.CharField(help_text="Its page.")
    declared = serializers.DictField(help_text="What it declares to its tracks, by key.")
    problems = ProblemSerializer(many=True)
    question = QuestionSerializer(allow_null=True, help_text="Set where one field would settle a rejection.")
    read_as = ReadAsSerializer(allow_null=True, help_text="How the file was read. For its own team alone.")
    progress = serializers.FloatField(allow_null=True, help_text="From 0 to 1, while tiles are being scored.")
    not_checked = serializers.CharField(allow_null=True, help_text="What a passed check leaves open.")
    notes = serializers.ListField(child=serializers.CharField())
    result = ResultSerializer(allow_null=True, help_text="Null until it is scored, and for a check.")
    split = serializers.ChoiceField(Split.values, help_text="The trials that the result covers.")
    decimals = serializers.IntegerField(allow_null=True, help_text="Set where the values are rounded.")
    rank = serializers.IntegerField(allow_null=True)
    unranked = serializers.CharField(allow_null=True, help_text="Why it has no rank.")
    final = serializers.BooleanField(allow_null=True, help_text="For its own team alone.")


class CheckSerializer(serializers.ModelSerializer[Submission]):
    file = serializers.FileField(allow_empty_file=True)

    class Meta:
        model = Submission
        fields: tuple[str, ...] = ("file", "polarity", "column", "in_order")


class UploadSerializer(CheckSerializer):
    declared = DeclaredValues()

    class Meta(CheckSerializer.Meta):
        fields = (
            *CheckSerializer.Meta.fields,
            "name",
            "private",
            "setting",
            "paper_url",
            "code_url",
            "declared",
            "baseline",
        )


class ChangeSerializer(serializers.ModelSerializer[Submission]):
    declared = DeclaredValues()

    class Meta:
        model = Submission
        fields = ("name", "setting", "private", "final", "paper_url", "code_url", "declared")


class MetricSerializer(Plain):
    key = serializers.CharField()
    title = serializers.CharField()
    convention = serializers.CharField()
    higher_is_better = serializers.BooleanField()


class QuotaSerializer(Plain):
    daily_limit = serializers.IntegerField()
    total_limit = serializers.IntegerField()


class ProtocolSerializer(serializers.ModelSerializer[Protocol]):
    task = serializers.CharField(source="truth.brief.task")
    trials = serializers.IntegerField(source="truth.trials")
    sealed = serializers.BooleanField()
    takes_scores = serializers.BooleanField(source="truth.takes_scores")
    takes_embeddings = serializers.BooleanField(source="truth.takes_embeddings")
    primary = serializers.CharField(source="truth.primary")
    expected_file = serializers.CharField(source="truth.expected_file")
    phase = serializers.CharField(source="phase.slug")
    opens_at = serializers.DateTimeField(source="phase.opens_at", allow_null=True)
    closes_at = serializers.DateTimeField(allow_null=True)
    revealed_at = serializers.DateTimeField(allow_null=True)
    metrics = serializers.SerializerMethodField()
    quota = serializers.SerializerMethodField()
    upload_bytes = serializers.SerializerMethodField()
    materials = serializers.SerializerMethodField()
    declares = serializers.SerializerMethodField(help_text="What its tracks ask of each upload.")

    class Meta:
        model = Protocol
        fields = (
            *(
                "slug",
                "title",
                "description",
                "own",
                "task",
                "trials",
                "primary",
                "metrics",
                "sealed",
                "quota",
            ),
            *("opens_at", "closes_at", "revealed_at", "training_settings", "expected_file", "upload_bytes"),
            *("materials", "phase", "takes_scores", "takes_embeddings", "declares"),
        )

    @extend_schema_field(MetricSerializer(many=True))
    def get_metrics(self, protocol: Protocol) -> Any:
        return MetricSerializer(protocol.truth.task.metrics, many=True).data

    @extend_schema_field(QuotaSerializer(allow_null=True))
    def get_quota(self, protocol: Protocol) -> Any:
        return QuotaSerializer(protocol.phase).data if protocol.sealed else None

    @extend_schema_field(DeclaredFieldSerializer(many=True))
    def get_declares(self, protocol: Protocol) -> Any:
        return [field.to_json() for field in self._asked.get(protocol.id, [])]

    @cached_property
    def _asked(self) -> dict[int, list[DeclaredField]]:
        """One query for a whole list of datasets."""
        return fields_by_protocol()

    def get_upload_bytes(self, protocol: Protocol) -> int:
        return upload_limit(protocol)

    def get_materials(self, protocol: Protocol) -> list[str]:
        return list(protocol.materials)


class PhaseSerializer(serializers.ModelSerializer[Phase]):
    title = serializers.CharField(source="name")
    protocols = serializers.SlugRelatedField[Protocol](many=True, read_only=True, slug_field="slug")

    class Meta:
        model = Phase
        fields = (
            *("slug", "title", "protocols", "opens_at", "closes_at", "revealed_at"),
            *("daily_limit", "total_limit", "feedback"),
        )


class DatasetSerializer(serializers.ModelSerializer[Dataset]):
    protocols = ProtocolSerializer(many=True)
    phases = serializers.SerializerMethodField()

    class Meta:
        model = Dataset
        fields = (
            *("slug", "kind", "title", "description", "citation", "terms", "needs_approval"),
            *("protocols", "phases"),
        )

    @extend_schema_field(PhaseSerializer(many=True))
    def get_phases(self, dataset: Dataset) -> Any:
        """One with no protocol yet is for the organisers alone."""
        return PhaseSerializer(
            [phase for phase in dataset.phases.all() if phase.protocols.all()], many=True
        ).data
