from typing import Any

from drf_spectacular.openapi import AutoSchema

UNSAID: dict[str | None, Any] = {"boolean": False, "array": [], "object": {}}


class Schema(AutoSchema):
    def _insert_field_validators(self, field: Any, schema: dict[str, Any]) -> None:
        """Without patterns: OpenAPI reads neither Python's flags nor a pattern of what is forbidden."""
        super()._insert_field_validators(field, schema)  # type: ignore[no-untyped-call]
        if "oneOf" in schema and "format" not in schema["oneOf"][0]:
            # Text or blank, where without its pattern the text may be blank too.
            schema |= schema.pop("oneOf")[0]
        for variant in [schema, *schema.get("oneOf", [])]:
            variant.pop("pattern", None)


def prefill_only_what_is_required(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Without examples, "Try it out" invents a value for every field, such as the column `string`."""
    for name, schema in result["components"]["schemas"].items():
        if not name.endswith("Request"):
            continue
        fields, required = schema.get("properties", {}), schema.get("required", [])
        if any(field.get("items", field).get("format") == "binary" for field in fields.values()):
            # A form is filled in field by field, and the server takes an empty one as not given.
            for key in fields.keys() - required:
                fields[key].setdefault("example", UNSAID.get(fields[key].get("type"), ""))
        else:
            schema.setdefault("example", {key: _sample(fields[key], result) for key in required})
    return result


def _sample(field: dict[str, Any], result: dict[str, Any]) -> Any:
    if reference := field.get("allOf", [field])[0].get("$ref"):
        field = result["components"]["schemas"][reference.rpartition("/")[2]]
    if "enum" in field:
        return field["enum"][0]
    return field.get("example", UNSAID.get(field.get("type"), "string"))
