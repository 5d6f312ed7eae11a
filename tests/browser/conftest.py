import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=30_000)


# Playwright runs an event loop, under which Django refuses queries; so it ends with each module.
@pytest.fixture(scope="module")
def chromium(program):
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


class Visitor:
    """One person's browser. It keeps the console's errors, and any request that leaves the site."""

    def __init__(self, chromium, site, **options):
        self.page = chromium.new_context(base_url=site.url, **options).new_page()
        self.page.set_default_timeout(30_000)
        self.errors = []
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on(
            "request",
            lambda request: request.url.startswith((site.url, "data:")) or self.errors.append(request.url),
        )

    def sign_in(self, username, password, **_):
        self.page.goto("/account/login/")
        self.page.get_by_label("Username").fill(username)
        self.page.get_by_label("Password").fill(password)
        self.press("Sign In")
        return self

    def sign_up(self, username):
        self.page.goto("/account/signup/")
        self.page.get_by_label("Username").fill(username)
        for field in self.page.get_by_label("Password").all():
            field.fill("a long synthetic phrase")
        self.press("Sign Up")
        return self

    def follow(self, link):
        self.page.get_by_role("link", name=link, exact=True).first.click()
        self.page.wait_for_load_state()

    def press(self, button):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=button, exact=True).first.click()

    def sees(self, text):
        expect(self.page.locator("main")).to_contain_text(text)

    def upload(self, protocol, path, name, button="Submit", polarity=None):
        self.page.goto("/datasets/{}/protocols/{}/submit/".format(*protocol.split("/")))
        self.page.get_by_label("Prediction file").set_input_files(path)
        self.page.get_by_label("Method name").fill(name)
        if polarity:
            self.page.get_by_label("The scores are").select_option(polarity)
        self.press(button)

    def upload_embeddings(self, dataset, path, name, metric="cosine"):
        self.page.goto(f"/datasets/{dataset}/")
        self.follow("Upload embeddings")
        self.page.get_by_label("Embeddings", exact=True).set_input_files(path)
        self.page.get_by_label("Method name").fill(name)
        self.page.get_by_label("Compare them by").select_option(metric)
        self.inspect()
        self.press("Submit")

    def download(self, link):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name=link, exact=True).first.click()
        return started.value.path()

    def inspect(self):
        """The page has its plots, fits the window, and has no serious accessibility finding."""
        self.page.evaluate(
            "() => Promise.all([...document.images].map(i => (i.loading = 'eager', i.decode())))"
        )
        assert self.page.evaluate("() => document.documentElement.scrollWidth <= innerWidth"), self.page.url
        found = Axe().run(self.page).response["violations"]
        serious = [
            (rule["id"], rule["nodes"][0]["html"])
            for rule in found
            if rule["impact"] in ("serious", "critical")
        ]
        assert serious == [], self.page.url


@pytest.fixture
def visit(chromium, site):
    visitors = []

    def start(**options):
        visitors.append(Visitor(chromium, site, **options))
        return visitors[-1]

    yield start
    for visitor in visitors:
        visitor.page.context.close()
    assert [error for visitor in visitors for error in visitor.errors] == []
