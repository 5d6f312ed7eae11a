"""The form that makes or edits a suite."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from django import forms
from django.http import QueryDict

from benchmark.accounts.models import User
from benchmark.declared_fields import DeclaredField
from benchmark.forms import EditForm
from benchmark.models import Dataset, Protocol, Suite, SuiteColumn
from benchmark.validators import plain_text
from evaluation.suites.defining import (
    LEAST_WEIGHT,
    MOST_COLUMNS,
    MOST_WEIGHT,
    check,
    check_fields,
    metrics_for,
    protocols_for,
)
from facebench.tables.problems import Rejected
from leaderboard.suites.field_rows import add_field_rows

DETAILS = {"place": "Place", "heading": "Heading", "metric": "Metric", "weight": "Weight"}


class ShortNumber(forms.NumberInput):
    def format_value(self, value: Any) -> str | None:
        return f"{value:.15g}" if isinstance(value, float) else super().format_value(value)


class SuiteForm(EditForm[Suite]):
    """Each protocol that is in the suite, or was ticked, also has fields for its column's details."""

    columns = forms.MultipleChoiceField(error_messages={"required": "Tick the suite's protocols."})

    class Meta:
        model = Suite
        fields = ["title", "slug", "description", "rank_by"]

    def __init__(self, data: QueryDict | None, *, instance: Suite, user: User) -> None:
        super().__init__(data.copy() if data else None, instance=instance)
        if instance.pk:
            del self.fields["slug"]
        visible = Protocol.objects.visible_to(user)
        kept = instance.columns.filter(protocol__in=visible) if instance.pk else []
        stored = {column.protocol_id: column for column in kept if column.protocol_id}
        offered = (protocols_for(user) | visible.filter(id__in=stored)).order_by("dataset", "id")
        self.protocols = {str(protocol): protocol for protocol in offered}
        self.fields["columns"].choices = [(name, name) for name in self.protocols]  # type: ignore[attr-defined]
        by_id = {protocol.id: protocol for protocol in offered}
        self.initial["columns"] = [str(by_id[key]) for key in stored]
        ticked = [each for name, each in self.protocols.items() if data and name in data.getlist("columns")]
        self.detailed = list(dict.fromkeys([*(by_id[key] for key in stored), *ticked]))
        for place, protocol in enumerate(self.detailed, 1):
            self._add_details(protocol, stored.get(protocol.id, SuiteColumn()), place)
        self.user, self.field_rows = user, add_field_rows(self, instance.fields)
        self.chosen: list[SuiteColumn] = []
        self.asked: list[DeclaredField] = []

    def _add_details(self, protocol: Protocol, column: SuiteColumn, place: int) -> None:
        primary = protocol.truth.task.metric(protocol.truth.primary)
        metrics = [(metric.key, metric.title) for metric in metrics_for(protocol)]
        fields: dict[str, forms.Field] = {
            "place": forms.IntegerField(initial=place, min_value=0, max_value=10 * MOST_COLUMNS),
            "heading": forms.CharField(initial=column.heading, max_length=40, validators=[plain_text]),
            "metric": forms.ChoiceField(
                initial=column.metric, choices=[("", f"As its board: {primary.title}"), *metrics]
            ),
            "weight": forms.FloatField(
                initial=float(column.weight),
                min_value=LEAST_WEIGHT,
                max_value=MOST_WEIGHT,
                widget=ShortNumber,
            ),
        }
        for detail, field in fields.items():
            name = f"{detail}-{protocol.id}"
            field.required = False
            field.widget.attrs |= {"class": "small", "aria-label": f"{DETAILS[detail]} of {protocol}"}
            self.fields[name] = field
            # The page that was sent may not have had this column.
            if self.is_bound and name not in self.data:
                self.data[name] = str(field.initial)  # type: ignore[index]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.errors:
            return given
        self.chosen = sorted(
            (self._column(each) for each in self.detailed if str(each) in given["columns"]),
            key=lambda column: column.place,
        )
        self.asked = [field for row in self.field_rows if (field := row.cleaned())]
        try:
            check(self.chosen, given["rank_by"])
            if not self.errors:
                check_fields(self.instance, self.chosen, self.asked, self.user)
        except Rejected as rejected:
            self.add_error(None, [problem.message for problem in rejected.problems])
        return super().clean() or given

    def _column(self, protocol: Protocol) -> SuiteColumn:
        place, heading, metric, weight = (self.cleaned_data[f"{name}-{protocol.id}"] for name in DETAILS)
        place = 10 * MOST_COLUMNS if place is None else place
        return SuiteColumn(protocol=protocol, place=place, heading=heading, metric=metric, weight=weight or 1)

    def about(self) -> list[tuple[forms.BoundField, Any]]:
        """As the template of every form takes them."""
        return [(self[name], self[name].errors) for name in self.Meta.fields if name in self.fields]

    def choices(self) -> Iterator[tuple[Dataset, list[tuple[Protocol, bool]]]]:
        ticked = self["columns"].value() or []
        for dataset, protocols in groupby(self.protocols.values(), key=lambda protocol: protocol.dataset):
            yield dataset, [(protocol, str(protocol) in ticked) for protocol in protocols]

    def details(self) -> list[tuple[Protocol, list[forms.BoundField]]]:
        return [(each, [self[f"{name}-{each.id}"] for name in DETAILS]) for each in self.detailed]
