"""Every kind of page, on a phone and on a desk, light and dark. With SCREENSHOTS=FOLDER it keeps pictures."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit
from uuid import UUID

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from django.template.loader import render_to_string
from django.urls import resolve
from playwright.sync_api import expect

from tests.browser.conftest import Visitor
from tests.browser.visits import SEALED, VISITS
from tests.leaks.walk import routes
from tests.servers import Site, free_port
from tests.services.mail import mail_server

LAYOUT = Path(__file__).with_name("layout.js").read_text()
SCREENSHOTS = os.environ.get("SCREENSHOTS")
BLANK_PLOT = '<svg xmlns="http://www.w3.org/2000/svg" width="460" height="340"/>'
# Each width and each scheme meets all of axe's rules once, and those of colour both times.
EVERY_RULE, COLOUR = {}, {"runOnly": ["color-contrast", "link-in-text-block"]}
LOOKS = [
    (390, "light", EVERY_RULE),
    (390, "dark", COLOUR),
    (1280, "dark", EVERY_RULE),
    (1280, "light", COLOUR),
]
# Swagger UI draws its own markup.
FINDINGS = """async (options) => {
  const quick = { resultTypes: ["violations"], preload: false };
  const { violations } = await axe.run({ exclude: "#swagger-ui" }, { ...options, ...quick });
  return violations.map((rule) => `${rule.id}: ${rule.nodes[0].html.slice(0, 200)}`);
}"""
# allauth's routes for accounts without a password and for codes by mail, neither of which facebench has.
UNUSED = {
    "/account/password/set/",
    "/account/login/code/confirm/",
    "/account/reauthenticate/code/",
    "/account/reauthenticate/code/confirm/",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory, chromium):
    folder = tmp_path_factory.mktemp("scene")
    port = free_port()
    site = Site(folder, "--no-worker", "--processes", 1, EMAIL_URL=f"smtp://127.0.0.1:{port}")
    command = [sys.executable, "-m", "tests.browser.scene", folder]
    filled = subprocess.run(
        command, env=site.env, cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert filled.returncode == 0, filled.stderr
    site.scene = json.loads(filled.stdout.splitlines()[-1])
    with mail_server(port), site:
        yield site


@pytest.fixture(scope="module")
def people(site, chromium):
    """A browser for each, already signed in."""

    def template(route):
        route.fulfill(content_type="text/html", body=render_to_string(Path(route.request.url).name))

    people = {name: Visitor(chromium, site) for name in (None, *site.scene["sessions"])}
    for name, visitor in people.items():
        context = visitor.page.context
        if name:
            context.add_cookies(
                [{"name": "sessionid", "value": site.scene["sessions"][name], "url": site.url}]
            )
        # No address leads to these pages on a sound server.
        context.route("**/template/*", template)
        if not SCREENSHOTS:
            context.route(
                "**/plots/*", lambda route: route.fulfill(content_type="image/svg+xml", body=BLANK_PLOT)
            )
    return people


def test_every_route_that_is_a_page_has_a_visit(site):
    """A page's route ends in a slash and answers a GET."""
    paths = [urlsplit(visit.address.format(**site.scene)).path for visit in VISITS.values()]
    visited = {
        "/" + resolve(path).route for path in paths if not path.startswith(("/template/", "/nothing/"))
    }
    organiser = site.client()
    organiser.cookies["sessionid"] = site.scene["sessions"]["olga"]
    examples = {"dataset": SEALED.split("/")[2], "protocol": "main", "int": "1", "uuid": str(UUID(int=0))}

    def example(parameter):
        return examples.get(parameter[2]) or examples.get(parameter[1], "x")

    def is_page(route):
        if not route.endswith(("/", "/$")) or route.startswith(("/api/v1/", "/api/schema/")):
            return False
        return "^" in route or organiser.get(re.sub(r"<(\w+):(\w+)>", example, route)).status_code != 405

    # On a server without mail, one route shadows those that need it.
    unvisited = [
        route
        for route in routes()
        if route not in {*UNUSED, *paths} and route.replace("/account/^", "/account/") not in visited
    ]
    assert list(filter(is_page, unvisited)) == [], "Add these to visits.py"


@pytest.mark.parametrize("name", VISITS)
def test_page_fits_shows_names_with_their_values_and_is_accessible(site, people, name):
    who, address, words, buttons, typed = VISITS[name]
    visitor, page = people[who], people[who].page
    visitor.errors.clear()
    page.goto(address.format(**site.scene))
    for label, text in (typed or {}).items():
        page.get_by_label(label).fill(text)
    for button in buttons:
        visitor.press(button)
    expect(page.locator("main")).to_contain_text(words)
    page.evaluate(AXE_SCRIPT)
    page.evaluate("() => document.querySelectorAll('details').forEach((each) => (each.open = true))")
    faults = {}
    for width, scheme, rules in LOOKS:
        page.set_viewport_size({"width": width, "height": 844})
        page.emulate_media(color_scheme=scheme)
        for fault in page.evaluate(LAYOUT) + page.evaluate(FINDINGS, rules):
            faults.setdefault(fault, []).append((width, scheme))
        if SCREENSHOTS:
            page.evaluate(
                "() => Promise.all([...document.images].map(i => (i.loading = 'eager', i.decode())))"
            )
            page.screenshot(path=f"{SCREENSHOTS}/{name} {width} {scheme}.png", full_page=True)
    # A page that polls would go on.
    page.goto("about:blank")
    assert faults == {}
    assert [error for error in visitor.errors if "status of 40" not in error or who] == []


def test_any_two_rows_can_be_ticked_across_pages_and_searches(site, visit):
    visitor = visit(viewport={"width": 390, "height": 844})
    page, rows = visitor.page, site.client().board("crowded/main", page=2)["results"]
    last = rows[-1]
    compare, ticked = (
        page.get_by_role("button", name="Compare"),
        page.get_by_role("form", name="Rows to compare"),
    )
    page.goto("/datasets/crowded/protocols/main/")
    first = page.locator("tbody input").first
    first.check()
    leader = first.get_attribute("aria-label")
    expect(compare).to_be_disabled()
    expect(compare).to_be_in_viewport()
    visitor.follow("Next")
    page.locator("tbody input").last.check()
    expect(ticked.locator("label")).to_have_text([leader, f"{last['name']} ({last['team']})"])

    page.get_by_label("Search methods and teams").fill("net 25")
    visitor.press("Show")
    page.locator("tbody input").check()
    expect(ticked.locator("label")).to_contain_text([last["name"], "Net 25"])
    visitor.press("Compare")
    visitor.sees(f"Comparing {last['name']} with Net 25")
    page.go_back()
    expect(page.locator("tbody input")).to_be_checked()
    ticked.get_by_label("Net 25").click()
    expect(page.locator("tbody input")).not_to_be_checked()
    expect(compare).to_be_disabled()
    page.goto("/datasets/demo-quality/protocols/view2-al/")
    expect(ticked.locator("label")).to_have_count(0)


def test_rows_can_be_ticked_without_javascript(visit):
    visitor = visit(java_script_enabled=False)
    visitor.page.goto("/datasets/demo-quality/protocols/view2-al/")
    for team in ("(ada", "(bob"):
        visitor.page.get_by_label(team).check()
    visitor.press("Compare")
    visitor.sees("Swap A and B")


@pytest.mark.parametrize(
    "board", ["/datasets/demo-quality/protocols/view2-al/", "/suites/demo-quality-view2/"]
)
def test_menu_applies_at_once_and_agrees_with_the_table_after_back(visit, board):
    page = visit().page
    page.goto(board)
    menu, rows = page.get_by_label("Training setting"), page.locator("tbody").first.locator("th[scope=row]")
    with page.expect_navigation():
        menu.select_option("restricted")
    expect(rows).to_have_count(0)
    assert "setting=restricted" in page.get_by_role("link", name="CSV", exact=True).get_attribute("href")
    page.go_back()
    expect(rows).to_have_count(3)
    expect(menu).to_have_value("")
