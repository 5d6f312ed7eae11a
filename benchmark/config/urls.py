from django.urls import include, path

urlpatterns = [
    path("", include("benchmark.urls")),
    path("", include("evaluation.urls")),
    path("", include("leaderboard.urls")),
]

handler404 = "benchmark.errors.answers.not_found"
handler429 = "benchmark.errors.answers.too_many"
