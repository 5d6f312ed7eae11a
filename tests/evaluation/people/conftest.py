import pytest

from benchmark.accounts.models import Entrant
from facebench.synthetic import datasets
from tests.pages import form_on


class Contest:
    """A small sealed challenge that olga organises, by its pages and by its API."""

    page, organise = "/datasets/demo-challenge/", "/organise/datasets/demo-challenge/"

    def __init__(self, world):
        self.world, self.olga = world, world.user("olga", is_organiser=True)
        self.protocol = world.load(datasets.write_table(world.folder, subjects=60), organiser=self.olga)
        self.dataset, self.browser = self.protocol.dataset, world.browser(self.olga)

    def call(self, method, ending, body=None, *, by="olga"):
        address = ending if ending.startswith("/") else f"/api/v1{self.page}{ending}"
        client = self.world.script(self.world.user(by)) if by else self.world.browser()
        return getattr(client, method)(address, body, content_type="application/json")

    def of(self, name):
        return self.world.browser(self.world.user(name))

    def entrant(self, name):
        return Entrant.objects.get(dataset=self.dataset, user__username=name)

    def page_of(self, name):
        return f"{self.organise}entrants/{self.entrant(name).id}/"

    def press(self, button, name, **fields):
        answer = form_on(self.browser, self.page_of(name), button).post(self.browser, **fields)
        assert answer.status_code == 302, answer.text

    def edit(self, **fields):
        answer = form_on(self.browser, self.organise + "edit/", "Save").post(self.browser, **fields)
        assert answer.status_code == 302, answer.text

    def upload(self, name):
        """None if it is taken, or why not."""
        return self.world.post(self.world.user(name), self.protocol).json().get("detail")

    def notices(self, name):
        return [str(notice) for notice in self.world.user(name).notices.all()]

    def teams(self, **query):
        return [team for _, team, _ in self.world.rows(self.protocol, **query)]

    def log(self):
        return [entry.action for entry in self.dataset.audit_log.all()]


@pytest.fixture
def contest(world):
    return Contest(world)
