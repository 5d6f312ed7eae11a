"""What a submission declares to its protocol's tracks, and who may mend that when."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from http import HTTPStatus

from django.db import transaction
from django.db.models import F

from benchmark.accounts.models import User
from benchmark.declared_fields import Declared, DeclaredField, as_text
from benchmark.errors.refusals import Refused
from benchmark.models import Protocol, SuiteColumn
from evaluation.models import Submission
from evaluation.results.entries import is_frozen
from facebench.tables.problems import listed, quoted

# By key, as they were sent. None or an empty text declares nothing.
Given = Mapping[str, object]


def _merged(fields: Iterable[DeclaredField]) -> list[DeclaredField]:
    """A key that several tracks ask for is asked once: required if any requires it, with all the choices."""
    found: dict[str, DeclaredField] = {}
    for field in fields:
        first = found.setdefault(field.key, field)
        if first.type == field.type:
            choices = tuple(dict.fromkeys(first.choices + field.choices))
            found[field.key] = replace(first, required=first.required or field.required, choices=choices)
    return list(found.values())


def fields_by_protocol(**among: object) -> dict[int, list[DeclaredField]]:
    """By the id of each protocol that is asked anything. `among` filters the suites' columns."""
    hidden = SuiteColumn.objects.filter(protocol=None).values("suite")
    columns = SuiteColumn.objects.filter(**among).exclude(suite__declared_fields=[]).exclude(suite__in=hidden)
    asked: dict[int, list[DeclaredField]] = defaultdict(list)
    for protocol, stored in columns.order_by("suite").values_list("protocol", "suite__declared_fields"):
        asked[protocol] += map(DeclaredField.from_json, stored)
    return {protocol: _merged(fields) for protocol, fields in asked.items()}


def fields_of(*protocols: Protocol) -> list[DeclaredField]:
    """What any of these asks for."""
    asked = fields_by_protocol(protocol__in=protocols)
    return _merged(field for protocol in protocols for field in asked.get(protocol.id, ()))


def declarations(submission: Submission) -> list[tuple[DeclaredField, Declared | None]]:
    """What is asked now, with its answers. What no track asks any more is not shown."""
    return [(field, field.read(submission.declared)) for field in fields_of(submission.protocol)]


def _is_empty(given: object) -> bool:
    return given is None or (isinstance(given, str) and not given.strip())


def _wrong(cause: str) -> Refused:
    return Refused(cause, status=HTTPStatus.BAD_REQUEST)


def _clean(field: DeclaredField, given: object) -> Declared:
    try:
        return field.clean(given)
    except ValueError as error:
        raise _wrong(f"{field.title} ({quoted(field.key)}): {error}") from None


def _require_known(given: Given, asked: Iterable[list[DeclaredField]]) -> None:
    """Another track's key is let by, so that one script serves all of a dataset's protocols."""
    keys = list(dict.fromkeys(field.key for fields in asked for field in fields))
    if unknown := [key for key in given if key not in keys]:
        choices = f"Choose from {listed(keys)}." if keys else "Leave it out."
        raise _wrong(f"No track of this dataset asks for {quoted(unknown[0])}. {choices}")


def declare(submissions: Sequence[Submission], given: Given) -> None:
    """Gives each unsaved submission of one upload the values that its own protocol is asked for."""
    asked = fields_by_protocol(protocol__dataset=submissions[0].protocol.dataset_id)
    _require_known(given, asked.values())
    for submission in submissions:
        fields = asked.get(submission.protocol_id, [])
        submission.declared = {
            field.key: _clean(field, given[field.key])
            for field in fields
            if not _is_empty(given.get(field.key))
        }
        lacking = [field for field in fields if field.required and field.key not in submission.declared]
        if lacking and not (submission.check_only or submission.baseline or submission.left_out):
            wanted = "; ".join(f"{each.title} ({quoted(each.key)}, {each.takes})" for each in lacking)
            other_way = " Or send the file to the other protocols only." if len(submissions) > 1 else ""
            raise _wrong(f"To submit to {submission.protocol.slug}, declare: {wanted}.{other_way}")


@transaction.atomic
def mend(submission: Submission, given: Given, *, organiser: User | None = None) -> None:
    """Changes these values of the submission, and of its upload's others, which come from the same model.

    A prize may hang on them, so after the close a team can only fill in what is missing. An organiser can
    change them at any time, which is logged.
    """
    dataset = submission.protocol.dataset
    asked = fields_by_protocol(protocol__dataset=dataset)
    _require_known(given, asked.values())
    rows = submission.siblings() if submission.upload else Submission.objects.filter(id=submission.id)
    protocols = {key: Protocol.objects.lock(key) for key in rows.values_list("protocol", flat=True)}
    for row in rows.select_related("team"):
        protocol, is_own = protocols[row.protocol_id], row.id == submission.id
        changes = _changes(row, asked.get(protocol.id, []), given)
        if changes and not organiser and (reason := _why_fixed(protocol, row, changes)):
            if is_own:
                raise reason
            continue
        if changes:
            declared = row.declared | {field.key: value for field, value in changes.items()}
            kept = {key: value for key, value in declared.items() if value is not None}
            Submission.objects.filter(id=row.id).update(declared=kept)
            Protocol.objects.filter(id=protocol.id).update(revision=F("revision") + 1)
        if changes and organiser:
            words = (
                f"{field.key} from {_said(field.read(row.declared))} to {_said(value)}"
                for field, value in changes.items()
            )
            dataset.log(
                organiser, f"Changed what {row} by {row.team} ({row.id}) declares: {'; '.join(words)}"
            )
    submission.refresh_from_db(fields=["declared"])


Changes = dict[DeclaredField, Declared | None]


def _changes(row: Submission, fields: list[DeclaredField], given: Given) -> Changes:
    changes = {}
    for field in fields:
        before, sent = field.read(row.declared), given.get(field.key)
        # A choice that the track has since dropped may stay.
        if field.key not in given or (isinstance(sent, str) and sent == before):
            continue
        if (after := None if _is_empty(sent) else _clean(field, sent)) != before:
            changes[field] = after
    return changes


def _why_fixed(protocol: Protocol, row: Submission, changes: Changes) -> Refused | None:
    if row.withdrawn:
        return Refused("This submission is withdrawn.")
    for field, value in changes.items():
        if field.read(row.declared) is not None and is_frozen(protocol, row):
            return Refused(f"The challenge has closed, so only its organiser can change {field.title}.")
        if value is None and field.required and not row.baseline:
            return _wrong(f"{field.title} ({quoted(field.key)}) is required.")
    return None


def _said(value: Declared | None) -> str:
    return "nothing" if value is None else f"“{as_text(value)}”"
