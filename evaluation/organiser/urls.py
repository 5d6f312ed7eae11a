from django.urls import path

from benchmark.urls import DATASET, PROTOCOL
from evaluation.organiser.views import baselines, datasets, entrants, imports, reported, results, truths

urlpatterns = [
    path("", datasets.index, name="organise-index"),
    path("new/", imports.create, name="organise-create"),
    path("imports/<uuid:id>/", imports.follow, name="organise-import"),
    path(DATASET, datasets.overview, name="organise"),
    path(DATASET + "edit/", datasets.edit, name="organise-edit"),
    path(DATASET + "publish/", datasets.publish, name="organise-publish"),
    path(DATASET + "discard/", datasets.discard, name="organise-discard"),
    path(DATASET + "correct/", truths.correct, name="organise-correct"),
    path(DATASET + "reveal/", datasets.reveal, name="organise-reveal"),
    path(DATASET + "log/", datasets.log, name="organise-log"),
    path(DATASET + "kit.zip", datasets.kit, name="organise-kit"),
    path(DATASET + "everything.zip", datasets.export, name="organise-export"),
    path(DATASET + "reported/<int:reported>/remove/", reported.remove, name="organise-unreport"),
    path(DATASET + "reported/<int:reported>/edit/", reported.edit, name="organise-reported"),
    path(PROTOCOL + "edit/", datasets.edit_protocol, name="organise-protocol"),
    path(PROTOCOL + "open/", datasets.turn_open, name="organise-open"),
    path(PROTOCOL + "versions/<int:version>/", truths.go_back, name="organise-go-back"),
    path(PROTOCOL + "retry/", truths.retry, name="organise-retry"),
    path(PROTOCOL + "lost-answers/", truths.give_up_answers, name="organise-give-up"),
    path(PROTOCOL + "reported/", reported.add, name="organise-report"),
    path(PROTOCOL + "results/", results.results, name="organise-results"),
    path(PROTOCOL + "baseline/", baselines.scores, name="organise-baseline"),
    path(DATASET + "baseline/", baselines.embeddings, name="organise-baseline-embeddings"),
    path(DATASET + "entrants/", entrants.entrants, name="organise-entrants"),
    path(DATASET + "entrants/<int:entrant>/", entrants.rule, name="organise-entrant"),
    path(DATASET + "invitations/<int:invitation>/withdraw/", entrants.uninvite, name="organise-uninvite"),
    path(DATASET + "teams/<int:team>/", entrants.rule_on_team, name="organise-team"),
    path(DATASET + "roster/", entrants.roster, name="organise-roster"),
    path(DATASET + "people.csv", entrants.people, name="organise-people"),
    path(DATASET + "submissions/<uuid:id>/hide/", results.hide, name="organise-hide"),
    path(DATASET + "submissions/<uuid:id>/declared/", results.declared, name="organise-declared"),
]
