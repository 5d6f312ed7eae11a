"""Boards and comparisons, as the OpenAPI page describes them."""

from rest_framework import serializers

from benchmark.api.conventions import Plain
from evaluation.api.serializers import MetricValueSerializer, interval
from evaluation.models import Split


class RowSerializer(Plain):
    rank = serializers.IntegerField(
        allow_null=True,
        help_text="By the primary metric, whatever the order, slice or filter. A baseline has none.",
    )
    rank_interval = serializers.ListField(
        child=serializers.IntegerField(), allow_null=True, help_text="Null on a slice."
    )
    level_with_leader = serializers.BooleanField(allow_null=True)
    outdated = serializers.BooleanField(help_text="Its answers are gone, so a correction left its values.")
    public_rank = serializers.IntegerField(allow_null=True, help_text="After a reveal.")
    name = serializers.CharField()
    team = serializers.CharField()
    affiliation = serializers.CharField(help_text="Of the team's members, where entry asks for it.")
    submission = serializers.UUIDField()
    submitted_at = serializers.DateTimeField()
    attempts = serializers.IntegerField()
    setting = serializers.CharField()
    paper_url = serializers.CharField()
    code_url = serializers.CharField()
    metrics = serializers.DictField(child=MetricValueSerializer())


class ReportedSerializer(Plain):
    name = serializers.CharField()
    citation = serializers.CharField()
    url = serializers.CharField()
    note = serializers.CharField()
    metrics = serializers.DictField(child=MetricValueSerializer())


class BoardSerializer(Plain):
    count = serializers.IntegerField()
    next = serializers.CharField(allow_null=True)
    previous = serializers.CharField(allow_null=True)
    split = serializers.ChoiceField(Split.values)
    primary = serializers.CharField()
    results = RowSerializer(many=True)
    baselines = RowSerializer(many=True, help_text="The organisers' own, with no rank, on every page.")
    reported = ReportedSerializer(many=True, help_text="Values from papers, which are never ranked.")


class DifferenceSerializer(Plain):
    difference = serializers.FloatField(allow_null=True)
    ci = interval(allow_null=True)
    p = serializers.FloatField(allow_null=True)
    reason = serializers.CharField(allow_null=True)


class SliceDifferenceSerializer(Plain):
    by = serializers.CharField()
    value = serializers.CharField()
    trials = serializers.IntegerField()
    metrics = serializers.DictField(child=DifferenceSerializer())


class ComparisonSerializer(Plain):
    verdict = serializers.CharField()
    metrics = serializers.DictField(child=DifferenceSerializer())
    slices = SliceDifferenceSerializer(many=True)
