"""Plots over HTTP. Each is drawn when first asked for, and kept."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse

from benchmark.views import find_dataset, find_protocol
from evaluation.models import Split
from evaluation.results.disclosure import Disclosure, disclose
from facebench.exports.methods import VERSION
from facebench.plots.plot import Entry, Plot
from facebench.plots.registry import overlays_for, plots_for
from leaderboard.boards.caching import remember
from leaderboard.boards.comparing import find_pair
from leaderboard.panels.registry import charts_of
from leaderboard.views.shortcuts import download, find_result, stamp

MEDIA_TYPES = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
    "csv": "text/csv; charset=utf-8",
}
TOP_CURVES = 5
# matplotlib's SVG styles its own elements, and needs nothing else.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def leading_entries(disclosure: Disclosure) -> list[Entry]:
    def read() -> list[Entry]:
        found = disclosure.board().filter(gap="")
        rows = list(found.select_related("submission__team").defer("sampling_error")[:TOP_CURVES])
        names = [row.submission.name for row in rows]
        return [
            Entry(
                name if names.count(name) == 1 else f"{name} ({row.submission.team})", disclosure.result(row)
            )
            for name, row in zip(names, rows, strict=True)
        ]

    return remember(("leading", disclosure.key, disclosure.protocol.revision), read)


def board_plots(disclosure: Disclosure) -> list[Plot]:
    entries = leading_entries(disclosure)
    return overlays_for(entries[0].result, disclosure.primary.key)[:2] if entries else []


def records(disclosure: Disclosure) -> list[tuple[datetime, str, float]]:
    """The submissions that were the best so far when they came. A private board has only its rows."""
    listed = disclosure.protocol.submissions.listed(disclosure.truth)
    found = disclosure.board() if disclosure.split == Split.PRIVATE else disclosure.stored()
    keys = found.filter(submission__in=listed, sort_key__isnull=False).order_by("submitted_at")
    best, setters = math.inf, []
    for row, key in keys.values_list("id", "sort_key"):
        if key is not None and key < best:
            best = key
            setters.append(row)
    rows = (
        disclosure.stored()
        .filter(id__in=setters)
        .select_related("submission")
        .defer("details", "series", "sampling_error")
    )
    primary = disclosure.primary.key
    return [
        (row.submitted_at, row.submission.name, disclosure.metric_values(row)[primary].value or 0.0)
        for row in rows
    ]


def _answer(
    request: HttpRequest, key: str, format: str, content: object, draw: Callable[..., bytes]
) -> HttpResponse:
    if format not in MEDIA_TYPES:
        raise Http404
    options = {"format": format, "dark": request.GET.get("theme") == "dark", "stamp": stamp()}
    drawn = remember(("plot", VERSION, key, options, content), lambda: draw(**options), cache="plots")
    response = download(drawn, MEDIA_TYPES[format], f"{key}.{format}", attach=format == "csv")
    if format == "svg":
        response["Content-Security-Policy"] = POLICY
    return response


def _plot(
    request: HttpRequest, offered: list[Plot], key: str, format: str, entries: Sequence[Entry], **more: Any
) -> HttpResponse:
    plot = next((plot for plot in offered if plot.key == key), None)
    if plot is None:
        raise Http404

    def draw(**options: Any) -> bytes:
        from facebench.plots.render import render

        return render(plot, entries, **options, **more)

    # Named by all that it shows, so a kept plot can never show more than disclosure allows now.
    content = plot.title, plot.caption, [(entry.name, plot.data(entry.result)) for entry in entries], more
    return _answer(request, key, format, content, draw)


def of_submission(request: HttpRequest, id: UUID, key: str, format: str) -> HttpResponse:
    submission, disclosure, result = find_result(request, id)
    return _plot(
        request, plots_for(result, disclosure.primary.key), key, format, [Entry(submission.name, result)]
    )


def of_pair(request: HttpRequest, key: str, format: str) -> HttpResponse:
    pair = find_pair(request.user, request.GET)
    return _plot(
        request, overlays_for(pair.entries[0].result, pair.disclosure.primary.key), key, format, pair.entries
    )


def of_dataset(request: HttpRequest, dataset: str, key: str, format: str) -> HttpResponse:
    for chart in charts_of(find_dataset(request.user, dataset)):
        if chart.key == key:
            return _answer(request, key, format, chart.table(), chart.render)
    raise Http404


def of_board(request: HttpRequest, key: str, format: str, **slugs: str) -> HttpResponse:
    disclosure = disclose(find_protocol(request.user, **slugs), request.GET.get("split"))
    if key != "progress":
        reported = {row.name: row.roc for row in disclosure.protocol.reported.all() if row.roc}
        return _plot(
            request, board_plots(disclosure), key, format, leading_entries(disclosure), reported=reported
        )
    points = remember(("records", disclosure.key, disclosure.protocol.revision), lambda: records(disclosure))
    if not points:
        raise Http404

    def draw(**options: Any) -> bytes:
        from facebench.plots.render import render_progress

        return render_progress(points, disclosure.primary, **options)

    return _answer(request, key, format, (disclosure.primary, points), draw)
