"""A submission's page: its progress, why it was rejected, or its report card."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from evaluation.models import Submission
from evaluation.results.disclosure import Disclosure, Report
from evaluation.results.standings import why_unranked
from evaluation.submissions.uploads import left_unchecked
from facebench.exports import card
from facebench.plots.registry import plots_for
from facebench.scoring.display import legend, value_shown
from facebench.tables.problems import Problem, Question
from leaderboard.boards.comparing import rivals_of
from leaderboard.boards.window import window_on
from leaderboard.views.plots import plotted
from leaderboard.views.shortcuts import find_submission, split_query

FOLDS_AT_ONCE = 50


def submission(request: HttpRequest, id: UUID) -> HttpResponse:
    found, disclosure, report = find_submission(request, id)
    context: dict[str, Any] = {
        "submission": found,
        "protocol": found.protocol,
        "disclosure": disclosure,
        "split": split_query(request, disclosure),
        "own": found.is_owned_by(request.user),
        "problems": [Problem(**problem) for problem in found.problems],
        "question": found.question and Question.from_json(found.question),
        "not_checked": left_unchecked(found),
        # Quick while a result is likely at once, then gentle.
        "poll": 100 if (timezone.now() - found.created_at).total_seconds() < 2 else 1000,
    }
    if report:
        context |= _card(request, found, disclosure, report)
    return render(request, "leaderboard/submission.html", context)


def _card(request: HttpRequest, found: Submission, disclosure: Disclosure, report: Report) -> dict[str, Any]:
    result, primary, metrics = report.result, disclosure.primary, disclosure.metrics
    rank, window = disclosure.rank_of(found), window_on(report.slices, request.GET)
    folds = Paginator(result.folds, FOLDS_AT_ONCE).get_page(request.GET.get("folds"))
    held = [(metric, result.metrics[metric.key]) for metric in metrics if metric.key in result.metrics]
    tiles = card.tiles(result, metrics)
    leading = [(metric, each) for metric, each in tiles if metric.headline or metric == primary]
    sheets = [
        card.thresholds(result, disclosure.task),
        card.conventions(result, disclosure.task),
        card.worst_trials(result),
    ]
    return {
        "result": result,
        "rank": rank,
        "unranked": None if rank else why_unranked(found, result, disclosure),
        "tiles": filter(None, [leading, [tile for tile in tiles if tile not in leading]]),
        "legend": legend(tiles),
        "missing": [
            (metric, each)
            for metric, each in held
            if each.value is None and value_shown(metric, result.metrics)
        ],
        "plots": plots_for(plotted(report, window.shown), primary.key, report.slices.sizes),
        "weaknesses": card.weaknesses(
            report.holding(report.slices.worst()), disclosure.slice_metric, report.slices.sizes
        ),
        "window": window,
        "slice_sheets": card.parts(replace(report.holding(window.slices), folds=()), metrics),
        "folds": folds,
        "fold_sheets": card.parts(replace(result, folds=tuple(folds)), metrics),
        "sheets": filter(None, sheets),
        "rivals": rivals_of(found, disclosure, request.user),
    }
