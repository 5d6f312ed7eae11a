"""What the rows of a track declare, and the filters on that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus

from django.http import QueryDict

from benchmark.declared_fields import CHOICE, NUMBER, Declared, DeclaredField, as_text, for_readers
from benchmark.errors.refusals import Refused
from facebench.tables.problems import quoted

PREFIXES = "max.", "declared."


def of_row(field: DeclaredField, submissions: Sequence[Mapping[str, Declared]]) -> Declared | None:
    """What is true of all the row's submissions: the largest number, or each text. None if one is silent."""
    values = [field.read(declared) for declared in submissions]
    if None in values:
        return None
    if field.type == NUMBER:
        return max(value for value in values if isinstance(value, int | float))
    return " / ".join(dict.fromkeys(map(as_text, values)))


@dataclass(frozen=True)
class Filter:
    """A number's maximum, a choice's value, or part of a text."""

    field: DeclaredField
    # None where the address asks nothing of this field.
    wanted: Declared | None = None

    @property
    def parameter(self) -> str:
        return PREFIXES[self.field.type != NUMBER] + self.field.key

    @property
    def text(self) -> str:
        return as_text(self.wanted)

    def keeps(self, value: Declared | None) -> bool:
        if value is None or self.wanted is None:
            return self.wanted is None
        if self.field.type == NUMBER:
            return float(value) <= float(self.wanted)
        if self.field.type == CHOICE:
            return value == self.wanted
        return self.text.casefold() in as_text(value).casefold()

    def in_words(self) -> str:
        assert self.wanted is not None
        said = {NUMBER: "is at most {}", CHOICE: "is “{}”"}.get(self.field.type, "holds “{}”")
        return f"Only rows whose {self.field.title} {said.format(for_readers(self.wanted))}."


def filters_in(parameters: QueryDict, fields: Sequence[DeclaredField]) -> list[Filter]:
    """One for each field."""
    offered = {each.parameter: each for each in map(Filter, fields)}
    for name in parameters:
        if not name.startswith(PREFIXES) or not (text := str(parameters[name]).strip()):
            continue
        if name not in offered:
            choices = f"Choose from {', '.join(offered)}." if offered else "It asks for no fields."
            raise Refused(
                f"This board has no filter {quoted(name)}. {choices}", status=HTTPStatus.BAD_REQUEST
            )
        field = offered[name].field
        try:
            offered[name] = Filter(field, field.clean(text))
        except ValueError as error:
            raise Refused(f"{field.title}: {error}", status=HTTPStatus.BAD_REQUEST) from None
    return list(offered.values())
