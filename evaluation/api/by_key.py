"""Declared fields in the REST API, and values by key, which a multipart body cannot nest."""

import json
from typing import Any

from rest_framework import serializers
from rest_framework.fields import empty
from rest_framework.utils.html import is_html_input, parse_html_dict

from benchmark.api.conventions import Plain
from benchmark.declared_fields import TYPES


class DeclaredFieldSerializer(Plain):
    key = serializers.CharField()
    title = serializers.CharField()
    type = serializers.ChoiceField(TYPES)
    required = serializers.BooleanField()  # type: ignore[assignment]
    choices = serializers.ListField(child=serializers.CharField())
    description = serializers.CharField(allow_blank=True)


class ByKey(serializers.DictField):
    """A JSON object. In a form: a field `NAME.KEY` for each value, or the object's JSON as `NAME`."""

    def get_value(self, dictionary: Any) -> Any:
        if not is_html_input(dictionary):
            return super().get_value(dictionary)
        sent = parse_html_dict(dictionary, prefix=str(self.field_name))
        dotted = {key: value or None for key, value in sent.items()}
        if self.field_name not in dictionary:
            return dotted or empty
        try:
            return json.loads(dictionary[self.field_name]) | dotted
        except (ValueError, TypeError, RecursionError):
            return str(dictionary[self.field_name])


class DeclaredValues(ByKey):
    def __init__(self, *, required: bool = False) -> None:
        about = (
            "What the protocol's tracks ask for, by the keys in its `declares`. In a form, send each as "
            "`declared.KEY`."
        )
        super().__init__(required=required, help_text=about)
