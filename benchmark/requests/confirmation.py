"""The one way to ask before a step that cannot be undone."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from benchmark.errors.answers import BACK

FIELD = "confirmed"


@dataclass
class Unconfirmed(Exception):
    """The middleware answers it with the question's page."""

    question: str
    consequences: Sequence[str]
    button: str
    back: str
    state: object

    @property
    def mark(self) -> str:
        return hashlib.sha256(repr([self.question, *self.consequences, self.state]).encode()).hexdigest()[:16]

    def page(self, request: HttpRequest) -> HttpResponse:
        fields = [
            (name, value)
            for name, values in request.POST.lists()
            for value in values
            if name not in (FIELD, BACK, "csrfmiddlewaretoken")
        ]
        fields.append((BACK, self.back))
        context = {"title": self.question, "ask": self, "fields": fields, "again": FIELD in request.POST}
        return render(request, "forms/confirm.html", context)


def require_confirmation(
    request: HttpRequest, question: str, *consequences: str, button: str, back: str, state: object = None
) -> None:
    """Returns once the user has agreed to these very words, so changed consequences are asked about again.

    Until then it raises, which rolls a transaction back, and the user gets a page that posts the same fields
    to the same address. Files are not posted again. `back` is where Cancel and a refusal lead. A change
    of `state`, which is not shown, also makes it ask again.
    """
    unconfirmed = Unconfirmed(question, consequences, button, back, state)
    if request.POST.get(FIELD) != unconfirmed.mark:
        raise unconfirmed
