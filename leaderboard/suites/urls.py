from django.urls import path

from leaderboard.suites import api, organising, views

SUITE = "suites/<slug:suite>/"

urlpatterns = [
    path("api/v1/suites/", api.suites),
    path("api/v1/" + SUITE + "leaderboard/", api.leaderboard, name="api-suite"),
    path("suites/", views.index, name="suites"),
    path(SUITE, views.board, name="suite"),
    path(SUITE + "board.<slug:format>", views.export, name="export-suite"),
    path("organise/suites/", organising.index, name="organise-suites"),
    path("organise/suites/new/", organising.create, name="organise-create-suite"),
    path("organise/" + SUITE + "edit/", organising.edit, name="organise-suite"),
    path("organise/" + SUITE + "delete/", organising.delete, name="organise-delete-suite"),
]
