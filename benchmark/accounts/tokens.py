"""How the REST API knows its caller: by a token, of which only a hash is stored, or by a page's cookie."""

import copy
from typing import Any

from drf_spectacular.authentication import SessionScheme
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from knox.auth import TokenAuthentication
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed

from benchmark.accounts.models import Token, User


def issue_token(user: User, name: str) -> str:
    return str(Token.objects.create(user=user, name=name)[1])


class BearerAuthentication(TokenAuthentication):  # type: ignore[misc]
    def authenticate_credentials(self, token: bytes) -> Any:
        # Knox raises on bytes that are not UTF-8.
        if not token.isalnum():
            raise AuthenticationFailed("Invalid token.")
        return super().authenticate_credentials(token)


class CookieAuthentication(SessionAuthentication):
    def enforce_csrf(self, request: Any) -> None:
        """By the header alone. For a POST, Django would read the whole body before its size is checked."""
        probe = copy.copy(request._request)
        probe.method = "PUT" if request.method == "POST" else request.method
        super().enforce_csrf(probe)


class CookieScheme(SessionScheme):  # type: ignore[no-untyped-call]
    target_class = "benchmark.accounts.tokens.CookieAuthentication"


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
