"""How accounts come to be: by signing up, or made by an organiser or the operator."""

import copy
import logging
import secrets
from http import HTTPStatus
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.internal import ratelimit
from django.conf import settings
from django.contrib.auth.hashers import get_hasher, make_password
from django.http import HttpRequest

from benchmark.accounts.models import User
from benchmark.errors.refusals import Refused

logger = logging.getLogger(__name__)
# allauth counts each address under a lock, and refuses whoever waits a second for it. A class does.
ratelimit.CACHE_LOCK_WAIT_TIMEOUT = 60
# A first password is 64 random bits, which no guessing reaches, so a roster need not wait a second for each.
# Django renews the hash at full cost at the first sign-in.
FIRST_PASSWORD_ITERATIONS = 10_000


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return settings.SIGNUP_OPEN

    def get_login_stages(self) -> list[str]:
        return ["benchmark.accounts.mail_confirmation.MailConfirmationStage"]

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        try:
            super().send_mail(template_prefix, email, context)
        except OSError as error:
            logger.error("The mail server did not take a message (%s).", type(error).__name__)
            # Or allauth would take the mail for sent, and skip the next tries in silence.
            ratelimit.clear(self.request, app="allauth.account", action="confirm_email", key=email.lower())
            message = "The mail could not be sent. If the address is right, try again in a few minutes."
            raise Refused(message, status=HTTPStatus.BAD_GATEWAY) from None


def _random_password() -> str:
    return secrets.token_hex(8)


def new_password(user: User) -> str:
    """Ends the account's sessions and tokens."""
    password = _random_password()
    user.set_password(password)
    user.save(update_fields=["password"])
    return password


def add_user(name: str, *, is_organiser: bool = False, made_by: User | None = None) -> tuple[User, str]:
    """The account and its random password. Raises ValidationError for a taken or malformed name."""
    user = User(username=Adapter().clean_username(name), is_organiser=is_organiser, made_by=made_by)
    user.clean_fields(exclude=["password"])
    password, hasher = _random_password(), copy.copy(get_hasher())
    hasher.iterations = FIRST_PASSWORD_ITERATIONS  # type: ignore[attr-defined]
    user.password = make_password(password, hasher=hasher)
    user.save()
    return user, password
