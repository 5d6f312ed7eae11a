"""Writes a dataset as the challenge file that would make it."""

from typing import Any

import tomli_w
from django.db.models import QuerySet

from benchmark.declared_fields import as_tables
from benchmark.models import Dataset, Phase, Protocol, Suite
from evaluation.challenges.file import DatasetTable, PhaseTable, Table
from evaluation.organiser.people.organisers import organiser_names

HEAD = "# Each `path` is from this file's folder. A protocol without one keeps the truth that it has.\n"


def suites_of(dataset: Dataset) -> QuerySet[Suite]:
    return (
        Suite.objects.within(Dataset.objects.filter(id=dataset.id))
        .filter(columns__place__isnull=False)
        .distinct()
    )


def challenge_file(dataset: Dataset) -> str:
    table = {
        **DatasetTable(dataset).data,
        "organisers": organiser_names(dataset),
        "protocols": {each.slug: _protocol_table(each) for each in dataset.protocols.all()},
        "phases": {each.slug: _phase_table(each) for each in dataset.phases.all()},
        "suites": {each.slug: suite_table(each) for each in suites_of(dataset)},
    }
    return HEAD + tomli_w.dumps(_said(table))


def _said(table: Table) -> Table:
    return {key: value for key, value in table.items() if value not in (None, "", [], {})}


def _protocol_table(protocol: Protocol) -> Table:
    record, names = protocol.imported, protocol.file_names
    options = {name: value for name, value in record.options.items() if value or name == "sealed"}
    return _said(
        {
            "kind": record.kind,
            "path": names[0] if len(names) == 1 else names,
            "protocol": protocol.part if protocol.part != protocol.slug else None,
            "title": protocol.title,
            "description": protocol.description,
            **options,
            "primary": protocol.latest_truth.primary,
        }
    )


def _phase_table(phase: Phase) -> Table:
    fields = {name: field for name, field in PhaseTable().fields.items() if name != "protocols"}
    table = {name: getattr(phase, str(field.source)) for name, field in fields.items()}
    return {"protocols": list(phase.protocols.values_list("slug", flat=True))} | _said(table)


def suite_table(suite: Suite) -> Table:
    columns: dict[str, Any] = {
        slug: _said({"heading": heading, "metric": metric, "weight": None if weight == 1 else weight})
        for slug, heading, metric, weight in suite.columns.values_list(
            "protocol__slug", "heading", "metric", "weight"
        )
    }
    return _said(
        {
            "title": suite.title,
            "description": suite.description,
            "protocols": list(columns),
            "rank_by": str(suite.rank_by),
            "columns": _said(columns),
            "fields": as_tables(suite.fields),
        }
    )
