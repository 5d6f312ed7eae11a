"""The shapes of results and submissions, for the OpenAPI page."""

from rest_framework import serializers

from benchmark.rest import Plain
from evaluation.models import Split, Status


def interval(**options: bool) -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2, **options)  # type: ignore[arg-type]


class FigureSerializer(Plain):
    value = serializers.FloatField(allow_null=True, help_text="Rates are fractions.")
    reason = serializers.CharField(required=False, help_text="Why the value is null.")
    se = serializers.FloatField(required=False, help_text="The standard error over folds.")
    ci = interval(required=False)
    weak = serializers.BooleanField(required=False)


class Measured(Plain):
    trials = serializers.IntegerField()
    metrics = serializers.DictField(child=FigureSerializer())


class FoldSerializer(Measured):
    fold = serializers.IntegerField()


class SliceSerializer(Measured):
    by = serializers.CharField()
    value = serializers.CharField()
    counts = serializers.DictField(child=serializers.IntegerField())


class ResultSerializer(Measured):
    task = serializers.CharField()
    failures = serializers.IntegerField()
    complete = serializers.BooleanField(help_text="False where the file covers only some folds.")
    notes = serializers.ListField(child=serializers.CharField())
    folds = FoldSerializer(many=True)
    slices = SliceSerializer(many=True)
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


class SubmissionSerializer(SummarySerializer):
    url = serializers.CharField(help_text="Its page.")
    problems = ProblemSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())
    result = ResultSerializer(allow_null=True, help_text="Null until it is scored, and for a check.")
    split = serializers.ChoiceField(Split.values, help_text="The trials that the result covers.")
    decimals = serializers.IntegerField(allow_null=True, help_text="Set where the figures are rounded.")
    rank = serializers.IntegerField(allow_null=True)
    unranked = serializers.CharField(allow_null=True, help_text="Why it has no rank.")
    final = serializers.BooleanField(allow_null=True, help_text="For its own team alone.")
