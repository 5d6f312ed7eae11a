"""Announcements, and their way through a real mail server."""

import re
from datetime import timedelta
from email import message_from_bytes, policy
from urllib.parse import urlsplit

import pytest
from aiosmtpd.controller import Controller
from allauth.account.models import EmailAddress
from django.db import transaction
from django.utils import timezone

from benchmark.accounts.models import Notice
from evaluation.models import Job
from evaluation.notices.telling import announce
from tests.pages import confirm, form_on
from tests.servers import free_port
from tests.world import drain


class MailServer:
    """`answers` has what it says to an address in place of taking its mail."""

    def __init__(self, port):
        self.port, self.taken, self.answers, self.running = port, [], {}, None

    def start(self):
        self.running = Controller(self, "127.0.0.1", self.port, server_hostname="localhost", ready_timeout=60)
        self.running.start()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.answers.get(address) == "hang up":
            server.transport.abort()
        envelope.rcpt_tos.append(address)
        return self.answers.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.taken.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"

    @property
    def names(self):
        return sorted(address.partition("@")[0] for addresses, _ in self.taken for address in addresses)


@pytest.fixture
def smtp(settings):
    server = MailServer(free_port())
    settings.MAIL, settings.PUBLIC_URL = True, urlsplit("https://bench.example.org")
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    yield server
    if server.running:
        server.running.stop()


def with_addresses(contest, *names, verified=True):
    for name in names:
        user = contest.world.user(name, contest.protocol, email=f"{name}@example.org")
        EmailAddress.objects.create(user=user, email=user.email, verified=verified, primary=True)


def later():
    Job.objects.update(lease_until=None)
    drain()


def test_announcement_stands_on_the_page_and_in_the_api_as_text_until_it_is_deleted(contest):
    contest.world.user("ada", contest.protocol)
    page, text = contest.organise + "announcements/", "<script>x</script> See https://example.org/rules"
    form_on(contest.browser, page, "Announce").post(contest.browser, text=text)
    for browser, address in ((contest.world.browser(), contest.page), (contest.of("ada"), "/notices/")):
        assert "&lt;script&gt;x" in browser.get(address).text
    assert [each["text"] for each in contest.call("get", "announcements/", by=None).json()] == [text]
    assert [each["text"] for each in contest.call("get", "/api/v1/notices/", by="ada").json()["results"]] == [
        text
    ]
    assert not Job.objects.exists()
    confirm(contest.browser, form_on(contest.browser, page, "Delete").post(contest.browser))
    assert (contest.call("get", "announcements/", by=None).json(), contest.notices("ada")) == ([], [])


@pytest.mark.parametrize(
    ("visibility", "told"), [("public", ["approved", "waiting"]), ("entrants", ["approved"]), ("draft", [])]
)
def test_announcement_reaches_only_those_who_may_see_the_dataset(contest, visibility, told):
    contest.call("post", "entry/", {}, by="waiting")
    for name in ("approved", "suspended"):
        contest.world.user(name, contest.protocol)
    contest.press("Suspend", "suspended")
    contest.edit(visibility=visibility)
    contest.call("post", "announcements/", {"text": "Welcome."})
    assert sorted(notice.user.username for notice in Notice.objects.exclude(announcement=None)) == told
    assert contest.call("get", "announcements/", by="waiting").status_code == (
        200 if "waiting" in told else 404
    )


def test_marking_as_read_spares_what_came_since(contest):
    ada = contest.world.browser(contest.world.user("ada", contest.protocol))
    announce(contest.dataset, "The first.", None)
    form = form_on(ada, "/", "Mark as read")
    announce(contest.dataset, "The second.", None)
    assert form.post(ada, next="//example.org/").url == "/notices/"
    assert [text in ada.get("/").text for text in ("The first.", "The second.")] == [False, True]


def test_worker_mails_each_entrant_alone(contest, smtp):
    names = [f"lab{number:02}" for number in range(12)]
    with_addresses(contest, *names, "quiet")
    with_addresses(contest, "unconfirmed", verified=False)
    contest.of("quiet").post("/notices/mail/", {"off": ""})
    smtp.start()
    contest.call("post", "announcements/", {"text": "Verlängert.\nBcc: all@example.org\n.\nThe end."})
    assert smtp.taken == []
    drain()
    assert (smtp.names, Job.objects.count()) == (names, 0)
    for addresses, mail in smtp.taken:
        assert ([mail["To"]], mail["Bcc"], len(re.findall(r"lab\d\d", str(mail)))) == (addresses, None, 1)
        assert "Verlängert." in mail["Subject"]
        assert f"https://bench.example.org{contest.page}#announcements" in mail.get_content()
        assert "The end." in mail.get_content()


def test_action_stands_and_its_mail_waits_while_the_mail_server_is_down(contest, smtp, settings):
    with_addresses(contest, "ada")
    contest.press("Suspend", "ada", reason="Two accounts")
    for _ in range(5):
        later()
    assert (contest.entrant("ada").standing, Job.objects.get().lease_until > timezone.now()) == (
        "suspended",
        True,
    )
    assert contest.world.score("bea", contest.protocol).status == "scored"
    settings.METRICS_TOKEN = "synthetic"
    gauges = contest.world.browser().get("/metrics", headers={"Authorization": "Bearer synthetic"}).text
    ages = dict(
        re.findall(r"^facebench_oldest_(job|mail)_seconds(?:\S*small\S*)? (\S+)", gauges, re.MULTILINE)
    )
    assert (float(ages["job"]), float(ages["mail"]) > 0) == (0, True)
    smtp.start()
    later()
    ((_, mail),) = smtp.taken
    assert ("Two accounts" in mail.get_content(), len(contest.notices("ada"))) == (True, 1)


@pytest.mark.parametrize(
    ("answer", "at_first", "at_last"),
    [
        ("hang up", ["ada"], ["ada", "bea", "cy"]),
        ("450 Try later", ["ada", "cy"], ["ada", "bea", "cy"]),
        ("550 No such user", ["ada", "cy"], ["ada", "cy"]),
    ],
)
def test_trouble_with_one_mail_neither_loses_nor_doubles_another(contest, smtp, answer, at_first, at_last):
    with_addresses(contest, "ada", "bea", "cy")
    smtp.answers["bea@example.org"] = answer
    smtp.start()
    announce(contest.dataset, "Welcome.", None)
    drain()
    assert smtp.names == at_first
    smtp.answers.clear()
    later()
    assert (smtp.names, Job.objects.count()) == (at_last, 0)


def test_nothing_is_mailed_of_what_was_rolled_back_deleted_or_is_days_old(contest, smtp):
    with_addresses(contest, "ada")
    smtp.start()
    announce(contest.dataset, "Old.", None)
    Job.objects.update(created_at=timezone.now() - timedelta(days=4))
    with transaction.atomic():
        announce(contest.dataset, "A dry run.", None)
        transaction.set_rollback(True)
    contest.call("delete", f"announcements/{announce(contest.dataset, 'A slip.', None).id}/")
    drain()
    assert (smtp.taken, Job.objects.count(), contest.notices("ada")) == ([], 0, ["Old."])
