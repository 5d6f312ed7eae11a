"""Settles a rejection's question, and reads the same file again without a second upload."""

import hashlib
from datetime import datetime
from http import HTTPStatus

from django.db.models import Q
from django.utils import timezone

from benchmark.accounts.models import User
from benchmark.errors.refusals import Refused
from evaluation.models import Submission, Work
from evaluation.submissions.rules import slots, why_shut
from evaluation.submissions.storage import GONE, kept_file
from evaluation.submissions.submitting import READING, submit, submit_embeddings
from facebench.tables.problems import Question

KEPT = (*READING, "name", "setting", "paper_url", "code_url", "private", "check_only", "declared", "baseline")


def why_no_choice(asked: Submission) -> str | None:
    """None while an answer to its question could be taken."""
    if not asked.file:
        return GONE
    if asked.check_only or asked.baseline:
        return None
    protocol, now = asked.protocol, timezone.now()
    if reason := why_shut(protocol, asked.team, now):
        return reason
    if protocol.sealed and not asked.upload:
        left = slots(protocol, asked.team, now)
        return None if left.today or left.extra else "Your team has no submission left just now."
    return None


def choose(asked: Submission, choice: str, user: User, *, now: datetime) -> Submission:
    """A new submission, under every rule of an upload that is sent now.

    Embeddings go again to every protocol that asked the same, and the first of those submissions is given.
    """
    question = Question.from_json(asked.question) if asked.question else None
    if not question or choice not in question.choices:
        raise Refused("That is not one of the choices for this file.", status=HTTPStatus.CONFLICT)
    draft = Submission(
        protocol=asked.protocol,
        created_at=now,
        # The same choice, made again from an old page, must not spend a second slot.
        idempotency_key=hashlib.sha256(f"{asked.upload or asked.id} {choice}".encode()).hexdigest(),
        **{name: getattr(asked, name) for name in KEPT} | {question.option: question.value(choice)},
    )
    if made := asked.team.submissions.filter(idempotency_key=draft.idempotency_key).first():
        return made
    with kept_file(asked) as file:
        if not asked.metric:
            return submit(draft, file, user)
        asking = asked.siblings().filter(Q(question__isnull=False) | Q(job__kind=Work.UPLOAD))
        slugs = [each.protocol.slug for each in asking if each.truth.sealed]
        return submit_embeddings(draft, asked.protocol.dataset, slugs, file, user)[0]
