"""Sends every method to every organiser's page and call in the URL configuration, as each kind of outsider.

A new route is covered by itself. One with a new parameter fails until `Scene.parameters` has a value for it.
"""

import re

import pytest
from django.test import Client
from drf_spectacular.generators import SchemaGenerator

from benchmark.accounts.tokens import issue_token
from benchmark.models import Dataset, Suite, SuiteColumn
from evaluation.models import Import
from evaluation.notices.telling import announce
from evaluation.organiser.api import urls as api_urls
from evaluation.organiser.api.access import TAGS
from evaluation.organiser.people.organisers import add_organiser
from evaluation.organiser.people.roster import enrol
from evaluation.suites.defining import save_suite
from evaluation.truths.importing import Choices, import_dataset
from facebench.synthetic import datasets
from tests.benchmark.forms.crawl import rolled_back, rows
from tests.leaks.walk import routes

pytestmark = pytest.mark.slow

METHODS = ("get", "post", "put", "patch", "delete")
PARAMETER = re.compile(r"<\w+:(\w+)>")
FOR_EVERYONE = {("get", "/api/v1/datasets/<slug:dataset>/announcements/")}


def organisers_routes():
    """The pages under /organise/, the calls of the organiser's API, and any other call that is tagged so."""
    paths = SchemaGenerator().get_schema(public=True)["paths"]
    tagged = {path for path, calls in paths.items() if any(each["tags"] == TAGS for each in calls.values())}
    calls = set(routes(api_urls.urlpatterns, "api/v1/"))
    assert {PARAMETER.sub(r"{\1}", route) for route in calls} <= tagged
    return [
        route
        for route in routes()
        if route.startswith("/organise/") or PARAMETER.sub(r"{\1}", route) in tagged
    ]


class Scene:
    """Olga's published challenge, with one of everything, and Oscar's of the same shape."""

    def __init__(self, world):
        self.world = world
        self.olga, self.oscar = (world.user(name, is_organiser=True) for name in ("olga", "oscar"))
        table = datasets.write_table(world.folder, subjects=40).paths
        for slug, organiser in (("olgas", self.olga), ("oscars", self.oscar)):
            new = Dataset(slug=slug, kind="table")
            import_dataset(new, table, Choices("regression", (1, 10)), actor=organiser, publish=True)
        self.dataset = Dataset.objects.get(slug="olgas")
        self.protocol = self.dataset.protocols.get()
        self.submission = world.score("lab", self.protocol)
        enrol(self.dataset, [world.user("guest").username], self.olga)
        add_organiser(self.dataset, world.user("invited"), self.olga)
        add_organiser(self.dataset, former := world.user("former", is_organiser=True), None)
        self.dataset.organisers.remove(former)
        save_suite(Suite(slug="track", title="Track"), [SuiteColumn(protocol=self.protocol)], self.olga)
        imported = Import.objects.create(user=self.olga, dataset=self.dataset, status="rejected")
        self.shared = {"protocol": self.protocol.slug, "phase": self.protocol.phase.slug}
        self.parameters = {
            "dataset": ["olgas"],
            **{name: [value] for name, value in self.shared.items()},
            "id": [self.submission.id, imported.id],
            "entrant": [self.dataset.entrants.get().id],
            "username": ["lab", "guest", "invited"],
            "team": [self.submission.team_id],
            "invitation": [self.dataset.invitations.get().id],
            "announcement": [announce(self.dataset, "Welcome.", self.olga).id],
            "reported": [self.protocol.reported.create(name="Paper", citation="Table 1").id],
            "version": [self.protocol.truth_id],
            "suite": ["track"],
        }

    def clients(self, name):
        """By session and by token. The CSRF check is off, so it is not what refuses them."""
        if not name:
            return [Client(raise_request_exception=False)]
        user = self.world.user(name)
        return [
            self.world.browser(user),
            Client(headers={"Authorization": f"Bearer {issue_token(user, 'x')}"}),
        ]

    def values(self, route, owner):
        """Values for the route's parameters with which it finds something for the dataset's organiser."""
        names = PARAMETER.findall(route)
        for turn in range(3):
            values = {name: self.parameters[name][turn % len(self.parameters[name])] for name in names}
            statuses = {send(owner, method, filled(route, values))[0].status_code for method in METHODS}
            if statuses - {401, 404, 405}:
                return values
        # These need a dataset of another kind, and no outsider gets so far as to learn that.
        assert route.endswith(("kit.zip", "<slug:dataset>/baseline/")), f"{route} finds nothing"
        return values


def filled(route, values):
    return PARAMETER.sub(lambda parameter: str(values[parameter[1]]), route)


def send(client, method, address, before=None):
    """The answer, and whether any row has changed."""
    with rolled_back():
        response = getattr(client, method)(address)
        return response, before is not None and response.status_code != 405 and rows() != before


def is_refusal(response):
    is_sign_in = response.status_code == 302 and response.url.startswith("/account/login/")
    return is_sign_in or response.status_code in (401, 403, 404, 405)


@pytest.fixture
def scene(world):
    return Scene(world)


def test_every_organisers_route_refuses_visitors_entrants_and_other_organisers(scene):
    owner = scene.world.browser(scene.olga)
    names = (None, "lab", "oscar", "invited", "former")
    outsiders = [(name, client) for name in names for client in scene.clients(name)]
    before, faults, walked = rows(), [], organisers_routes()
    assert len(walked) > 50
    for route in walked:
        values = scene.values(route, owner)
        for name, client in outsiders:
            for method in METHODS:
                response, changed = send(client, method, filled(route, values))
                if values or not name:
                    is_right = is_refusal(response) != ((method, route) in FOR_EVERYONE)
                else:
                    # An address that names nothing of Olga's, such as their own list of datasets.
                    _, changed = send(client, method, route, before)
                    is_right = not re.search("/organise/[a-z]+/(olgas|track)", response.text) and not changed
                if not is_right:
                    faults.append((name, method, route, response.status_code))
    assert faults == []


def test_own_dataset_in_the_address_opens_nothing_of_anothers(scene):
    owner, oscar, tried = scene.world.browser(scene.olga), scene.world.browser(scene.oscar), []
    before = rows()
    for route in organisers_routes():
        names = set(PARAMETER.findall(route))
        if "dataset" in names and names - {"dataset", *scene.shared}:
            address = filled(route, scene.values(route, owner) | {"dataset": "oscars"})
            for method in METHODS:
                response, changed = send(oscar, method, address, before)
                tried.append((method, route, response.status_code in (404, 405, 409) and not changed))
    assert len(tried) > 50
    assert [(method, route) for method, route, refused in tried if not refused] == []
