"""Reads a challenge file, and checks all that needs no stored row. Each mistake names its key."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from typing import Any

from rest_framework import serializers

from benchmark.models import Dataset, Phase, Suite, Visibility
from benchmark.validators import plain_text
from evaluation.organiser.times import near_year
from facebench.api.challenge import parse
from facebench.datasets.registry import KINDS, TABLE_TASKS
from facebench.tables.problems import Problem, Rejected, quoted, shortened

Table = dict[str, Any]
MOST_TABLES = 50
SLUG_LENGTH = 50
NAME = re.compile(rf"[\w-]{{1,{SLUG_LENGTH}}}", re.ASCII)
PUBLISHED = {True: Visibility.PUBLIC, "entrants": Visibility.ENTRANTS, False: Visibility.DRAFT}
# What the docs and other platforms call a key.
OTHER_WORDS = {
    "tracks": "suites",
    "start": "opens",
    "end": "closes",
    "deadline": "closes",
    "metric": "primary",
}


class Strict(serializers.Serializer[Any]):
    """A mistyped key must not pass for one that was left out."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, Mapping):
            raise serializers.ValidationError({"": ["Write it as a table of keys."]})
        data = {key.replace("-", "_"): value for key, value in data.items()}
        for field in self.fields.values():
            if isinstance(field, serializers.ChoiceField):
                cause = "`{input!s:.40}` is no choice here. Choose from " + ", ".join(map(str, field.choices))
                field.error_messages = {**field.error_messages, "invalid_choice": f"{cause}."}
        if unknown := [key for key in data if key not in self.fields]:
            raise serializers.ValidationError({key: [self._unknown(key)] for key in unknown})
        return super().to_internal_value(data)

    def _unknown(self, key: str) -> str:
        if near := get_close_matches(OTHER_WORDS.get(key, key), list(self.fields), 1):
            return f"There is no such key. Did you mean `{near[0]}`?"
        return f"There is no such key. The keys here are {', '.join(self.fields)}."


class Moment(serializers.DateTimeField):
    def __init__(self, **options: Any) -> None:
        super().__init__(format=None, validators=[near_year], default=None, **options)

    def enforce_timezone(self, value: datetime) -> datetime:
        if value.tzinfo is None:
            self.fail("date")
        return value

    default_error_messages = dict.fromkeys(
        ["date", "invalid"],
        "Give a time with its zone, such as 2027-04-01T00:00:00Z or 2027-04-01T23:59:59-12:00.",
    )


class Tables(serializers.DictField):
    def __init__(self, child: serializers.Field[Any, Any, Any, Any]) -> None:
        super().__init__(child=child, default=dict)

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict) or len(data) > MOST_TABLES:
            raise serializers.ValidationError(
                f"Write at most {MOST_TABLES} tables, each as [{self.field_name}.NAME]."
            )
        cause = f"A name has at most {SLUG_LENGTH} letters, digits, hyphens and underscores."
        if wrong := [key for key in data if not NAME.fullmatch(key)]:
            raise serializers.ValidationError({key: [cause] for key in wrong})
        return super().to_internal_value(data)


class Texts(serializers.ListField):
    """One text, or a list of them."""

    child = serializers.CharField(max_length=1000)

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value([data] if isinstance(data, str) else data)


def _title(most: int) -> serializers.CharField:
    return serializers.CharField(max_length=most, validators=[plain_text], required=False)


def _text() -> serializers.CharField:
    return serializers.CharField(allow_blank=True, required=False)


class ProtocolTable(Strict):
    kind = serializers.ChoiceField(list(KINDS), required=False)
    path = Texts(required=False, allow_empty=False)
    protocol = serializers.SlugField(required=False)
    title = _title(120)
    description = _text()
    primary = serializers.CharField(max_length=100, required=False)
    task = serializers.ChoiceField(TABLE_TASKS, required=False)
    scale = serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2, required=False)
    sealed = serializers.BooleanField(required=False)
    open = serializers.BooleanField(required=False)
    keep_ids = serializers.BooleanField(required=False)
    embeddings_only = serializers.BooleanField(required=False)
    folds = serializers.IntegerField(min_value=1, required=False)
    stratified = serializers.BooleanField(required=False)
    headings = serializers.DictField(child=serializers.CharField(), required=False)

    def validate(self, attrs: Table) -> Table:
        if "open" in attrs and attrs.setdefault("sealed", not attrs["open"]) == attrs.pop("open"):
            raise serializers.ValidationError({"open": "It contradicts `sealed`. Give only one of them."})
        return attrs


class PhaseTable(Strict, serializers.ModelSerializer[Phase]):
    protocols = Texts()
    opens = Moment(source="opens_at")
    closes = Moment(source="closes_at")

    class Meta:
        model = Phase
        fields = ("title", "protocols", "opens", "closes", "daily", "total", "feedback")
        extra_kwargs = {"daily": {"source": "daily_limit"}, "total": {"source": "total_limit"}}


class ColumnTable(Strict):
    heading = _title(40)
    metric = serializers.CharField(max_length=100, required=False)
    weight = serializers.FloatField(required=False)


class SuiteTable(Strict):
    title = _title(160)
    description = _text()
    protocols = Texts(allow_empty=False)
    rank_by = serializers.ChoiceField(Suite.RankBy.values, default=Suite.RankBy.MEAN)
    columns = Tables(ColumnTable())

    def get_fields(self) -> dict[str, Any]:
        """A serializer has a `fields` of its own."""
        return super().get_fields() | {"fields": serializers.DictField(default=dict)}


class Published(serializers.Field[str, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> str:
        if isinstance(data, bool | str) and data in PUBLISHED:
            return PUBLISHED[data]
        raise serializers.ValidationError('Give true, false or "entrants".')

    def to_representation(self, value: str) -> Any:
        return next(word for word, visibility in PUBLISHED.items() if visibility == value)


class DatasetTable(Strict, serializers.ModelSerializer[Dataset]):
    slug = serializers.SlugField(max_length=SLUG_LENGTH)
    published = Published(source="visibility", required=False)

    class Meta:
        model = Dataset
        fields: tuple[str, ...] = (
            *("slug", "title", "description", "published", "approval", "terms", "affiliation", "team_size"),
            *("data_terms", "citation", "bibtex", "homepage"),
        )
        extra_kwargs = {
            "title": {"required": False},
            "approval": {"source": "needs_approval"},
            "terms": {"source": "entry_terms"},
            "affiliation": {"source": "asks_affiliation"},
            "data_terms": {"source": "terms"},
        }


class ChallengeTable(DatasetTable):
    organisers = Texts(required=False, allow_empty=False)
    protocols = Tables(ProtocolTable())
    phases = Tables(PhaseTable())
    suites = Tables(SuiteTable())

    class Meta(DatasetTable.Meta):
        fields = (*DatasetTable.Meta.fields, "organisers", "protocols", "phases", "suites")


@dataclass(frozen=True)
class Challenge:
    slug: str
    # By the names of the dataset's fields, as a phase's are by its own.
    settings: Table
    organisers: list[str] | None
    protocols: dict[str, Table]
    phases: dict[str, Table]
    suites: dict[str, Table]

    def phase_of(self, protocol: str) -> str | None:
        return next((slug for slug, phase in self.phases.items() if protocol in phase["protocols"]), None)


def mistake(key: str, cause: object) -> Rejected:
    return Rejected(Problem(f"{key}: {cause}"))


def read_challenge(text: str) -> Challenge:
    table = ChallengeTable(data=parse(text))
    if not table.is_valid():
        raise Rejected(*_problems(table.errors, ()))
    settings = dict(table.validated_data)
    slug, organisers = settings.pop("slug"), settings.pop("organisers", None)
    challenge = Challenge(slug, settings, organisers, *map(settings.pop, ("protocols", "phases", "suites")))
    placed = Counter(protocol for phase in challenge.phases.values() for protocol in phase["protocols"])
    for name, phase in reversed(challenge.phases.items()):
        if twice := [protocol for protocol in phase["protocols"] if placed[protocol] > 1]:
            raise mistake(f"phases.{name}.protocols", f"{quoted(twice[0])} is named twice. It has one phase.")
    if challenge.phases and (left := [name for name in challenge.protocols if name not in placed]):
        raise mistake(f"protocols.{left[0]}", "It is in no phase. Add it to the `protocols` of one.")
    return challenge


def _problems(errors: Any, path: tuple[str, ...]) -> Iterator[Problem]:
    if isinstance(errors, Mapping):
        for key, inner in errors.items():
            is_key = isinstance(key, str) and key not in ("", "non_field_errors")
            yield from _problems(inner, (*path, shortened(key)) if is_key else path)
    else:
        yield Problem(f"{'.'.join(path)}: {' '.join(errors)}")
