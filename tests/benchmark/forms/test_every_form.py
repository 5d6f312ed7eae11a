"""Walks the site, finds every form, and sends each twice and from a page that has gone stale.

A new form fails the first test until the scene shows it, and the second if `known` lacks a value for it.
"""

import re
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from allauth.account.models import EmailAddress
from django.core import mail
from django.core.cache import caches
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.template.defaulttags import CsrfTokenNode
from django.utils import timezone

from benchmark.accounts.models import Entrant, Standing, Team
from benchmark.accounts.tokens import issue_token
from benchmark.models import Dataset, Protocol, Suite, SuiteColumn
from evaluation.models import Job, Submission
from evaluation.notices.telling import announce
from evaluation.organiser import reveals
from evaluation.organiser.editing import change_dataset
from evaluation.organiser.people import roster
from evaluation.organiser.people.entrants import rule_on_entrant
from evaluation.organiser.people.organisers import add_organiser
from evaluation.organiser.people.rulings import hide
from evaluation.submissions.entering import ask_to_enter
from evaluation.submissions.membership import move
from evaluation.suites.defining import save_suite
from evaluation.truths.choices import Choices, Named
from evaluation.truths.importing import import_dataset
from facebench.synthetic import datasets
from tests.benchmark.accounts.test_mail import PASSWORD, link_in, sign_up
from tests.benchmark.forms.crawl import Found, carry_out, crawl, fill, rolled_back, rows
from tests.evaluation.challenges.ages import table
from tests.evaluation.embeddings.test_one_upload import file_of, images
from tests.leaderboard.suites.test_tracks import PARAMETERS, track
from tests.pages import followed, form_on, question
from tests.world import drain, scores

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]
ADDRESS_BUTTONS = ["Add the address", "Make primary", "Remove", "Send the link again"]
PEOPLE = (
    *("team:", "notices", "organiser-invitation", "organise-entrant", "organise-approve"),
    *("organise-organisers", "organise-remove-organiser", "organise-announcements", "organise-retract"),
)
PHASES = (
    "organise-phase",
    "organise-add-phase",
    "organise-delete-phase",
    "organise-delete-protocol",
    "organise-protocol",
)
TRACKS = ("organise-baseline-embeddings", "organise-declared", "edit-submission")
# It changes only who is signed in.
NO_EFFECT = {"account_logout: Sign out"}
# Counters and marks that follow from other columns.
DERIVED = {"revision", "rulings", "best", "last_login"}


class Forms:
    """`forms` has each form that a scene shows, and `known` the values that they need."""

    def with_questions(self):
        """The forms, and the question that each leads to."""
        for found in self.forms.values():
            yield found
            with rolled_back():
                asked = question(found.form.post(found.browser(), **fill(found.form, self.known, 0)))
            if asked:
                yield Found(f"{found.name}, confirmed", found.page, asked, found.cookies)


class Scene(Forms):
    """Datasets at each stage of a contest, with an organiser, entrants and a visitor."""

    def __init__(self, world):
        self.world, self.olga = world, world.user("olga", is_organiser=True)
        self.table = datasets.write_table(world.folder, subjects=40).paths[0]
        running = self.running()
        self.draft()
        self.ended()
        columns = [SuiteColumn(protocol=each) for each in Protocol.objects.all()[:3:2]]
        save_suite(Suite(slug="both", title="Both"), columns, self.olga)
        self.embeddings()
        link = f"{running.dataset.get_absolute_url()}join/{Team.objects.get(name='host').invitation}/"
        self.forms = {}
        for name, starts in [("olga", []), ("lab", []), ("host", []), ("new", [link]), (None, [])]:
            for found in crawl(world.browser(name and world.user(name)), ["/", *starts]):
                if not found.name.startswith(PHASES):
                    self.forms.setdefault(found.name, found)
        self.known = {
            "file": lambda: SimpleUploadedFile("scores.csv", scores(running)),
            "lists": lambda: SimpleUploadedFile("table.csv", self.with_labels_changed(3).read_bytes()),
            "roster": lambda: SimpleUploadedFile("roster.csv", b"username\nstudent\nnew\n"),
            **{"kind": "table", "task": "regression", "low": 1, "high": 10, "labels": "", "pc": 0.5},
            "columns": [str(each.protocol) for each in columns],
            "protocols": "all-pairs",
            ("Invite", "username"): "new",
            ("Preview the change", "primary"): "mae",
            **dict.fromkeys(
                f"new-{n}-{part}" for n in (1, 2, 3) for part in ("title", "choices", "description", "key")
            ),
            **{"login": "lab", "password": "secret", "oldpassword": "secret"},
            **{
                "password1": PASSWORD,
                "password2": PASSWORD,
            },
            **dict.fromkeys(["primary", "column", "headings", "keep_ids", "embeddings_only"]),
        }

    def with_labels_changed(self, count):
        table, path = pl.read_csv(self.table), self.table.with_name(f"changed-{count}.csv")
        label = pl.when(pl.int_range(pl.len()) < count).then(5.5).otherwise("label")
        table.with_columns(label=label).write_csv(path)
        return path

    def load(self, slug, path=None):
        dataset = Dataset.objects.filter(slug=slug).first() or Dataset(slug=slug, kind="table", key=slug)
        choices = Choices("regression", (1, 10))
        import_dataset(dataset, [path or self.table], choices, actor=self.olga, correct=True, publish=True)
        return dataset.protocols.get()

    def running(self):
        world, protocol = self.world, self.load("running")
        dataset = protocol.dataset
        own = [world.score("lab", protocol, seed=seed) for seed in range(3)]
        Submission.objects.filter(id=own[0].id).update(final=True)
        hide(own[1], self.olga, "Copied")
        unclear = pl.read_csv(scores(protocol)).select("id", a=pl.last(), b=pl.last() * 0.9 + 0.5)
        assert world.score("lab", protocol, unclear.write_csv().encode()).question
        issue_token(own[0].user, "Laptop")
        host = Entrant.objects.get(user=world.user("host", protocol))
        move(dataset, world.user("guest"), host.team)
        roster.enrol(dataset, ["pupil", world.user("new").username], self.olga)
        protocol.reported.create(name="Paper", citation="Table 1", metrics={"pc": 0.5})
        # A correction that stops at one submission's lost answers.
        self.load("running", self.with_labels_changed(1))
        default_storage.delete(own[1].values_file)
        Job.objects.filter(submission=own[1]).update(attempt=3)
        drain()
        return protocol

    def embeddings(self):
        protocol = self.world.load(datasets.write_image_list(self.world.folder, subjects=80))
        unnamed = np.random.default_rng(0).normal(size=(protocol.truth.images, 4))
        assert self.world.embedded("lab", protocol, unnamed)["all-pairs"].question

    def draft(self):
        Dataset.objects.filter(id=self.load("draft").dataset_id).update(visibility="draft")
        # A correction that waits to be agreed to.
        browser = self.world.browser(self.olga)
        with self.with_labels_changed(2).open("rb") as file:
            assert question(
                followed(browser, browser.post("/organise/datasets/draft/correct/", {"lists": file}))
            )

    def ended(self):
        for slug in ("closed", "revealed"):
            dataset = self.load(slug).dataset
            dataset.phases.update(closes_at=timezone.now() - timedelta(days=1))
        reveals.reveal(dataset.phases.get(), self.olga)
        Dataset.objects.filter(slug="closed").update(entry_terms="Research only.")


class PeopleScene(Forms):
    """A challenge with two organisers, entrants of every standing, changed terms and an announcement."""

    def __init__(self, world):
        olga = world.user("olga", is_organiser=True)
        dataset = world.load(datasets.write_table(world.folder, subjects=40), organiser=olga).dataset
        dataset.organisers.add(world.user("oscar"))
        add_organiser(dataset, world.user("invited"), olga)
        change_dataset(dataset, {"asks_affiliation": True, "entry_terms": "Research only."}, olga)
        ada, bea, *_ = [
            ask_to_enter(dataset, world.user(name), accept_terms=True, affiliation="A lab")
            for name in ("ada", "bea", "cy", "dan")
        ]
        rule_on_entrant(ada, Standing.APPROVED, olga)
        rule_on_entrant(bea, Standing.DECLINED, olga)
        change_dataset(dataset, {"entry_terms": "Publish your code."}, olga)
        ask_to_enter(dataset, ada.user, accept_terms=True)
        announce(dataset, "Welcome.", olga)
        self.forms = {}
        for name in ("olga", "ada", "cy", "invited", "newcomer"):
            for found in crawl(world.browser(world.user(name)), ["/"]):
                if found.name.startswith(PEOPLE):
                    self.forms.setdefault(found.name, found)
        self.known = {"username": "newcomer"}


class PhaseScene(Forms):
    """A challenge before its first submission, with a second phase that has no protocol yet."""

    def __init__(self, world):
        olga = world.user("olga", is_organiser=True)
        dataset = world.load(datasets.write_table(world.folder, subjects=40), organiser=olga).dataset
        table("spare").write_csv(spare := world.folder / "spare.csv")
        import_dataset(
            dataset, [spare], Choices("regression", (0, 100)), kind="table", named=[Named("spare")]
        )
        dataset.phases.create(slug="final", title="Final")
        found = crawl(world.browser(olga), ["/"])
        self.forms = {each.name: each for each in found if each.name.startswith(PHASES)}
        self.known = {}


class TrackScene(Forms):
    """A track that asks for a declared value, on pairs that take embeddings, and a check that has passed."""

    def __init__(self, world):
        olga = world.user("olga", is_organiser=True)
        demo = datasets.write_qlfw(world.folder, folds=2, pairs=30)
        first, second, *_ = world.load(demo, organiser=olga).dataset.protocols.all()
        track(first, second, fields={"parameters": PARAMETERS})
        vectors, declared = file_of(images(world, first)), {"declared.parameters": 4}
        world.embedded("lab", first, vectors, protocols=first.slug, **declared)
        checked = world.embedded("lab", first, vectors, ending="embeddings/checks/")[first.slug]
        self.forms = {}
        for user, start in (olga, "/"), (checked.user, "/submissions/"):
            for found in crawl(world.browser(user), [start]):
                if found.name.startswith(TRACKS):
                    self.forms.setdefault(found.name, found)
        # The form that sends the checked file again, with no upload.
        browser = world.browser(checked.user)
        again = form_on(browser, checked.form_url, "Submit")
        self.forms["again"] = Found("again", checked.form_url, again, browser.cookies)
        assert len(self.forms) == len(TRACKS) + 1
        self.known = {
            "file": lambda: SimpleUploadedFile("embeddings", vectors),
            ("Submit", "file"): None,
            ("Submit", "declared.parameters"): 4,
            "protocols": first.slug,
        }


class MailScene(Forms):
    """The accounts of a server that sends mail: a lost password, a new account, and several addresses."""

    def __init__(self, world):
        ada = world.user("ada", email="ada@example.org")
        for name, verified in ("ada", True), ("second", True), ("third", False):
            address = f"{name}@example.org"
            EmailAddress.objects.create(user=ada, email=address, verified=verified, primary=name == "ada")
        forgetful, new, signed_in = world.browser(), world.browser(), world.browser(ada)
        forgetful.post("/account/password/reset/", {"email": ada.email})
        setting = forgetful.get(link_in(mail.outbox[-1])).url
        sign_up(new, "bea@example.org", "bea")
        self.forms = {}
        for browser, starts in [
            (world.browser(), ["/account/login/"]),
            (forgetful, [setting]),
            (new, ["/account/confirm-email/", link_in(mail.outbox[-1])]),
            (signed_in, ["/account/", "/notices/"]),
        ]:
            for found in crawl(browser, starts):
                self.forms.setdefault(found.name, found)
        self.known = {
            **{"login": "bea", "password": PASSWORD, "oldpassword": "secret"},
            **dict.fromkeys(["password1", "password2"], "another synthetic phrase"),
            ("Reset My Password", "email"): ada.email,
            ("Delete my account", "password"): "secret",
        }
        # As if the last mail were minutes old, so that asking for it again sends it.
        caches["default"].clear()


@pytest.fixture
def drawn(monkeypatch):
    """The place in its template of each form that has been drawn."""
    places, render = set(), CsrfTokenNode.render

    def noting(node, context):
        places.add((node.origin.name, node.token.lineno))
        return render(node, context)

    monkeypatch.setattr(CsrfTokenNode, "render", noting)
    return places


SCENES = {
    "no mail": Scene,
    "people": PeopleScene,
    "phases": PhaseScene,
    "tracks": TrackScene,
    "mail": MailScene,
}


@pytest.fixture(params=SCENES)
def scene(request, world):
    if request.param == "mail":
        request.getfixturevalue("with_mail")
    return SCENES[request.param](world)


def test_walk_finds_the_forms_that_exist_only_with_mail(world, with_mail):
    assert MailScene(world).forms.keys() >= {
        "account_reset_password: Reset My Password",
        "account_reset_password_from_key: Change Password",
        "account_confirm_email: Confirm",
        "notices-mail: Stop the mails",
        "account/confirm-email/: Send the link again",
        *(f"account_email: {button}" for button in ADDRESS_BUTTONS),
    }


def test_walk_finds_every_form_of_every_template(drawn, world, request):
    for scene in PeopleScene, PhaseScene:
        with rolled_back():
            assert list(scene(world).with_questions())
    assert list(Scene(world).with_questions())
    request.getfixturevalue("with_mail")
    assert list(MailScene(world).with_questions())
    written = {
        (str(path), number)
        for path in ROOT.glob("*/templates/**/*.html")
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if "{% csrf_token %}" in line
    }
    assert written
    assert written - drawn == set()


def answer(response):
    return response.status_code, response.get("Location"), response.content


def test_form_that_is_sent_again_gets_the_same_answer_and_has_no_second_effect(scene):
    before = rows()
    for found in list(scene.with_questions()):
        with rolled_back():
            browser = found.browser()
            first = found.form.post(browser, **fill(found.form, scene.known, 0))
            after = rows()
            assert first.status_code < 400, (found.name, re.findall("errorlist.*", first.text))
            if question(first):
                assert after == before, found.name
                continue
            assert after != before or found.name in NO_EFFECT, found.name
            # A double click drops the first answer's cookies, and a reload has them.
            for again in (found.browser(), browser):
                second = found.form.post(again, **fill(found.form, scene.known, 0))
                assert (answer(second), rows()) == (answer(first), after), found.name


def changes(before, after):
    """Each cell that differs. A row that came or went has all its cells here."""
    return {
        (key, column)
        for key in before.keys() | after.keys()
        for column in before.get(key) or after[key]
        if column not in DERIVED
        and before.get(key, {}).get(column, ...) != after.get(key, {}).get(column, ...)
    }


def test_stale_form_undoes_nothing_that_another_did_since(scene):
    before, forms, touched = rows(), list(scene.with_questions()), {}
    for found in forms:
        with rolled_back():
            carry_out(found, scene.known, 0)
            touched[found.name] = {key for key, _ in changes(before, rows())} & before.keys()
    for newer in scene.forms.values():
        with rolled_back():
            carry_out(newer.from_another_page(), scene.known, 1)
            since = rows()
            done = {(key, column) for key, column in changes(before, since) if key in before}
            for stale in forms:
                if stale.form.action != newer.form.action and not touched[stale.name] & touched[newer.name]:
                    continue
                # As the page showed it, and with every field changed.
                for values in [{}, fill(stale.form, scene.known, 0)] if stale.form.inputs else [{}]:
                    with rolled_back():
                        status, now = stale.form.post(stale.browser(), **values).status_code, rows()
                    undone = {cell for cell in changes(since, now) & done if cell[0] in now}
                    assert (status < 500, undone) == (True, set()), f"{stale.name}, after {newer.name}"
