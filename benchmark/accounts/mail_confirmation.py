"""Between a right password and a confirmed address: the link is sent, and a wrong address is put right."""

from http import HTTPStatus

from allauth.account.internal.flows.email_verification import send_verification_email_at_login
from allauth.account.models import EmailAddress, Login
from allauth.account.stages import EmailVerificationStage, LoginStageController
from allauth.core import ratelimit
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from benchmark.accounts.forms import AddressForm
from benchmark.accounts.models import User
from benchmark.errors.refusals import Refused
from benchmark.forms import refusals_on, status_of

PAGE = "account_email_verification_sent"
# In the session while the last mail could not be sent.
UNSENT = "mail_unsent"


class MailConfirmationStage(EmailVerificationStage):  # type: ignore[misc]
    def handle(self) -> tuple[HttpResponse | None, bool]:
        """An account made by a roster or a command has no address to verify, and must still get in."""
        if self.login.user and not self.login.user.email:
            return None, True
        self.request.session.pop(UNSENT, None)
        try:
            return super().handle()  # type: ignore[no-any-return]
        except Refused:
            self.request.session[UNSENT] = True
            return redirect(PAGE), True


@never_cache
def unconfirmed(request: HttpRequest) -> HttpResponse:
    """For the browser that has just given the account's password, which allauth remembers for a while."""
    stage = LoginStageController.enter(request, MailConfirmationStage.key)
    if not stage or _is_confirmed(stage.login.user):
        messages.info(request, "Sign in. If your address is not confirmed yet, you can then correct it.")
        return redirect("account_login")
    # A sign-up with an address that has an account makes no user, and must look like any other.
    user = stage.login.user or User(email=stage.login.email)
    address, form = user.email, AddressForm(request.POST or None, instance=user)
    if form.is_valid():
        if form.changes and not stage.login.user:
            messages.info(request, "Sign up again, with the right address.")
            return redirect("account_signup")
        with refusals_on(form):
            if form.changes:
                _correct(request, user, form.changes["email"])
                address = user.email
            _send(request, stage.login)
            return redirect(PAGE)
    context = {"form": form, "address": address, "unsent": UNSENT in request.session}
    return render(request, "account/verification_sent.html", context, status=status_of(form))


def _is_confirmed(user: User | None) -> bool:
    return bool(user and EmailAddress.objects.filter(user=user, verified=True).exists())


def _correct(request: HttpRequest, user: User, address: str) -> None:
    """Links that were sent before name the rows that go here, and so stop working."""
    if not ratelimit.consume(request, action="correct_address", user=user):
        message = "You have changed the address too often. Try again in an hour."
        raise Refused(message, status=HTTPStatus.TOO_MANY_REQUESTS)
    with transaction.atomic():
        user.lock()
        if _is_confirmed(user):
            raise Refused("Your address has just been confirmed. Sign in.", status=HTTPStatus.CONFLICT)
        EmailAddress.objects.filter(user=user).delete()
        EmailAddress.objects.create(user=user, email=address, primary=True)
        User.objects.filter(id=user.id).update(email=address)


def _send(request: HttpRequest, login: Login) -> None:
    request.session[UNSENT] = True
    if not send_verification_email_at_login(
        request, Login(login.user, email=None if login.user else login.email)
    ):
        messages.warning(request, "A link went there less than three minutes ago, so no new one was sent.")
    del request.session[UNSENT]
