"""A dataset's records as tables, and all of it as one zip."""

import json
import shutil
import zipfile
from collections.abc import Iterator
from typing import IO

from django.core.files.storage import default_storage
from django.utils.text import get_valid_filename

from benchmark.accounts.models import Standing, User
from benchmark.models import Dataset
from evaluation.results.disclosure import Disclosure, disclose
from evaluation.submissions.answers import shown_splits
from facebench.tables.spreadsheet import csv_text

Rows = Iterator[list[object]]


def _disclosures(dataset: Dataset, organiser: User) -> list[Disclosure]:
    protocols = dataset.protocols.select_related("truth")
    return [
        disclose(protocol, split, organiser=organiser)
        for protocol in protocols
        for split in shown_splits(protocol)
    ]


def people(dataset: Dataset, organiser: User) -> Rows:
    """One row per person, with their team's standing on each board."""
    disclosures = _disclosures(dataset, organiser)
    titles = [
        f"{shown.protocol.slug} {shown.split} {what}"
        for shown in disclosures
        for what in ("rank", shown.primary.key)
    ]
    yield ["username", "email", "team", "approved", "banned", *titles, "standing", "affiliation"]
    standings = []
    for shown in disclosures:
        board = list(shown.board().select_related("submission").defer("details", "series", "sampling_error"))
        ranks = shown.ranks([row.sort_key for row in board])
        # Worst first, so that a team with several methods keeps its best.
        standings.append(
            {
                row.submission.team_id: [
                    ranks[row.sort_key],
                    shown.metric_values(row)[shown.primary.key].value,
                ]
                for row in reversed(board)
            }
        )
    entrants = dataset.entrants.exclude(barred=Standing.REMOVED).select_related("user", "team")
    for entrant in entrants.order_by("user__username"):
        metric_values = [
            cell for standing in standings for cell in standing.get(entrant.team_id, [None, None])
        ]
        team = entrant.team
        yield [
            entrant.user.username,
            entrant.user.email,
            team.name,
            entrant.approved,
            team.ban_reason,
            *metric_values,
            entrant.standing,
            entrant.affiliation,
        ]


def submissions(dataset: Dataset) -> Rows:
    fields = (
        *("id", "protocol__slug", "team__name", "user__username", "name", "created_at", "status", "setting"),
        *(
            "polarity",
            "private",
            "final",
            "withdrawn",
            "hidden_reason",
            "paper_url",
            "code_url",
            "file_digest",
            "metric",
            "upload",
            "baseline",
        ),
    )
    yield [*(name.split("__")[0] for name in fields), "declared"]
    for protocol in dataset.protocols.all():
        found = protocol.submissions.filter(check_only=False).order_by("created_at")
        for *cells, declared in found.values_list(*fields, "declared"):
            yield [*cells, json.dumps(declared, ensure_ascii=False) if declared else None]


def metric_values(dataset: Dataset, organiser: User) -> Rows:
    yield ["submission", "protocol", "split", "metric", "value"]
    for shown in _disclosures(dataset, organiser):
        for row in shown.stored().defer("details", "series", "sampling_error").iterator():
            for key, metric_value in shown.metric_values(row).items():
                yield [row.submission_id, shown.protocol.slug, shown.split, key, metric_value.value]


def write_archive(dataset: Dataset, organiser: User, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def copy(stored: str, name: str) -> None:
            with default_storage.open(stored) as source, archive.open(name, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)

        log = dataset.audit_log.values_list("created_at", "actor", "action")
        archive.writestr("people.csv", csv_text(people(dataset, organiser)))
        archive.writestr("submissions.csv", csv_text(submissions(dataset)))
        archive.writestr("values.csv", csv_text(metric_values(dataset, organiser)))
        announcements = dataset.announcements.values_list("created_at", "text")
        archive.writestr("announcements.csv", csv_text([("time", "text"), *announcements]))
        archive.writestr("audit-log.csv", csv_text([("time", "actor", "action"), *log]))
        for protocol in dataset.protocols.select_related("truth"):
            copy(protocol.truth.truth_file, f"{protocol.slug}/truth.parquet")
            lists = {"trials.csv": protocol.truth.trials_file, "images.csv": protocol.truth.images_file}
            for name in filter(lists.get, lists):
                copy(lists[name], f"{protocol.slug}/{name}")
            for upload in protocol.submissions.uploads().filter(check_only=False).exclude(file="").iterator():
                copy(
                    upload.file,
                    f"{protocol.slug}/uploads/" + get_valid_filename(f"{upload.id}-{upload.file_name[-80:]}"),
                )
        for shown in _disclosures(dataset, organiser):
            for row in shown.stored().defer("sampling_error").iterator():
                name = f"{shown.protocol.slug}/results/{row.submission_id}-{shown.split}.json"
                archive.writestr(name, json.dumps(shown.result(row).to_json()))
