from django.conf import settings
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from benchmark import views
from benchmark.accounts import views as accounts
from benchmark.accounts.mail_confirmation import unconfirmed

DATASET = "datasets/<slug:dataset>/"
PHASE = DATASET + "phases/<slug:phase>/"
PROTOCOL = DATASET + "protocols/<slug:protocol>/"

urlpatterns = [
    path("healthz", views.healthz),
    path("account/", accounts.account, name="account"),
    path("account/revoke/", accounts.revoke_token, name="revoke-token"),
    path("account/invitations/<int:invitation>/", accounts.reply_to_invitation, name="invitation"),
    *([] if settings.MAIL else [re_path("^account/(?:password/reset|email)/$", accounts.no_mail)]),
    path("account/confirm-email/", unconfirmed),
    path("account/", include("allauth.account.urls")),
    path("api/schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(template_name="api.html"), name="api-docs"),
]
