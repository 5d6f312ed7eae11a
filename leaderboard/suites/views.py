"""A suite's board, as a page and as files."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from benchmark.models import Suite
from evaluation.models import Setting
from evaluation.templatetags.declared import declared_cells
from evaluation.templatetags.metric_values import metric_value
from facebench.exports.formats import FORMATS
from facebench.exports.suites import overall_decimals, published_rows
from facebench.scoring.display import NO_VALUE
from facebench.scoring.suites import Standing
from leaderboard.boards.board import COMPARED_ROWS, PAGE_SIZE
from leaderboard.boards.caching import kept_page, remember
from leaderboard.suites.board import (
    OVERALL,
    Cell,
    Row,
    SuiteBoard,
    board_of,
    leaders_of,
    query_for,
    reported_on,
    sheet_of,
    sorted_column,
)
from leaderboard.suites.disclosure import Part, SuiteDisclosure, disclose_all, find_suite
from leaderboard.views.downloads import sheet_file

CARDS_ON_PAGE = 12
ROWS_ON_CARD = 3
NAMED_LACKS = 3
T = TypeVar("T")


def _cell(part: Part, cell: Cell | None, query: str) -> SafeString:
    """Not in the template, which is slow over the hundreds of cells of a page."""
    if not cell:
        return format_html('<td class="num quiet">{}</td>', NO_VALUE)
    value = metric_value(part.metric, cell.metric_value, part.disclosure.decimals)
    badge = format_html(' <span class="badge">{}</span>', "not rescored") if cell.outdated else ""
    address = reverse("submission", args=[cell.submission]) + query
    return format_html('<td class="num"><a href="{}">{}</a>{}</td>', address, value, badge)


def _overall_cell(shown: SuiteDisclosure, standing: Standing) -> SafeString:
    if not standing.lacks:
        decimals = overall_decimals(shown.ranking, shown.decimals)
        value = metric_value(shown.ranking.metric, standing.overall, decimals)
        return format_html('<td class="num strong">{}</td>', value)
    named, others = standing.lacks[:NAMED_LACKS], len(standing.lacks[NAMED_LACKS:])
    lacks = ", ".join(named) + (f" and {others} more" if others else "")
    return format_html('<td class="num"><small class="metric">Lacks {}</small></td>', lacks)


def _in_order(overall: T, columns: Iterable[T], sorted_by: int | None) -> list[T]:
    """The sorted value stands beside the name, where a phone shows it too."""
    others = list(columns)
    first = [] if sorted_by is None else [others.pop(sorted_by)]
    return [*first, overall, *others]


def table_context(shown: SuiteDisclosure, board: SuiteBoard, sorted_by: int | None = None) -> dict[str, Any]:
    """What the templates of the headings and the rows take."""
    queries = [f"?split={shown.split}" if part.protocol.revealed_at else "" for part in shown.parts]

    def drawn(rows: list[Row]) -> Iterator[tuple[Row, str]]:
        for row in rows:
            cells = map(_cell, shown.parts, row.cells, queries)
            ordered = _in_order(_overall_cell(shown, row.standing), cells, sorted_by)
            declared = [declared_cells(shown.fields, row.declared)] if shown.fields else []
            yield row, format_html_join("", "{}", zip([*ordered, *declared]))

    headings = ((str(part.protocol), part.column.name, part.metric) for part in shown.parts)
    return {
        "shown": shown,
        "headings": _in_order((OVERALL, "", shown.ranking.metric), headings, sorted_by),
        "board": board,
        "rows": partial(drawn, board.rows),
        "baselines": partial(drawn, board.baselines),
        "names_settings": any(
            row.setting not in ("", Setting.UNRESTRICTED_LABELLED) for row in (*board.rows, *board.baselines)
        ),
        "overall": shown.ranking.metric,
        "overall_decimals": overall_decimals(shown.ranking, shown.decimals),
    }


def cards_of(suites: QuerySet[Suite]) -> list[dict[str, Any]]:
    return [table_context(shown, leaders_of(shown, ROWS_ON_CARD)) for shown in disclose_all(suites)]


def index(request: HttpRequest) -> HttpResponse:
    suites = Suite.objects.visible_to(request.user)
    page = Paginator(range(suites.count()), CARDS_ON_PAGE).get_page(request.GET.get("page"))
    cards = cards_of(suites[max(page.start_index() - 1, 0) : page.end_index()])
    return render(request, "leaderboard/suites/all.html", {"title": "Suites", "page": page, "cards": cards})


@kept_page
def board(request: HttpRequest, suite: str) -> HttpResponse:
    shown = find_suite(request.user, suite, request.GET.get("split"))
    query = query_for(shown, request.GET)
    found, sorted_by = board_of(shown, query), sorted_column(shown, query)
    table = table_context(shown, found, sorted_by)
    reported = published_rows(shown.ranking, reported_on(shown, query), sorted_by)
    key = "suite's rows", shown.key, query
    context = table | {
        "body": remember(key, lambda: render_to_string("leaderboard/suites/rows.html", table)),
        "query": query,
        "width": 3 + len(shown.parts) + len(shown.fields),
        "sort": query.sort or OVERALL,
        "reported": [(paper, _in_order(None, cells, sorted_by)) for paper, cells in reported],
        "page": Paginator(range(found.count), PAGE_SIZE).get_page(query.page),
        "settings": Setting.choices if any(part.protocol.training_settings for part in shown.parts) else [],
        "formats": FORMATS,
        "compared_rows": COMPARED_ROWS,
        "has_rank_intervals": any(row.interval for row in found.rows),
    }
    return render(request, "leaderboard/suites/board.html", context)


def export(request: HttpRequest, suite: str, format: str) -> HttpResponse:
    """All the rows of the page at the same address, under its order and filters."""
    shown = find_suite(request.user, suite, request.GET.get("split"))
    query = replace(query_for(shown, request.GET), page=None)
    sheet = sheet_of(shown, query, compact=format == "tex")
    filters = query.in_words
    selection = " ".join([f"{sheet.title}.", *filters]) if filters or shown.sealed else ""
    return sheet_file(sheet, suite, format, selection=selection)
