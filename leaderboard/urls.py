from django.urls import include, path

from benchmark.urls import DATASET, PROTOCOL
from evaluation.urls import SUBMISSION
from leaderboard.api import views as api
from leaderboard.views import comparisons, downloads, pages, plots, report_card

PLOT = "plots/<slug:key>.<slug:format>"

urlpatterns = [
    path("api/v1/" + PROTOCOL + "leaderboard/", api.leaderboard),
    path("api/v1/compare/", api.compare),
    path("", pages.home, name="home"),
    path(DATASET, pages.dataset, name="dataset"),
    path(DATASET + "<slug:name>.<slug:format>", downloads.panel, name="export-panel"),
    path(DATASET + PLOT, plots.of_dataset),
    path(PROTOCOL, pages.board, name="board"),
    path(PROTOCOL + "board.<slug:format>", downloads.board, name="export-board"),
    path(PROTOCOL + "compare/", comparisons.ticked, name="compare-ticked"),
    path(PROTOCOL + PLOT, plots.of_board),
    path(SUBMISSION, report_card.submission, name="submission"),
    path(SUBMISSION + "bundle.zip", downloads.paper_bundle, name="bundle"),
    path(SUBMISSION + PLOT, plots.of_submission),
    path("", include("leaderboard.suites.urls")),
    path("compare/", comparisons.compare, name="compare"),
    path("compare/metrics.<slug:format>", comparisons.export, {"table": "metrics"}),
    path("compare/slices.<slug:format>", comparisons.export, {"table": "slices"}),
    path("compare/" + PLOT, plots.of_pair),
]
