"""Keeps an organiser's files while they answer a question. No row names them, so the sweep ends them."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self

from django.core import signing
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from benchmark.errors.refusals import Refused
from evaluation.jobs.orphans import YOUNG
from evaluation.organiser.forms import on_disk

PENDING = "pending"


@dataclass(frozen=True)
class HeldFiles:
    # Each file's stored name and its own.
    files: Sequence[tuple[str, str | None]]
    # Plain JSON that is kept with them.
    choices: Any = None

    @classmethod
    def hold(cls, uploads: Sequence["UploadedFile[bytes]"], choices: Any = None) -> Self:
        files = [(default_storage.save(f"{PENDING}/{secrets.token_hex(16)}", f), f.name) for f in uploads]
        return cls(files, choices)

    def token(self, *, salt: str) -> str:
        return signing.dumps(vars(self), salt=salt)

    @classmethod
    def of_token(cls, token: str, *, salt: str) -> Self:
        gone = Refused("These files are no longer held. Upload them again.", status=HTTPStatus.CONFLICT)
        try:
            held = cls(**signing.loads(token, salt=salt, max_age=YOUNG))
        except signing.BadSignature:
            raise gone from None
        if not all(default_storage.exists(stored) for stored, _ in held.files):
            raise gone
        return held

    @contextmanager
    def paths(self) -> Iterator[list[Path]]:
        with ExitStack() as stack:
            opened = [
                UploadedFile(stack.enter_context(default_storage.open(stored)), name)
                for stored, name in self.files
            ]
            yield stack.enter_context(on_disk(opened))

    def delete(self) -> None:
        for stored, _ in self.files:
            default_storage.delete(stored)
