"""Two submissions side by side: from a board's ticks, as a page and as files."""

from dataclasses import replace
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from benchmark.errors.refusals import Refused
from benchmark.requests.waiting import until_ready
from benchmark.views import find_protocol
from facebench.exports import card
from facebench.exports.formats import FORMATS
from facebench.exports.sheet import Sheet
from facebench.plots.registry import overlays_for
from facebench.scoring.result import Comparison
from leaderboard.boards.comparing import Pair, find_pair
from leaderboard.boards.window import window_on
from leaderboard.views.downloads import sheet_file
from leaderboard.views.plots import plotted
from leaderboard.views.shortcuts import context_of, split_query


def ticked(request: HttpRequest, **slugs: str) -> HttpResponse:
    """The form has the board's own parameters too, so that a slip leads back to the same rows."""
    protocol = find_protocol(request.user, **slugs)
    board = request.GET.copy()
    rows = board.pop("row", [])
    kept = {"split": board.get("split"), "by": board.get("slice", "").partition("=")[0]}
    query = urlencode(
        dict(zip("ab", rows, strict=False)) | {name: value for name, value in kept.items() if value}
    )
    try:
        if len(rows) != 2:
            raise Refused(f"Tick two rows to compare them. You ticked {len(rows)}.")
        find_pair(request.user, QueryDict(query))
    except (Refused, Http404) as error:
        messages.error(request, str(error) if isinstance(error, Refused) else "A ticked row is gone.")
        return redirect(f"{protocol.get_absolute_url()}?{board.urlencode()}".removesuffix("?"))
    return redirect(f"{reverse('compare')}?{query}")


def _progress(request: HttpRequest, pair: Pair) -> HttpResponse | None:
    progress = {"title": "Comparison", "doing": "Comparing {} with {}, trial by trial.".format(*pair.names)}
    return until_ready(request, lambda: pair.is_compared(request.user), lambda: progress)


def _by_metric(pair: Pair, comparison: Comparison) -> Sheet:
    a, b = pair.reports
    return card.differences(comparison, a.result, b.result, pair.disclosure.metrics)


def _by_slice(pair: Pair, comparison: Comparison) -> list[Sheet]:
    primary = pair.disclosure.primary
    headline = [metric for metric in pair.disclosure.metrics if metric.headline or metric == primary]
    return card.slice_differences(comparison, pair.reports[0].result, headline)


def compare(request: HttpRequest) -> HttpResponse:
    pair = find_pair(request.user, request.GET)
    if page := _progress(request, pair):
        return page
    first = pair.reports[0]
    window = window_on(first.slices, request.GET)
    comparison = pair.comparison({(part.by, part.value) for part in window.slices})
    context = {
        "pair": pair,
        "protocol": pair.a.protocol,
        "verdict": pair.verdict(comparison),
        "metrics": _by_metric(pair, comparison),
        "slices": _by_slice(pair, comparison),
        "window": window,
        "split": split_query(request, pair.disclosure),
        "plots": overlays_for(plotted(first, window.shown), pair.disclosure.primary.key, first.slices.sizes),
        "formats": FORMATS,
    }
    return render(request, "leaderboard/compare.html", context)


def export(request: HttpRequest, table: str, format: str) -> HttpResponse:
    """`table` is `metrics`, or `slices` for every slice, whichever of them the page shows."""
    pair = find_pair(request.user, request.GET)
    if page := _progress(request, pair):
        return page
    comparison = pair.comparison(None if table == "slices" else ())
    sheets = _by_slice(pair, comparison) if table == "slices" else [_by_metric(pair, comparison)]
    if not sheets:
        raise Http404
    a, b = (f"{each.name} ({each.team})" for each in (pair.a, pair.b))
    sheet = replace(
        sheets[0],
        title=f"{context_of(pair.disclosure).title}: A is {a}, B is {b}",
        rows=[row for each in sheets for row in each.rows],
        footnote=f"{sheets[0].footnote} Overall: {pair.verdict(comparison)}",
    )
    name = "-".join([*pair.a.protocol.slugs, "comparison", table])
    return sheet_file(sheet, name, format, selection=sheet.title)
