"""The pages that anyone can browse."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from benchmark.forms import cleaned
from benchmark.models import Dataset, Protocol
from benchmark.views import find_dataset, find_protocol
from evaluation.models import Setting
from evaluation.results.disclosure import disclose
from evaluation.views.upload import instructions
from facebench.exports.formats import FORMATS
from leaderboard.boards.board import COMPARED_ROWS, PAGE_SIZE, board_of, leader_of, parse_query, reported_on
from leaderboard.boards.caching import kept_page, remember
from leaderboard.boards.menus import menus_of, title_of
from leaderboard.boards.search import containing
from leaderboard.forms import SearchForm
from leaderboard.panels.registry import MAIN_COLUMNS, charts_of, sheets_of
from leaderboard.views.plots import board_plots

HOME_DATASETS = 24
HOME_PROTOCOLS = 4


def _leaders(protocols: list[Protocol]) -> list[dict[str, Any]]:
    disclosures = map(disclose, protocols)
    return [
        {"protocol": shown.protocol, "disclosure": shown, "leader": leader_of(shown)} for shown in disclosures
    ]


def _seal(protocols: list[Protocol]) -> str:
    """A challenge is sealed until its last phase is revealed."""
    reveals = [protocol.revealed_at for protocol in protocols if protocol.sealed]
    return ("revealed" if all(reveals) else "sealed") if reveals else ""


def home(request: HttpRequest) -> HttpResponse:
    query = cleaned(SearchForm(request.GET))
    protocols = Prefetch("protocols", Protocol.objects.select_related("phase", "truth"), to_attr="listed")
    datasets = Dataset.objects.visible_to(request.user).prefetch_related(protocols)
    if words := query["q"]:
        datasets = datasets.filter(containing(words, "title", "slug"))
    page: Page[Any] = Paginator(datasets, HOME_DATASETS).get_page(query["page"])
    cards = [
        (
            dataset,
            _seal(dataset.listed),
            _leaders(dataset.listed[:HOME_PROTOCOLS]),
            len(dataset.listed[HOME_PROTOCOLS:]),
        )
        for dataset in page.object_list
    ]
    return render(request, "leaderboard/home.html", {"cards": cards, "page": page, "words": words})


def dataset(request: HttpRequest, dataset: str) -> HttpResponse:
    found = find_dataset(request.user, dataset)
    protocols = list(found.protocols.select_related("phase", "truth"))
    context = {
        "dataset": found,
        "leaders": _leaders(protocols),
        "sheets": [
            (name, sheet, MAIN_COLUMNS.get(name, "")) for name, sheet in sheets_of(found, protocols).items()
        ],
        "plots": charts_of(found),
        "formats": FORMATS,
        "takes_embeddings": any(protocol.truth.takes_embeddings for protocol in protocols),
        "organises": found.is_organised_by(request.user),
    }
    return render(request, "leaderboard/dataset.html", context)


@kept_page
def board(request: HttpRequest, **slugs: str) -> HttpResponse:
    protocol = find_protocol(request.user, **slugs)
    disclosure = disclose(protocol, request.GET.get("split"))
    query = parse_query(request.GET)
    shown = board_of(disclosure, query)
    reported = reported_on(disclosure, query, shown.sort)
    # The sorted value stands beside the name, where a phone shows it too.
    columns = sorted(shown.columns_with(reported), key=lambda metric: metric != shown.sort)
    table = {"disclosure": disclosure, "board": shown, "columns": columns}
    key = "rows", disclosure.key, protocol.revision, query
    context = table | {
        "protocol": protocol,
        "query": query,
        "rows": remember(
            key, lambda: render_to_string("leaderboard/rows.html", table | {"listed": shown.rows})
        ),
        "reported": reported,
        "page": Paginator(range(shown.count), PAGE_SIZE).get_page(query.page),
        "menus": menus_of(disclosure, shown.part.by if shown.part else ""),
        "settings": Setting.choices,
        "plots": board_plots(disclosure, shown.part),
        "slice_title": title_of(disclosure, shown.part),
        "formats": FORMATS,
        "compared_rows": COMPARED_ROWS,
    }
    return render(request, "leaderboard/board.html", context | instructions(request, protocol))
