from django.urls import path

from benchmark.urls import DATASET, PHASE, PROTOCOL
from evaluation.organiser.api import (
    announcements,
    entrants,
    imports,
    organisers,
    phases,
    reported,
    results,
    teams,
)

ENTRANT = DATASET + "entrants/<str:username>/"

urlpatterns = [
    path("challenges/", imports.apply),
    path("imports/", imports.create),
    path("imports/<uuid:id>/", imports.follow),
    path(DATASET + "protocols/", imports.add_protocol),
    path(DATASET + "corrections/", imports.correct),
    path(DATASET + "challenge.toml", phases.challenge),
    path(DATASET + "kit.zip", phases.kit),
    path(DATASET + "phases/", phases.add),
    path(PHASE, phases.change),
    path(PHASE + "reveal/", phases.reveal),
    path(PROTOCOL + "open/", phases.turn_open),
    path(DATASET + "entrants/", entrants.entrants),
    path(ENTRANT, entrants.entrant),
    path(ENTRANT + "ruling/", entrants.rule),
    path(ENTRANT + "password/", entrants.password),
    path(DATASET + "roster/", entrants.roster),
    path(DATASET + "invitations/", entrants.invitations),
    path(DATASET + "invitations/<str:username>/", entrants.uninvite),
    path(DATASET + "teams/", teams.teams),
    path(DATASET + "teams/<int:team>/", teams.team),
    path(DATASET + "submissions/<uuid:id>/hide/", teams.hide),
    path(DATASET + "submissions/<uuid:id>/restore/", teams.restore),
    path(DATASET + "organisers/", organisers.organisers),
    path(DATASET + "organisers/<str:username>/", organisers.remove),
    path(DATASET + "announcements/", announcements.announcements),
    path(DATASET + "announcements/<int:announcement>/", announcements.delete),
    path(PROTOCOL + "results/", results.results),
    path(DATASET + "submissions/<uuid:id>/declared/", results.declared),
    path(PROTOCOL + "reported/", reported.of_protocol),
    path(DATASET + "reported/<int:reported>/", reported.one),
]
