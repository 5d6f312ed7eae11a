"""An organiser has rights over their own datasets only."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import never_cache

from benchmark.accounts.models import SignedInRequest, User
from benchmark.errors.refusals import Refused, takes_file

UPLOAD_BYTES = 2 << 30

View = Callable[..., HttpResponseBase]


def require_right_to_create(user: User) -> None:
    if not user.is_organiser:
        raise Refused("Only organisers can create datasets. Ask the server's operator.")


def _file_limit(request: HttpRequest, **slugs: str) -> int:
    user = request.user
    return UPLOAD_BYTES if user.is_authenticated and (user.is_organiser or user.organises.exists()) else 0


takes_organisers_file = takes_file(_file_limit)


def organiser_view(view: View) -> View:
    """Hands the view the dataset in place of its slug, if the user organises it."""

    @login_required
    @never_cache
    @wraps(view)
    def checked(request: SignedInRequest, dataset: str, **rest: Any) -> HttpResponseBase:
        return view(request, get_object_or_404(request.user.organises, slug=dataset), **rest)

    return checked
