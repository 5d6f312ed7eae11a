"""Mails notices from a worker, one message to each person. While the mail server is down, the jobs wait."""

import logging
import smtplib
from contextlib import suppress
from datetime import timedelta

from allauth.account.models import EmailAddress
from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.urls import reverse
from django.utils import timezone

from benchmark.accounts.models import Notice, User
from evaluation.jobs.queue import add_job, excuse, finish, held, is_spent, waiting
from evaluation.jobs.watch import watched
from evaluation.models import Job, Work

logger = logging.getLogger(__name__)
# So few that an upload never waits long behind them.
BATCH = 10
SHORTEST_WAIT, LONGEST_WAIT = timedelta(seconds=20), timedelta(minutes=30)
GIVE_UP_AFTER = timedelta(days=3)


def _addresses() -> QuerySet[EmailAddress]:
    wanted = Q(user__wants_mail=True, user__is_active=True)
    found: QuerySet[EmailAddress] = EmailAddress.objects.filter(wanted, verified=True, primary=True)
    return found


def queue_mail(notices: list[Notice], users: QuerySet[User]) -> None:
    if not settings.MAIL:
        return
    reached = set(_addresses().filter(user__in=users).values_list("user", flat=True))
    ids = [notice.id for notice in notices if notice.user_id in reached]
    for start in range(0, len(ids), BATCH):
        batch = {"notices": ids[start : start + BATCH]}
        add_job(Work.MAIL, f"mail {ids[start]}", batch, queue="small", owner="")


def send(job: Job) -> None:
    if is_spent(job) or timezone.now() - job.created_at > GIVE_UP_AFTER:
        logger.error("%s is given up. Its notices are still shown on the site.", job)
    elif settings.MAIL:
        try:
            with watched(job):
                done = _send_all(job)
        except OSError as error:
            logger.warning("The mail server is out of reach (%s). The mail waits.", type(error).__name__)
            # Each of the others would hold the worker for a timeout of its own.
            waiting(job.queue).filter(kind=Work.MAIL).update(lease_until=Now() + _wait(job))
            done = False
        if not done:
            held(job).update(lease_until=Now() + _wait(job))
            excuse(job)
            return
    finish(job)


def _wait(job: Job) -> timedelta:
    """As long again as it has waited so far."""
    return min(max(timezone.now() - job.created_at, SHORTEST_WAIT), LONGEST_WAIT)


def _send_all(job: Job) -> bool:
    """Strikes each notice off the job as it leaves, so that another attempt does not send it again."""
    found = Notice.objects.filter(id__in=job.arguments["notices"]).select_related("dataset", "announcement")
    addresses = dict(_addresses().filter(user__in=found.values("user")).values_list("user", "email"))
    notices = [notice for notice in found.order_by("id") if notice.user_id in addresses]
    left = [notice.id for notice in notices]
    server = get_connection()
    try:
        server.open()
        for notice in notices:
            if _is_settled(server, notice, addresses[notice.user_id]):
                left.remove(notice.id)
            if not held(job).update(arguments={"notices": left}):
                break
    finally:
        with suppress(OSError):
            server.close()
    return not left


def _is_settled(server: BaseEmailBackend, notice: Notice, address: str) -> bool:
    """False if the server asks to try this one later. An address that it refuses holds up no other."""
    try:
        server.send_messages([_message(notice, address)])
    except smtplib.SMTPRecipientsRefused as refusal:
        code = min(code for code, _ in refusal.recipients.values())
    except smtplib.SMTPDataError as refusal:
        code = refusal.smtp_code
    else:
        return True
    logger.warning("The mail server answered %s to notice %s.", code, notice.id)
    return code >= 500


def _message(notice: Notice, address: str) -> EmailMessage:
    site = settings.PUBLIC_URL
    root = f"{site.scheme}://{site.netloc}" if site.netloc else ""
    text = str(notice)
    summary = " ".join(text.split())
    summary = summary if len(summary) <= 70 else summary[:69] + "…"
    lines = [text, "", *([root + notice.path, ""] if root else []), "-- "]
    lines += ["You can turn these mails off under Notices.", root and root + reverse("notices")]
    # The same id on each attempt lets a mail program drop the copy that a worker's crash can cause.
    sent_id = f"<notice-{notice.id}-{notice.created_at:%Y%m%d%H%M%S%f}@{site.hostname or 'localhost'}>"
    return EmailMessage(
        f"{settings.ACCOUNT_EMAIL_SUBJECT_PREFIX}{' '.join(notice.dataset.title.split())}: {summary}",
        "\n".join(lines).strip(),
        to=[address],
        headers={"Message-ID": sent_id, "Auto-Submitted": "auto-generated"},
    )
