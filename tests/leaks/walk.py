"""Asks for every URL, so that a new route is covered by itself."""

import io
import itertools
import re
import zipfile
from typing import NamedTuple

from django.core.cache import caches
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.urls import URLResolver, get_resolver

from evaluation.models import Submission
from leaderboard.views.plots import MEDIA_TYPES
from tests.world import drain

# These end the session, the account or an entry, which would blind the rest of the walk.
LEAVING = ("/account/logout/", "/account/delete/", "/withdraw/")
# Stands for a plot's format.
PLOT = ".*"
FIELDS = {"sure": "on", "approve": "", "password": "", "reason": "x"}


class Answer(NamedTuple):
    status: int
    headers: bytes
    # A zip's members, one after another.
    content: bytes

    @classmethod
    def of(cls, response):
        content = response.getvalue()
        if content.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            content = b"\n".join(name.encode() + archive.read(name) for name in archive.namelist())
        headers = sorted(header for header in response.headers.items() if header[0] != "Expires")
        return cls(response.status_code, repr(headers).encode(), content)


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield "/" + prefix + str(pattern.pattern)


def addresses(parameters):
    """Each route under every combination of values. A parameter with no value fails the test."""
    # A route that overrides a library's is listed twice, and the twin repeats each request once.
    for route in dict.fromkeys(routes()):
        if "^" in route:
            assert route.startswith(("/account/", "/^account/")), f"Teach the walk the pattern {route}"
            continue
        route = route.replace(":key>.<slug:format>", f":key>{PLOT}")
        names = re.findall(r"<\w+:(\w+)>", route)
        for chosen in itertools.product(*(parameters[name] for name in names)):
            fill = iter(chosen)
            yield re.sub(r"<\w+:\w+>", lambda _, fill=fill: str(next(fill)), route)


class Walk:
    """One viewer's requests to a contest, and their answers."""

    def __init__(self, contest, viewer):
        contest.world.begin("signing in")
        self.contest, self.client, self.answers = contest, contest.world.browser(viewer), {}

    def explore(self, only):
        """`only` is a pattern that narrows the addresses."""
        chosen = [address for address in addresses(self.contest.parameters()) if re.search(only, address)]
        pages = [address for address in chosen if not address.endswith(PLOT)]
        for address in pages:
            # Django parses a query when it is first read. A view that never reads it has one answer only.
            if "GET" in vars(self.ask("GET", address).wsgi_request):
                for query in self.contest.queries():
                    self.ask("GET", f"{address}?{query}")
        self._plots([address.removesuffix(PLOT) for address in chosen if address.endswith(PLOT)])
        for address in pages:
            if not address.endswith(LEAVING):
                self.ask("POST", address)
        for name, (address, _) in self.contest.files().items():
            if address in pages:
                self.send(name)
        return self.answers

    def _plots(self, stems):
        """A plot that is shown is fetched in every format. Refused ones take the formats in turn."""
        for query in (
            "",
            *(f"?{query}" for query in self.contest.queries() if query.startswith(("split=", "a="))),
        ):
            for place, stem in enumerate(stems):
                formats = list(MEDIA_TYPES)
                if self.ask("GET", f"{stem}.{formats.pop(place % len(formats))}{query}").status_code == 200:
                    for format in formats:
                        self.ask("GET", f"{stem}.{format}{query}")

    def repeat(self, answers):
        """Another run's requests, but for the plots that it was refused."""
        for request, answer in answers.items():
            if request.startswith("FILE"):
                self.send(request.removeprefix("FILE "))
            elif answer.status == 200 or "/plots/" not in request:
                self.ask(*request.split())
        return self.answers

    def send(self, name):
        """Its answer is all that the sender is then told of the upload, which is undone afterwards."""
        address, fields = self.contest.files()[name]
        self.contest.world.begin(name)
        with transaction.atomic():
            earlier = list(Submission.objects.values_list("id", flat=True))
            file = SimpleUploadedFile("file.csv", fields["file"])
            response = self.client.post(address, fields | {"name": "Probe", "file": file})
            assert response.status_code < 500, name
            answer = Answer.of(response)
            drain()
            for new in Submission.objects.exclude(id__in=earlier).order_by("protocol"):
                pages = [new.get_absolute_url(), f"/api/v1/submissions/{new.id}/"]
                pages += [new.upload_url] if new.upload else []
                told = b"".join(self.client.get(page, follow=True).content for page in pages)
                answer = answer._replace(content=answer.content + told)
            transaction.set_rollback(True)
        # The boards' revisions have gone back, and will come again.
        caches["boards"].clear()
        self.answers[f"FILE {name}"] = answer

    def ask(self, method, address):
        contest, request = self.contest, f"{method} {address}"
        path, _, query = address.partition("?")
        contest.world.begin(request)
        if method == "POST":
            response = self.client.post(path, FIELDS)
        else:
            response = self.client.get(f"{path}?a={contest.own.id}&b={contest.rivals.id}&{query}")
            assert response.status_code != 429, f"A rate limit blinds the walk at {request}"
        assert response.status_code < 500, request
        self.answers[request] = Answer.of(response)
        return response
