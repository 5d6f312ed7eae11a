"""Uploads answers to a server, and waits for the worker's answer."""

import io
import os
import re
import time
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

import httpx

from facebench.api.files import as_csv, as_file
from facebench.api.results import ServerResult
from facebench.scoring.result import Json, Result
from facebench.tables.problems import Problem, Question, Rejected, Unclear

if TYPE_CHECKING:
    from facebench.predictions.format import Polarity

LOCAL_URL = "http://127.0.0.1:8000"
TRIES = 6
UNAVAILABLE = (502, 503, 504)
PROTOCOL = re.compile(r"([\w-]+)/([\w-]+)/?")


class ServerError(RuntimeError):
    """The server is out of reach, or turned the request down: a wrong token, a spent quota, a close."""


class Client:
    """`url` and `token` default to FACEBENCH_URL and FACEBENCH_TOKEN."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self.url = (url or os.environ.get("FACEBENCH_URL") or LOCAL_URL).rstrip("/")
        self._token = (token or os.environ.get("FACEBENCH_TOKEN", "")).strip()
        if not (self._token.isalnum() and self._token.isascii()):
            raise Rejected(Problem(f"Set FACEBENCH_TOKEN to a token from {self.url}/account/."))

    def submit(
        self,
        protocol: str,
        answers: object,
        *,
        name: str,
        polarity: "Polarity | None" = None,
        column: str | None = None,
        in_order: bool = False,
        private: bool = False,
        setting: str | None = None,
        paper_url: str | None = None,
        code_url: str | None = None,
    ) -> ServerResult:
        """Submits to a protocol such as `lfw/view2`, and waits. `answers` is as for `Protocol.score`.

        A sealed protocol takes answers with no ids only with `in_order`.
        """
        submission = self._upload(
            protocol,
            "submissions",
            answers,
            name=name,
            polarity=polarity,
            column=column,
            in_order=in_order,
            private=private,
            setting=setting,
            paper_url=paper_url,
            code_url=code_url,
        )
        place = {key: submission[key] for key in ("id", "url", "rank", "unranked", "decimals")}
        return ServerResult(**vars(Result.from_json(submission["result"])), **place)

    def check(
        self,
        protocol: str,
        answers: object,
        *,
        polarity: "Polarity | None" = None,
        column: str | None = None,
        in_order: bool = False,
    ) -> Json:
        """Asks whether the format is right, which spends no quota. Gives the server's answer."""
        return self._upload(protocol, "checks", answers, polarity=polarity, column=column, in_order=in_order)

    def open(self, file: Path) -> IO[bytes]:
        """Called for each try. A subclass can watch the upload's progress here."""
        return file.open("rb")

    def _upload(self, protocol: str, endpoint: str, answers: object, **fields: str | bool | None) -> Json:
        if not (slugs := PROTOCOL.fullmatch(protocol)):
            raise Rejected(Problem("Name the protocol as DATASET/PROTOCOL, such as lfw/view2."))
        address = f"{self.url}/api/v1/datasets/{slugs[1]}/protocols/{slugs[2]}/"
        name, size, opened = self._content(as_file(answers))
        data = {field: value for field, value in fields.items() if value}
        # The same key on every try, so that a lost answer cannot make a second submission.
        key = {"Idempotency-Key": uuid.uuid4().hex}
        headers = {"Authorization": f"Bearer {self._token}"}
        with httpx.Client(headers=headers, timeout=httpx.Timeout(120, connect=10)) as client:

            def post() -> httpx.Response:
                with opened() as stream:
                    return client.post(
                        f"{address}{endpoint}/", data=data, files={"file": (name, stream)}, headers=key
                    )

            # Asking first names a wrong address, token or size before a large file is sent.
            limit = _ask(partial(client.get, address), self.url, tries=1)["upload_bytes"]
            if size > limit:
                raise Rejected(Problem(f"The file is over this protocol's limit of {limit:,} bytes."))
            submission = _ask(post, self.url)
            poll, pause = f"{self.url}/api/v1/submissions/{submission['id']}/", 0.01
            while submission["status"] in ("queued", "running"):
                time.sleep(pause)
                pause = min(pause * 1.2, 2)
                submission = _ask(partial(client.get, poll), poll)
        problems = [Problem(**problem) for problem in submission["problems"]]
        if question := submission.get("question"):
            raise Unclear(*problems, question=Question.from_json(question))
        if submission["status"] == "rejected":
            raise Rejected(*problems)
        if submission["status"] != "scored":
            raise ServerError(" ".join(map(str, problems)))
        return submission

    def _content(self, file: object) -> tuple[str, int, Callable[[], IO[bytes]]]:
        """The upload's name and size, and a function that opens it."""
        if isinstance(file, Path):
            return file.name, file.stat().st_size, partial(self.open, file)
        content = as_csv(file)
        return "answers.csv", len(content), partial(io.BytesIO, content)


def _ask(request: Callable[[], httpx.Response], url: str, tries: int = TRIES) -> Json:
    for attempt in range(tries):
        time.sleep(2**attempt - 1)
        try:
            response = request()
        except (httpx.TransportError, httpx.InvalidURL) as error:
            message = f"No facebench server answers at {url} ({str(error) or type(error).__name__})."
            continue
        message = f"No facebench server answers at {url} (status {response.status_code})."
        if response.has_redirect_location:
            message = f"{url} redirects to {response.headers['Location']}. Set FACEBENCH_URL to that server."
        elif response.headers.get("Content-Type") == "application/json":
            answer: Json = response.json()
            if response.is_success:
                return answer
            message = answer.get("detail", message)
        if response.status_code not in UNAVAILABLE:
            break
    raise ServerError(message)
