from typing import Any

from drf_spectacular.openapi import AutoSchema


class Schema(AutoSchema):
    def _insert_field_validators(self, field: Any, schema: dict[str, Any]) -> None:
        """Without patterns: OpenAPI reads neither Python's flags nor a pattern that says what is forbidden."""
        super()._insert_field_validators(field, schema)  # type: ignore[no-untyped-call]
        schema.pop("pattern", None)
