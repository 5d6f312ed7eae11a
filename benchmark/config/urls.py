from django.urls import include, path

urlpatterns = [
    path("", include("benchmark.urls")),
    path("", include("evaluation.urls")),
    path("", include("leaderboard.urls")),
]

handler404 = "benchmark.errors.refusals.not_found"
