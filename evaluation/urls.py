from django.urls import URLPattern, URLResolver, include, path

from benchmark.urls import DATASET, PROTOCOL
from evaluation.api import catalogue, entry
from evaluation.api import embeddings as api_embeddings
from evaluation.api import notices as api_notices
from evaluation.api import submissions as api_submissions
from evaluation.views import account, embeddings, monitoring, notices, submissions, teams, upload

SUBMISSION = "submissions/<uuid:id>/"

api: list[URLPattern | URLResolver] = [
    path("datasets/", catalogue.datasets),
    path(DATASET, catalogue.dataset),
    path(DATASET + "images.csv", catalogue.images, name="images"),
    path(DATASET + "embeddings/", api_embeddings.embeddings, name="api-embeddings"),
    path(DATASET + "embeddings/checks/", api_embeddings.check),
    path(PROTOCOL, catalogue.protocol),
    path(PROTOCOL + "trials.csv", catalogue.trials, name="trials"),
    path(PROTOCOL + "sample.csv", catalogue.sample, name="sample"),
    path(PROTOCOL + "materials/<str:name>", catalogue.material, name="material"),
    path(PROTOCOL + "submissions/", api_submissions.upload, name="api-upload"),
    path(PROTOCOL + "checks/", api_submissions.check),
    path("submissions/", api_submissions.Mine.as_view()),
    path(SUBMISSION, api_submissions.submission, name="api-submission"),
    path(DATASET + "entry/", entry.entry),
    path("notices/", api_notices.Notices.as_view()),
    path("invitations/", api_notices.invitations),
    path("", include("evaluation.organiser.api.urls")),
]

urlpatterns = [
    path("api/v1/", include(api)),
    path("metrics", monitoring.metrics),
    path(DATASET + "team/", teams.team, name="team"),
    path(DATASET + "join/<slug:invitation>/", teams.join, name="join"),
    path(PROTOCOL + "submit/", upload.upload, name="upload"),
    path(DATASET + "embeddings/", embeddings.upload, name="upload-embeddings"),
    path("uploads/<uuid:id>/", embeddings.results, name="upload-results"),
    path("submissions/", submissions.history, name="mine"),
    path(SUBMISSION + "edit/", submissions.edit, name="edit-submission"),
    path(SUBMISSION + "choose/", submissions.choose, name="choose"),
    path(SUBMISSION + "withdraw/", submissions.withdraw, name="withdraw"),
    path(SUBMISSION + "final/", submissions.pick, name="pick-final"),
    path(SUBMISSION + "file", submissions.download, name="download"),
    path("account/delete/", account.delete_account, name="delete-account"),
    path("notices/", notices.notices, name="notices"),
    path("notices/read/", notices.mark_read, name="notices-read"),
    path("notices/mail/", notices.choose_mail, name="notices-mail"),
    path("notices/invitations/<int:invitation>/", notices.reply_to_invitation, name="organiser-invitation"),
    path("organise/", include("evaluation.organiser.urls")),
]
