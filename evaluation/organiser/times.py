"""Times as organisers type them."""

import zoneinfo
from datetime import datetime
from functools import cache

from django import forms
from django.db.models import Model
from django.utils import timezone

from benchmark.forms import EditForm


@cache
def _zones() -> list[tuple[str, str]]:
    return [(zone, zone) for zone in sorted(zoneinfo.available_timezones() | {"UTC"})]


def time_input() -> forms.DateTimeInput:
    return forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")


def near_year(time: datetime) -> None:
    if not 2000 <= time.year < 3000:
        raise forms.ValidationError("Give a year from 2000 to 2999, or leave it empty.")


class Zoned(EditForm[Model]):
    """Its times are read in the zone that it names."""

    zone = forms.ChoiceField(label="Time zone", choices=_zones, initial="UTC")

    def full_clean(self) -> None:
        for field in self.fields.values():
            if isinstance(field, forms.DateTimeField):
                field.validators = [near_year]
        zone = self.data.get("zone", "")
        with timezone.override(zone if (zone, zone) in _zones() else "UTC"):
            super().full_clean()
