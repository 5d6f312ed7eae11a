"""Settles a rejection's question, and reads the same file again without a second upload."""

import hashlib
from datetime import datetime
from http import HTTPStatus

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Q

from benchmark.accounts.models import User
from benchmark.errors.refusals import Refused
from evaluation.models import Submission, Work
from evaluation.submissions.submitting import READING, submit, submit_embeddings
from facebench.tables.problems import Question

KEPT = (*READING, "name", "setting", "paper_url", "code_url", "private", "check_only", "declared", "baseline")


def choose(asked: Submission, choice: str, user: User, *, now: datetime) -> Submission:
    """A new submission, under every rule of an upload that is sent now.

    Embeddings go again to every protocol that asked the same, and the first of those submissions is given.
    """
    question = Question.from_json(asked.question) if asked.question else None
    if not question or choice not in question.choices:
        raise Refused("That is not one of the choices for this file.", status=HTTPStatus.CONFLICT)
    if not (asked.file and default_storage.exists(asked.file)):
        raise Refused("This file is no longer kept. Upload it again.", status=HTTPStatus.GONE)
    draft = Submission(
        protocol=asked.protocol,
        created_at=now,
        # The same choice, made again from an old page, must not spend a second slot.
        idempotency_key=hashlib.sha256(f"{asked.upload or asked.id} {choice}".encode()).hexdigest(),
        **{name: getattr(asked, name) for name in KEPT} | {question.option: question.value(choice)},
    )
    if made := asked.team.submissions.filter(idempotency_key=draft.idempotency_key).first():
        return made
    with default_storage.open(asked.file) as stored:
        file = UploadedFile(stored, asked.file_name, size=stored.size)
        if not asked.metric:
            return submit(draft, file, user)
        asking = asked.siblings().filter(Q(question__isnull=False) | Q(job__kind=Work.UPLOAD))
        slugs = [each.protocol.slug for each in asking if each.truth.sealed]
        return submit_embeddings(draft, asked.protocol.dataset, slugs, file, user)[0]
