"""Plots over HTTP. Each is drawn when first asked for, and kept."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse

from benchmark.views import find_dataset, find_protocol
from evaluation.models import Split, StoredResult, Submission
from evaluation.results.baselines import baselines_on
from evaluation.results.disclosure import Disclosure, Report, disclose
from facebench.exports.methods import VERSION
from facebench.plots.curves import ROC
from facebench.plots.plot import Entry, Plot
from facebench.plots.registry import (
    FOR_SLICE,
    IMPAIRED,
    overlays_for,
    overlays_of_slice,
    plots_for,
    slices_plotted,
    slicings_behind,
)
from facebench.plots.slices import MOST_SLICES
from facebench.scoring.result import Result, Series, Slice
from leaderboard.boards.board import Query, board_of, parse_query
from leaderboard.boards.caching import remember
from leaderboard.boards.comparing import find_pair
from leaderboard.boards.menus import find_slice, title_of
from leaderboard.panels.registry import charts_of
from leaderboard.views.shortcuts import download, find_report, stamp

MEDIA_TYPES = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
    "csv": "text/csv; charset=utf-8",
}
TOP_CURVES = 5
TOP_BASELINES = 3
BOARD_PLOTS = 2
# matplotlib's SVG styles its own elements, and needs nothing else.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def plotted(report: Report, names: Iterable[str]) -> Result:
    """With the slices that the plots of these ways of slicing need."""
    held = (by for by in names if by in report.slices.sizes)
    return report.holding(part for by in held for part in report.slices.largest(by, slices_plotted(by)))


def _entry(name: str, report: Report, key: str) -> Entry:
    return Entry(name, plotted(report, slicings_behind(key, report.slices.sizes)))


def _around(report: Report, part: Slice) -> tuple[Result, Mapping[str, int]]:
    """With what the plots of one slice need, and the sizes to match. Among very many it stands alone."""
    sizes = report.slices.sizes
    if sizes.get(part.by, 0) > MOST_SLICES and part.by not in report.result.slice_names:
        own = report.slices.named(_address(part))
        return report.holding([own] if own else []), {**sizes, part.by: 1}
    return plotted(report, IMPAIRED if part.by in IMPAIRED else [part.by]), sizes


def _address(part: Slice | None) -> str:
    return f"{part.by}={part.value}" if part else ""


def _baselines(disclosure: Disclosure, count: int) -> list[StoredResult]:
    found = baselines_on(disclosure).filter(gap="")
    return list(found.select_related("submission__team").defer("sampling_error")[:count])


def _marked(name: str) -> str:
    return f"{name} (baseline)"


def _published(disclosure: Disclosure) -> dict[str, Series]:
    """Papers' ROC curves. Two of one name are numbered, as a citation would not fit the legend."""
    rows = [row for row in disclosure.protocol.reported.all() if row.roc]
    counts = Counter(row.name for row in rows)
    return {
        row.name if counts[row.name] == 1 else f"{row.name} [{number}]": row.roc
        for number, row in enumerate(rows, 1)
        if row.roc
    }


def _leading(disclosure: Disclosure, key: str, part: Slice | None) -> tuple[list[Entry], Mapping[str, int]]:
    """The first rows and baselines, with the slices that one plot needs, and each slicing's size."""

    def read() -> tuple[list[Entry], Mapping[str, int]]:
        found = disclosure.board().filter(gap="").select_related("submission__team").defer("sampling_error")
        if part:
            ids = disclosure.board_by(disclosure.slice_metric, part=_address(part)).ids(0, TOP_CURVES)
            rows = sorted(found.filter(id__in=ids), key=lambda row: ids.index(row.id))
        else:
            rows = list(found[:TOP_CURVES])
        baselines = _baselines(disclosure, TOP_BASELINES)
        names = _distinct_names([row.submission for row in rows])
        names += map(_marked, _distinct_names([row.submission for row in baselines]))
        if not (reports := list(map(disclosure.report, [*rows, *baselines]))):
            return [], {}
        entries = [
            Entry(name, _around(report, part)[0]) if part else _entry(name, report, key)
            for name, report in zip(names, reports, strict=True)
        ]
        return entries, _around(reports[0], part)[1] if part else reports[0].slices.sizes

    return remember(("leading", disclosure.key, disclosure.protocol.revision, key, _address(part)), read)


def _distinct_names(submissions: Sequence[Submission]) -> list[str]:
    """Each method's name, with its team or else its training setting where that tells two apart."""

    def name(own: Submission) -> str:
        alike = [each for each in submissions if each.name == own.name]
        teams = [each.team_id for each in alike]
        marks = [str(own.team)] * (len(set(teams)) > 1) + [own.setting] * (teams.count(own.team_id) > 1)
        return f"{own.name} ({', '.join(marks)})" if marks else own.name

    return list(map(name, submissions))


def board_plots(disclosure: Disclosure, part: Slice | None = None) -> list[dict[str, str]]:
    """The key, title and caption of the leader's first plots, or of those that show the chosen slice."""

    def read() -> list[dict[str, str]]:
        leader = disclosure.leader(series=True) or next(
            map(disclosure.report, _baselines(disclosure, 1)), None
        )
        if not leader:
            plots = []
        elif part:
            result, sizes = _around(leader, part)
            plots = overlays_of_slice(result, part.by, part.value, disclosure.primary.key, sizes)
        else:
            sizes = leader.slices.sizes
            names = [by for place, by in enumerate(sizes) if place < BOARD_PLOTS or by in FOR_SLICE]
            plots = overlays_for(plotted(leader, names), disclosure.primary.key, sizes)
        if not part and ROC not in plots and _published(disclosure):
            plots = [ROC, *plots]
        return [
            {"key": plot.key, "title": plot.title, "caption": plot.caption} for plot in plots[:BOARD_PLOTS]
        ]

    return remember(("board plots", disclosure.key, disclosure.protocol.revision, _address(part)), read)


def records(disclosure: Disclosure, part: Slice | None) -> list[tuple[datetime, str, float]]:
    """The submissions that were the best so far when they came. A private board has only its rows."""
    listed = disclosure.protocol.submissions.listed(disclosure.truth)
    found = disclosure.board() if disclosure.split == Split.PRIVATE else disclosure.stored()
    ranked = found.filter(submission__in=listed, sort_key__isnull=False).order_by("submitted_at")
    metric = disclosure.slice_metric if part else disclosure.primary
    keys: Iterable[tuple[int, float | None]] = ranked.values_list("id", "sort_key")
    if part:
        held = disclosure.board_by(metric, part=_address(part)).values
        assert held is not None
        values = dict(held.annotate(shown=F("sorted_by")).exclude(shown=None).values_list("result", "shown"))
        keys = [
            (row, -values[row] if metric.higher_is_better else values[row])
            for row, _ in keys
            if row in values
        ]
    best, setters = math.inf, {}
    for row, key in keys:
        if key is not None and key < best:
            best = key
            setters[row] = 0.0 - key if metric.higher_is_better else key
    rows = disclosure.stored().filter(id__in=setters).values_list("id", "submitted_at", "submission__name")
    return [(time, name, setters[row]) for row, time, name in rows]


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
    submission, disclosure, report = find_report(request, id)
    entry = _entry(submission.name, report, key)
    offered = plots_for(entry.result, disclosure.primary.key, report.slices.sizes)
    return _plot(request, offered, key, format, [entry])


def of_pair(request: HttpRequest, key: str, format: str) -> HttpResponse:
    pair = find_pair(request.user, request.GET)
    entries = [_entry(name, report, key) for name, report in zip(pair.names, pair.reports, strict=True)]
    offered = overlays_for(entries[0].result, pair.disclosure.primary.key, pair.reports[0].slices.sizes)
    return _plot(request, offered, key, format, entries)


def of_dataset(request: HttpRequest, dataset: str, key: str, format: str) -> HttpResponse:
    for chart in charts_of(find_dataset(request.user, dataset)):
        if chart.key == key:
            return _answer(request, key, format, chart.table(), chart.render)
    raise Http404


def of_board(request: HttpRequest, key: str, format: str, **slugs: str) -> HttpResponse:
    disclosure = disclose(find_protocol(request.user, **slugs), request.GET.get("split"))
    part = find_slice(disclosure, parse_query(request.GET).slice)
    if key != "progress":
        if key not in (plot["key"] for plot in board_plots(disclosure, part)):
            raise Http404
        entries, sizes = _leading(disclosure, key, part)
        offered = overlays_for(entries[0].result, disclosure.primary.key, sizes) if entries else []
        # A ROC is on the board's page also where only papers have one.
        return _plot(request, [*offered, ROC], key, format, entries, reported=_published(disclosure))
    points = remember(
        ("records", disclosure.key, disclosure.protocol.revision, _address(part)),
        lambda: records(disclosure, part),
    )
    if not points:
        raise Http404
    metric = disclosure.slice_metric.on_slice if part else disclosure.primary
    among = title_of(disclosure, part)
    lines = [
        (_marked(row.name), shown.value)
        for row in board_of(disclosure, Query(slice=_address(part))).baselines[:TOP_BASELINES]
        if (shown := row.metric_values.get(metric.key)) and shown.value is not None
    ]

    def draw(**options: Any) -> bytes:
        from facebench.plots.render import render_progress

        return render_progress(points, metric, among=among, baselines=lines, **options)

    return _answer(request, key, format, (metric, among, points, lines), draw)
