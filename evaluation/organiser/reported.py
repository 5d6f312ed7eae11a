"""Adds, changes and removes the results that papers report, for the pages and the API alike."""

import math
from collections.abc import Mapping
from http import HTTPStatus

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from benchmark.accounts.models import User
from benchmark.errors.refusals import Refused
from benchmark.models import Protocol, ReportedResult
from evaluation.organiser.sent_files import on_disk
from facebench.datasets.curves import read_roc
from facebench.scoring.metric import Metric
from facebench.scoring.result import Series
from facebench.tables.problems import quoted

TEXTS = ("name", "citation", "url", "note")


def span_of(metric: Metric) -> str:
    """The values that it can take, in words."""
    if metric.low is None or metric.high is None:
        return "a number" if metric.low is None else f"a number of {metric.low:g} or more"
    return f"{'a fraction' if metric.rate else 'a number'} from {metric.low:g} to {metric.high:g}"


def why_impossible(metric: Metric, value: float) -> str | None:
    low = -math.inf if metric.low is None else metric.low
    high = math.inf if metric.high is None else metric.high
    if math.isfinite(value) and low <= value <= high:
        return None
    remedy = f" For {value:g}%, write {value / 100:g}." if high == 1 < value <= 100 else ""
    return f"{metric.title} is {span_of(metric)}.{remedy}"


def roc_in(file: "UploadedFile[bytes]") -> Series:
    """Raises Rejected."""
    with on_disk([file]) as (path,):
        return dict(read_roc(path))


def has_roc(protocol: Protocol) -> bool:
    task = protocol.truth.task
    return task.matches_pairs or task.pairs_all_rows


def _wrong(cause: str) -> Refused:
    return Refused(cause, status=HTTPStatus.BAD_REQUEST)


def _check(protocol: Protocol, metrics: Mapping[str, float]) -> None:
    known = {metric.key: metric for metric in protocol.truth.task.metrics}
    for key, value in metrics.items():
        if key not in known:
            raise _wrong(f"{quoted(key)} is no metric of this protocol. Choose from {', '.join(known)}.")
        if cause := why_impossible(known[key], value):
            raise _wrong(cause)


@transaction.atomic
def save_reported(
    row: ReportedResult, actor: User, *, metrics: Mapping[str, float | None], **changes: object
) -> ReportedResult:
    """Only what is named changes, among `TEXTS`, `roc` and the metrics. None takes a value out."""
    row.protocol.dataset.lock_protocols()
    protocol, is_new = row.protocol, not row.pk
    row = ReportedResult(protocol=protocol) if is_new else _stored(row)
    metrics = {key: value for key, value in metrics.items() if row.metrics.get(key) != value}
    changes = {name: value for name, value in changes.items() if getattr(row, name) != value}
    _check(protocol, {key: value for key, value in metrics.items() if value is not None})
    if changes.get("roc") and not has_roc(protocol):
        raise _wrong("This protocol has no ROC.")
    for name, value in changes.items():
        setattr(row, name, value)
    row.metrics = {key: value for key, value in {**row.metrics, **metrics}.items() if value is not None}
    if not (row.metrics or row.roc):
        raise _wrong("Give at least one value" + (", or a ROC file." if has_roc(protocol) else "."))
    if changes or metrics:
        row.save()
        if "roc" in changes:
            changes["roc"] = row.roc and f"{len(row.roc['far'])} points"
        said = {**changes, **metrics}.items()
        words = "; ".join(f"{name} = {'nothing' if new is None else str(new)[:80]}" for name, new in said)
        action = "Added a reported result to" if is_new else f"Changed the reported result {row} of"
        protocol.dataset.touch_boards()
        protocol.dataset.log(actor, f"{action} {protocol.slug}: {words}")
    return row


def _stored(row: ReportedResult) -> ReportedResult:
    if stored := ReportedResult.objects.filter(id=row.id).first():
        return stored
    raise Refused("That result has just been removed.", status=HTTPStatus.CONFLICT)


@transaction.atomic
def remove_reported(row: ReportedResult, actor: User) -> None:
    dataset = row.protocol.dataset
    dataset.lock_protocols()
    _stored(row).delete()
    dataset.touch_boards()
    dataset.log(actor, f"Removed the reported result {row}")
