"""Finds the forms that a browser can reach, fills them in, and sees what they do to the database."""

import copy
from contextlib import contextmanager
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from django.apps import apps
from django.core import mail
from django.core.cache import caches
from django.db import transaction
from django.test import Client
from django.urls import resolve

from tests.pages import Form, Page, question

# Who is signed in and what was sent are no part of a form's effect.
BOOKKEEPING = {"sessions.Session", "benchmark.SentForm"}


def rows():
    """Each row by its table and key. A mail that was sent counts as one."""
    sent = {("mail", number): {"to": each.to} for number, each in enumerate(mail.outbox)}
    return sent | {
        (model._meta.label, row[model._meta.pk.attname]): row
        for model in apps.get_models(include_auto_created=True)
        if model._meta.label not in BOOKKEEPING and model._meta.app_label not in ("auth", "contenttypes")
        for row in model._base_manager.values()
    }


@contextmanager
def rolled_back():
    sent = len(mail.outbox)
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    del mail.outbox[sent:]
    caches["boards"].clear()


@dataclass
class Found:
    """A form on a page that stays open, with the cookies of its browser."""

    name: str
    page: str
    form: Form
    cookies: object

    def browser(self):
        browser = Client(enforce_csrf_checks=True, raise_request_exception=False)
        browser.cookies = copy.deepcopy(self.cookies)
        return browser

    def from_another_page(self):
        """The same form as a second tab has it, so that sending both is no repeat."""
        token = Page(self.browser().get(self.page)).forms[0].values["csrfmiddlewaretoken"]
        values = self.form.values | {"csrfmiddlewaretoken": token}
        return replace(self, form=replace(self.form, values=values))


def _route(address):
    match = resolve(urlsplit(address).path)
    return match.url_name or match.route


def crawl(browser, starts):
    """Each button of each form, once. Of the pages under one route, it reads the first few."""
    found, waiting, seen, visits = {}, list(starts), set(starts), {}
    while waiting:
        address = waiting.pop(0)
        route = _route(address)
        visits[route] = visits.get(route, 0) + 1
        if visits[route] > 4:
            continue
        with rolled_back():
            response = browser.get(address)
        if response.status_code != 200 or not response["Content-Type"].startswith("text/html"):
            continue
        page = Page(response)
        for form in page.forms:
            name = f"{_route(form.action)}: {form.button}"
            found.setdefault(name, Found(name, address, form, browser.cookies))
        for link in map(urlsplit, page.links):
            is_page = not link.netloc and link.path.endswith("/") and not link.path.startswith("/api/")
            if is_page and link.path not in seen:
                seen.add(link.path)
                waiting.append(link.path)
    return list(found.values())


def fill(form, known, turn):
    """New values for a form's fields, which differ from turn to turn. `known` has those that are not free."""
    values = {}
    for name, field in form.inputs.items():
        shown, kind = form.values.get(name, [None])[0], field["type"]
        if (form.button, name) in known:
            values[name] = known[form.button, name]
        elif name in known:
            values[name] = known[name]() if callable(known[name]) else known[name]
        elif kind == "checkbox":
            values[name] = "on" if "required" in field or not shown else None
        elif kind == "select":
            others = [option for option in field["options"] if option != shown] or [shown]
            values[name] = others[turn % len(others)]
        elif kind == "number" and shown:
            values[name] = int(shown) + 1 + turn
        elif kind == "email":
            values[name] = f"new-{turn}@example.org"
        elif kind == "url":
            values[name] = f"https://example.org/{turn}"
        elif kind in ("text", "textarea"):
            values[name] = f"{name}-{turn}"
    return values


def carry_out(found, known, turn):
    """Fills the form in, sends it and agrees to its question."""
    browser = found.browser()
    response = found.form.post(browser, **fill(found.form, known, turn))
    while asked := question(response):
        response = asked.post(browser)
    return response
