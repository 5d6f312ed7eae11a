"""How accounts come to be: by signing up, or made by an organiser or the operator."""

import secrets

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.http import HttpRequest

from benchmark.accounts.models import User


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return settings.SIGNUP_OPEN

    def get_login_stages(self) -> list[str]:
        return ["benchmark.accounts.verification.Verification"]


def new_password(user: User) -> str:
    password = secrets.token_hex(8)
    user.set_password(password)
    user.save()
    return password


def add_user(name: str, *, is_organiser: bool = False, made_by: User | None = None) -> tuple[User, str]:
    """The account and its random password. Raises ValidationError for a taken or malformed name."""
    user = User(username=Adapter().clean_username(name), is_organiser=is_organiser, made_by=made_by)
    user.clean_fields(exclude=["password"])
    return user, new_password(user)
