"""What a track asks its entrants to declare, such as parameters or training data."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, Self

from django.core.exceptions import ValidationError

from benchmark.validators import plain_text
from facebench.tables.problems import Problem, Rejected, listed, quoted, shortened

NUMBER, CHOICE, TEXT = TYPES = "number", "choice", "text"
MOST_FIELDS, MOST_CHOICES = 10, 30
LONGEST_KEY, LONGEST_TITLE, LONGEST_CHOICE, LONGEST_TEXT = 30, 40, 60, 200
KEY = re.compile(rf"[a-z][a-z0-9_-]{{0,{LONGEST_KEY - 1}}}")
# Narrower than `float`, which takes `1_0` and `nan`.
DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")

Declared = float | str


@dataclass(frozen=True)
class DeclaredField:
    key: str
    title: str
    type: str = TEXT
    required: bool = False
    choices: tuple[str, ...] = ()
    description: str = ""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "choices": tuple(stored["choices"])})

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"choices": list(self.choices)}

    @property
    def takes(self) -> str:
        """In words, for messages."""
        choices = "one of " + ", ".join(map(quoted, self.choices))
        return {NUMBER: "a number", CHOICE: choices, TEXT: "a text"}[self.type]

    def clean(self, given: object) -> Declared:
        """An entrant's value as it is stored. Raises ValueError with the cause."""
        if isinstance(given, bool) or not isinstance(given, str | int | float):
            raise ValueError(f"Give {self.takes}.")
        text = str(given).strip()
        if self.type == NUMBER:
            if not DECIMAL.fullmatch(text) or not math.isfinite(float(text)):
                raise ValueError(f"{quoted(text)} is not a number. Write it as 1.25 or 3e9, with no unit.")
            return float(text)
        if self.type == TEXT:
            return _one_line(text, LONGEST_TEXT)
        for choice in self.choices:
            if choice.casefold() == text.casefold():
                return choice
        raise ValueError(f"{quoted(text)} is not {self.takes}.")

    def read(self, declared: Mapping[str, Declared]) -> Declared | None:
        """This field of a submission, which may have declared it while it had another type or choices."""
        if (value := declared.get(self.key)) is None:
            return None
        if self.type != NUMBER:
            return as_text(value)
        if not isinstance(value, str):
            return value
        with suppress(ValueError):
            return self.clean(value)
        return None


def as_text(value: Declared | None) -> str:
    return "" if value is None else value if isinstance(value, str) else f"{value:.15g}"


def for_readers(value: Declared) -> str:
    return value if isinstance(value, str) else f"{value:,.12g}"


def _one_line(text: object, longest: int) -> str:
    if not isinstance(text, str):
        raise ValueError("Write it as a text, in quotes.")
    try:
        plain_text(text)
        text.encode()
    except (ValidationError, UnicodeError):
        raise ValueError(str(plain_text.message)) from None
    if len(text := text.strip()) > longest:
        raise ValueError(f"Use at most {longest} characters.")
    return text


def _type(given: object) -> str:
    if given not in TYPES:
        raise ValueError(f"Choose from {listed(TYPES)}.")
    return str(given)


def _flag(given: object) -> bool:
    if not isinstance(given, bool):
        raise ValueError("Write true or false.")
    return given


def _choices(given: object) -> tuple[str, ...]:
    if not isinstance(given, list | tuple) or not all(isinstance(each, str) for each in given):
        raise ValueError('Write a list of texts, such as ["synthetic", "real"].')
    choices = tuple(_one_line(each, LONGEST_CHOICE) for each in given)
    if len(choices) > MOST_CHOICES:
        raise ValueError(f"A field has at most {MOST_CHOICES} choices.")
    if not all(choices) or len({each.casefold() for each in choices}) < len(choices):
        raise ValueError("No choice can be empty, or the same as another.")
    return choices


_READERS: dict[str, Any] = {
    "title": lambda given: _one_line(given, LONGEST_TITLE),
    "type": _type,
    "required": _flag,
    "choices": _choices,
    "description": lambda given: _one_line(given, LONGEST_TEXT),
}


def check_field(key: str, settings: Mapping[str, object]) -> tuple[DeclaredField, dict[str, str]]:
    """The field, and the cause of each mistake by the setting that holds it. The key's own is under ""."""
    read, mistakes = {}, {}
    if not KEY.fullmatch(key):
        mistakes[""] = f"A key is a small letter, then at most {LONGEST_KEY - 1} of a-z, 0-9, _ and -."
    for name, given in settings.items():
        try:
            read[name] = _READERS[name](given)
        except KeyError:
            mistakes[name] = f"A field has no such setting. Choose from {listed(list(_READERS))}."
        except ValueError as error:
            mistakes[name] = str(error)
    read.setdefault("type", CHOICE if read.get("choices") else TEXT)
    field = DeclaredField(key, read.pop("title", "") or key, **read)
    if not mistakes.keys() & {"type", "choices"} and (field.type == CHOICE) != bool(field.choices):
        mistakes["choices"] = f"A {field.type} has no choices." if field.choices else "List the choices."
    return field, mistakes


def fields_from(tables: object, *, key: str = "fields") -> list[DeclaredField]:
    """From a table of settings by each field's key, as TOML gives it. `key` is that table's own.

    Raises Rejected with a problem for each mistake, which begins with its key.
    """
    if not isinstance(tables, Mapping) or not all(isinstance(each, Mapping) for each in tables.values()):
        raise Rejected(Problem(f"{key}: Give each field a table of its own, such as [{key}.parameters]."))
    if len(tables) > MOST_FIELDS:
        raise Rejected(Problem(f"{key}: A track asks for at most {MOST_FIELDS} fields."))
    fields: list[DeclaredField] = []
    problems = []
    for name, settings in tables.items():
        field, mistakes = check_field(name, settings)
        if any(each.title == field.title for each in fields):
            mistakes.setdefault("title", f"Two fields have the title {quoted(field.title)}.")
        for setting, cause in mistakes.items():
            place = ".".join(filter(None, [key, shortened(name), shortened(setting)]))
            problems.append(Problem(f"{place}: {cause}"))
        fields.append(field)
    if problems:
        raise Rejected(*problems)
    return fields


def as_tables(fields: Iterable[DeclaredField]) -> dict[str, dict[str, Any]]:
    """What `fields_from` reads, without the settings that are empty."""
    return {
        field.key: {name: value for name, value in field.to_json().items() if value and name != "key"}
        for field in fields
    }
