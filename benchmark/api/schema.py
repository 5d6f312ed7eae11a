from typing import Any

from drf_spectacular.openapi import AutoSchema


class Schema(AutoSchema):
    def _insert_field_validators(self, field: Any, schema: dict[str, Any]) -> None:
        """Without patterns: OpenAPI reads neither Python's flags nor a pattern of what is forbidden."""
        super()._insert_field_validators(field, schema)  # type: ignore[no-untyped-call]
        if "oneOf" in schema and "format" not in schema["oneOf"][0]:
            # Text or blank, where without its pattern the text may be blank too.
            schema |= schema.pop("oneOf")[0]
        for variant in [schema, *schema.get("oneOf", [])]:
            variant.pop("pattern", None)
