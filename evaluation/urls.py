from django.urls import include, path

from benchmark.urls import DATASET, PROTOCOL
from evaluation import mine, monitoring, uploading
from evaluation.api import catalogue, submissions

SUBMISSION = "submissions/<uuid:id>/"

api = [
    path("datasets/", catalogue.datasets),
    path(DATASET, catalogue.dataset),
    path(PROTOCOL, catalogue.protocol),
    path(PROTOCOL + "trials.csv", catalogue.trials, name="trials"),
    path(PROTOCOL + "sample.csv", catalogue.sample, name="sample"),
    path(PROTOCOL + "materials/<str:name>", catalogue.material, name="material"),
    path(PROTOCOL + "submissions/", submissions.upload, name="api-upload"),
    path(PROTOCOL + "checks/", submissions.check),
    path("submissions/", submissions.Mine.as_view()),
    path(SUBMISSION, submissions.submission, name="api-submission"),
]

urlpatterns = [
    path("api/v1/", include(api)),
    path("metrics", monitoring.metrics),
    path(PROTOCOL + "submit/", uploading.upload, name="upload"),
    path("submissions/", mine.history, name="mine"),
    path(SUBMISSION + "edit/", mine.edit, name="edit-submission"),
    path(SUBMISSION + "withdraw/", mine.withdraw, name="withdraw"),
    path(SUBMISSION + "final/", mine.pick, name="pick-final"),
    path(SUBMISSION + "file", mine.download, name="download"),
    path("account/delete/", mine.delete_account, name="delete-account"),
    path("organise/", include("evaluation.organiser.urls")),
]
