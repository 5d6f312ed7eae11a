from django.urls import path

from benchmark.urls import DATASET, PROTOCOL
from evaluation.organiser.api import reported, results

urlpatterns = [
    path(PROTOCOL + "results/", results.results),
    path(DATASET + "submissions/<uuid:id>/declared/", results.declared),
    path(PROTOCOL + "reported/", reported.of_protocol),
    path(DATASET + "reported/<int:reported>/", reported.one),
]
