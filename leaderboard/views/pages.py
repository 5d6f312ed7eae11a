"""The pages that anyone can browse."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils import timezone

from benchmark.models import Dataset, Protocol
from benchmark.views import find_dataset, find_protocol
from evaluation.models import Setting
from evaluation.results.disclosure import disclose
from evaluation.results.standings import why_unranked
from evaluation.submissions.uploads import left_unchecked
from evaluation.views.upload import instructions
from facebench.exports import card
from facebench.exports.formats import FORMATS
from facebench.plots.registry import overlays_for, plots_for
from facebench.tables.problems import Problem, Question
from leaderboard.boards.board import COMPARED_ROWS, PAGE_SIZE, board_of, leader_of, parse_query, reported_on
from leaderboard.boards.caching import remember, same_for_visitors
from leaderboard.boards.comparing import find_pair, rivals_of
from leaderboard.panels.registry import charts_of, sheets_of
from leaderboard.views.plots import board_plots
from leaderboard.views.shortcuts import find_submission

HOME_PROTOCOLS = 4


def _leaders(protocols: list[Protocol]) -> list[dict[str, Any]]:
    disclosures = map(disclose, protocols)
    return [
        {"protocol": shown.protocol, "disclosure": shown, "board": leader_of(shown)} for shown in disclosures
    ]


def home(request: HttpRequest) -> HttpResponse:
    protocols = Prefetch("protocols", Protocol.objects.select_related("phase", "truth"), to_attr="listed")
    datasets = Dataset.objects.visible_to(request.user).prefetch_related(protocols)
    cards = [
        (dataset, _leaders(dataset.listed[:HOME_PROTOCOLS]), len(dataset.listed[HOME_PROTOCOLS:]))
        for dataset in datasets
    ]
    return render(request, "leaderboard/home.html", {"cards": cards})


def dataset(request: HttpRequest, dataset: str) -> HttpResponse:
    found = find_dataset(request.user, dataset)
    protocols = list(found.protocols.select_related("phase", "truth"))
    context = {
        "dataset": found,
        "leaders": _leaders(protocols),
        "sheets": sheets_of(found, protocols),
        "plots": charts_of(found),
        "formats": FORMATS,
        "organises": found.is_organised_by(request.user),
    }
    return render(request, "leaderboard/dataset.html", context)


@same_for_visitors
def board(request: HttpRequest, **slugs: str) -> HttpResponse:
    protocol = find_protocol(request.user, **slugs)
    disclosure = disclose(protocol, request.GET.get("split"))
    query = parse_query(request.GET)
    shown = board_of(disclosure, query)
    reported = reported_on(disclosure, query)
    table = {"disclosure": disclosure, "board": shown, "columns": shown.columns_with(reported)}
    key = "rows", disclosure.key, protocol.revision, query
    context = table | {
        "protocol": protocol,
        "query": query,
        "rows": remember(key, lambda: render_to_string("leaderboard/rows.html", table)),
        "reported": reported,
        "page": Paginator(range(shown.count), PAGE_SIZE).get_page(query.page),
        "settings": Setting.choices,
        "plots": board_plots(disclosure),
        "formats": FORMATS,
        "compared_rows": COMPARED_ROWS,
    }
    return render(request, "leaderboard/board.html", context | instructions(request, protocol))


def submission(request: HttpRequest, id: UUID) -> HttpResponse:
    found, disclosure, result = find_submission(request, id)
    context: dict[str, Any] = {
        "submission": found,
        "protocol": found.protocol,
        "disclosure": disclosure,
        "result": result,
        "own": found.is_owned_by(request.user),
        "problems": [Problem(**problem) for problem in found.problems],
        "question": found.question and Question.from_json(found.question),
        "not_checked": left_unchecked(found),
        # Quick while a result is likely at once, then gentle.
        "poll": 100 if (timezone.now() - found.created_at).total_seconds() < 2 else 1000,
    }
    if result:
        rank = disclosure.rank_of(found)
        sheets = [
            card.weaknesses(result, disclosure.primary),
            *card.parts(result, disclosure.metrics),
            card.conventions(result, disclosure.task),
            card.worst_trials(result),
        ]
        metric_values = [
            (metric, result.metrics[metric.key])
            for metric in disclosure.metrics
            if metric.key in result.metrics
        ]
        context |= {
            "rank": rank,
            "unranked": None if rank else why_unranked(found, result, disclosure),
            "metric_values": [
                pair for pair in metric_values if pair[1].value is not None or pair[0] == disclosure.primary
            ],
            "missing": [
                (metric, metric_value) for metric, metric_value in metric_values if metric_value.value is None
            ],
            "plots": plots_for(result, disclosure.primary.key),
            "sheets": filter(None, sheets),
            "rivals": rivals_of(found, disclosure, request.user),
        }
    return render(request, "leaderboard/submission.html", context)


def compare(request: HttpRequest) -> HttpResponse:
    pair = find_pair(request.user, request.GET)
    comparison, metrics = pair.comparison(), pair.disclosure.metrics
    headline = [metric for metric in metrics if metric.headline or metric == pair.disclosure.primary]
    context = {
        "pair": pair,
        "protocol": pair.a.protocol,
        "verdict": pair.verdict(),
        "metrics": card.differences(comparison, pair.entries[0].result, pair.entries[1].result, metrics),
        "slices": card.slice_differences(comparison, headline),
        "plots": overlays_for(pair.entries[0].result, pair.disclosure.primary.key),
    }
    return render(request, "leaderboard/compare.html", context)
