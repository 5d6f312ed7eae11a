"""Boards, a dataset's tables and paper bundles, as files."""

import io
import zipfile
from dataclasses import replace
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.text import Truncator

from benchmark.views import find_dataset, find_protocol
from evaluation.results.disclosure import disclose
from facebench.datasets.spec import Reported
from facebench.exports.bundle import bundle
from facebench.exports.formats import FORMATS
from facebench.exports.methods import VERSION
from facebench.exports.names import slugs as file_names
from facebench.exports.narrowing import RANK, RANK_INTERVAL, narrowed
from facebench.exports.sheet import Cell, Published, Sheet, rank_range, value_cells
from facebench.plots.plot import Entry
from facebench.tables.problems import counted
from leaderboard.boards.board import BASELINE, UNRANKED, Query, board_of, parse_query, reported_on
from leaderboard.boards.caching import remember
from leaderboard.boards.menus import title_of
from leaderboard.panels.registry import sheets_of
from leaderboard.views.shortcuts import context_of, download, find_report, stamp

LONGEST_TITLE = 300


def sheet_file(sheet: Sheet | None, name: str, format: str, *, selection: str = "") -> HttpResponse:
    """`selection` says which rows these are. CSV has no title or footnote for that, so it gets a column."""
    if sheet is None or format not in FORMATS:
        raise Http404
    if selection and format == "csv":
        rows = [[*row, selection] for row in sheet.rows]
        sheet = replace(sheet, columns=[*sheet.columns, "Selection"], rows=rows)
    if stamp():
        sheet = replace(sheet, footnote=f"{sheet.footnote} {stamp()}.".strip())
    return download(FORMATS[format].write(sheet), FORMATS[format].media_type, name + FORMATS[format].suffix)


def filters_in_words(query: Query) -> list[str]:
    return [
        *[f"Only the training setting {query.setting}."] * bool(query.setting),
        *[f"Only names that hold “{query.q}”."] * bool(query.q),
    ]


def board(request: HttpRequest, format: str, **slugs: str) -> HttpResponse:
    """All the rows of the page at the same address, under its order, slice and filters."""
    protocol = find_protocol(request.user, **slugs)
    disclosure = disclose(protocol, request.GET.get("split"))
    query = replace(parse_query(request.GET), page=None)
    shown = board_of(disclosure, query)
    reported = reported_on(disclosure, query, shown.sort)
    columns = shown.columns_with(reported)
    settings = ["Setting"] if protocol.training_settings else []
    affiliated = ["Affiliation"] if format != "tex" and any(row.affiliation for row in shown.rows) else []
    ranges = [RANK_INTERVAL] if any(row.interval for row in shown.rows) else []
    rows: list[list[Cell]] = [
        [
            row.rank,
            row.name,
            row.team if row.rank else BASELINE,
            *(row.affiliation for _ in affiliated),
            *(row.setting for _ in settings),
            *value_cells(
                columns, row.metric_values, disclosure.decimals, bold_group="" if row.rank else None
            ),
            *(rank_range(row.interval) for _ in ranges),
        ]
        for row in (*shown.rows, *shown.baselines)
    ]
    rows += [
        [
            None,
            Published(row.name, row.citation, row.note),
            "published" if format == "tex" else "reported in a paper",
            *(None for _ in affiliated + settings),
            *value_cells(columns, row.metric_values, bold_group=None),
            *(None for _ in ranges),
        ]
        for row in reported
    ]
    title = context_of(disclosure).title + (
        f", slice {title_of(disclosure, shown.part)}" if shown.part else ""
    )
    outdated = [row.name for row in (*shown.rows, *shown.baselines) if row.outdated]
    notes = [
        f"Ranked by {disclosure.primary.title}{' on all slices' if query.slice else ''}.",
        shown.sort != disclosure.primary and f"Sorted by {shown.sort.title}.",
        shown.part and f"The values rest on the slice's {counted(shown.part.trials, 'trial')}.",
        *filters_in_words(query),
        shown.baselines and UNRANKED,
        outdated and f"Not rescored since the truth was corrected: {', '.join(outdated)}.",
    ]
    footnote = " ".join(note for note in notes if isinstance(note, str) and note)
    sheet = Sheet(title, [RANK, "Method", "Team", *affiliated, *settings, *columns, *ranges], rows, footnote)
    if format == "tex":
        sheet = narrowed(sheet, {disclosure.primary, shown.sort})
    # The public and the private split, too, give files that look alike.
    is_selection = query.slice or filters_in_words(query) or disclosure.truth.sealed
    selection = (
        " ".join([f"{Truncator(title).chars(LONGEST_TITLE)}.", *filters_in_words(query)])
        if is_selection
        else ""
    )
    return sheet_file(sheet, "-".join(protocol.slugs), format, selection=selection)


def panel(request: HttpRequest, dataset: str, name: str, format: str) -> HttpResponse:
    found = find_dataset(request.user, dataset)
    sheet = sheets_of(found, list(found.protocols.select_related("phase", "truth"))).get(name)
    return sheet_file(
        sheet and replace(sheet, title=f"{found.title}. {sheet.title}."), f"{dataset}-{name}", format
    )


def paper_bundle(request: HttpRequest, id: UUID) -> HttpResponse:
    submission, disclosure, report = find_report(request, id)
    result = report.whole()
    own = submission.is_owned_by(request.user)
    papers = disclosure.protocol.reported.all()
    reported = tuple(Reported(row.name, row.citation, row.metrics, row.note) for row in papers)
    context = replace(context_of(disclosure), reported=reported)
    entry = Entry(
        submission.name, result, submission.file_digest if own or disclosure.shows_everything else None
    )

    def pack() -> bytes:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in bundle(context, [entry]).items():
                archive.writestr(path, content)
        return packed.getvalue()

    content = remember(("bundle", VERSION, context, entry), pack, cache="plots")
    return download(content, "application/zip", f"{file_names([submission.name])[0]}.zip")
