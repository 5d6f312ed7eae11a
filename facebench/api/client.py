"""Uploads answers to a server, and waits for the worker's answer."""

import io
import os
import re
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NoReturn

import httpx

from facebench.api.files import as_csv, as_file, embeddings_file
from facebench.api.results import ServerResult, UploadResults
from facebench.scoring.result import Json, Result
from facebench.tables.problems import Problem, Question, Rejected, Unclear

if TYPE_CHECKING:
    from facebench.embeddings.space import MetricName
    from facebench.predictions.format import Polarity

LOCAL_URL = "http://127.0.0.1:8000"
TRIES = 6
UNAVAILABLE = (502, 503, 504)
PROTOCOL = re.compile(r"([\w-]+)/([\w-]+)/?")
DATASET = re.compile(r"([\w-]+)(?:/([\w-]+))?/?")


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
        declared: Mapping[str, float | str] | None = None,
        baseline: bool = False,
    ) -> ServerResult:
        """Submits to a protocol such as `lfw/view2`, and waits. `answers` is as for `Protocol.score`.

        A sealed protocol takes answers with no ids only with `in_order`. `declared` holds what its tracks
        ask for, such as `{"parameters": 1.2}`. `baseline` is for the dataset's organisers.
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
            baseline=baseline,
            **_declared(declared),
        )
        return _result(submission)

    def submit_embeddings(
        self,
        dataset: str,
        vectors: object,
        *,
        name: str,
        images: Iterable[object] | None = None,
        metric: "MetricName | None" = None,
        protocols: Sequence[str] = (),
        in_order: bool = False,
        private: bool = False,
        setting: str | None = None,
        paper_url: str | None = None,
        code_url: str | None = None,
        declared: Mapping[str, float | str] | None = None,
        baseline: bool = False,
    ) -> UploadResults:
        """Submits to each open protocol of a dataset such as `lfw`, or to one such as `lfw/view2`, and waits.

        `vectors` and `images` are as for `Protocol.score_embeddings`. Raises only if no protocol is scored.
        """
        fields = {
            "name": name,
            "private": private,
            "setting": setting,
            "paper_url": paper_url,
            "code_url": code_url,
            "baseline": baseline,
            **_declared(declared),
        }
        ended = self._upload_embeddings(
            dataset, "", vectors, images, protocols, metric=metric, in_order=in_order, **fields
        )
        return UploadResults(
            {each["protocol"]: _result(each) for each in ended if each["status"] == "scored"},
            {each["protocol"]: _problems(each) for each in ended if each["status"] != "scored"},
        )

    def check_embeddings(
        self,
        dataset: str,
        vectors: object,
        *,
        images: Iterable[object] | None = None,
        metric: "MetricName | None" = None,
        protocols: Sequence[str] = (),
        in_order: bool = False,
    ) -> list[Json]:
        """The server's answer for each protocol, which spends no quota. Raises if the file fits none."""
        return self._upload_embeddings(
            dataset, "checks/", vectors, images, protocols, metric=metric, in_order=in_order
        )

    def progress(self, share: float) -> None:
        """Called while the server works through the tiles of all pairs, for a subclass to show."""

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

    def apply(
        self,
        file: str | os.PathLike[str],
        *,
        dry_run: bool = False,
        correct: bool = False,
        publish: bool = False,
    ) -> tuple[list[str], list[str]]:
        """Applies a challenge file with an organiser's token, and waits. Gives the changes and the notes."""
        from facebench.api.challenge import lists_of

        file, options = Path(file), {"dry_run": dry_run, "correct": correct, "publish": publish}
        with lists_of(file) as lists, self._session() as client:

            def post() -> httpx.Response:
                with ExitStack() as stack:
                    sent = [("challenge", file), *(("lists", path) for path in lists.values())]
                    files = [
                        (field, (path.name, stack.enter_context(self.open(path)))) for field, path in sent
                    ]
                    return client.post(
                        f"{self.url}/api/v1/challenges/", data={"paths": list(lists), **options}, files=files
                    )

            # Asking first names a wrong address or token before a large file is sent.
            _ask(partial(client.get, f"{self.url}/api/v1/submissions/"), self.url, tries=1)
            ended = self._ended(client, f"imports/{_ask(post, self.url)['id']}/")
        if ended["status"] != "done":
            raise Rejected(*map(Problem, ended["messages"]))
        return ended["changes"], ended["messages"]

    def open(self, file: Path) -> IO[bytes]:
        """Called for each try. A subclass can watch the upload's progress here."""
        return file.open("rb")

    def _upload(self, protocol: str, endpoint: str, answers: object, **fields: str | bool | None) -> Json:
        if not (slugs := PROTOCOL.fullmatch(protocol)):
            raise Rejected(Problem("Name the protocol as DATASET/PROTOCOL, such as lfw/view2."))
        address = f"{self.url}/api/v1/datasets/{slugs[1]}/protocols/{slugs[2]}/"
        (submission,) = self._send(address, f"{endpoint}/", as_file(answers), fields)
        if submission["status"] != "scored":
            _refuse(submission)
        return submission

    def _upload_embeddings(
        self,
        dataset: str,
        endpoint: str,
        vectors: object,
        images: Iterable[object] | None,
        protocols: Sequence[str],
        **fields: Any,
    ) -> list[Json]:
        if not (slugs := DATASET.fullmatch(dataset)):
            raise Rejected(Problem("Name the dataset, such as lfw, or one protocol, such as lfw/view2."))
        fields["protocols"] = slugs[2] or (protocols if isinstance(protocols, str) else ",".join(protocols))
        with embeddings_file(vectors, images) as file:
            ended = self._send(f"{self.url}/api/v1/datasets/{slugs[1]}/embeddings/", endpoint, file, fields)
        if len(ended) > 1 and all(each["left_out"] for each in ended):
            raise Rejected(*(Problem(f"{each['protocol']}: {_problems(each)[0]}") for each in ended))
        if not any(each["status"] == "scored" for each in ended):
            _refuse(min(ended, key=lambda each: each["left_out"]))
        return ended

    def _send(self, address: str, endpoint: str, file: object, fields: dict[str, Any]) -> list[Json]:
        """The upload's submissions, once each has ended."""
        name, size, opened = self._content(file)
        data = {field: value for field, value in fields.items() if value}
        # The same key on every try, so that a lost answer cannot make a second submission.
        key = {"Idempotency-Key": uuid.uuid4().hex}
        with self._session() as client:

            def post() -> httpx.Response:
                with opened() as stream:
                    return client.post(
                        address + endpoint, data=data, files={"file": (name, stream)}, headers=key
                    )

            # Asking first names a wrong address, token or size before a large file is sent.
            asked = {"baseline": True} if data.get("baseline") else {}
            limit = _ask(partial(client.get, address, params=asked), self.url, tries=1)["upload_bytes"]
            if size > limit:
                raise Rejected(Problem(f"The file is over this protocol's limit of {limit:,} bytes."))
            accepted = _ask(post, self.url)
            return [
                self._ended(client, f"submissions/{each['id']}/")
                for each in accepted.get("submissions", [accepted])
            ]

    def _session(self) -> httpx.Client:
        headers = {"Authorization": f"Bearer {self._token}"}
        return httpx.Client(headers=headers, timeout=httpx.Timeout(120, connect=10))

    def _ended(self, client: httpx.Client, path: str) -> Json:
        """A submission or an import, once no worker is at it."""
        poll, pause = f"{self.url}/api/v1/{path}", 0.01
        while (job := _ask(partial(client.get, poll), poll))["status"] in ("queued", "running", "working"):
            if job.get("progress") is not None:
                self.progress(job["progress"])
            time.sleep(pause)
            pause = min(pause * 1.2, 2)
        return job

    def _content(self, file: object) -> tuple[str, int, Callable[[], IO[bytes]]]:
        """The upload's name and size, and a function that opens it."""
        if isinstance(file, Path):
            return file.name, file.stat().st_size, partial(self.open, file)
        content = as_csv(file)
        return "answers.csv", len(content), partial(io.BytesIO, content)


def _declared(declared: Mapping[str, float | str] | None) -> dict[str, str]:
    """As form fields. A text, so that 0 is sent too."""
    return {f"declared.{key}": str(value) for key, value in (declared or {}).items() if value is not None}


def _result(submission: Json) -> ServerResult:
    place = {key: submission[key] for key in ("id", "url", "rank", "unranked", "decimals")}
    return ServerResult(**vars(Result.from_json(submission["result"])), **place)


def _problems(submission: Json) -> tuple[Problem, ...]:
    return tuple(Problem(**problem) for problem in submission["problems"])


def _refuse(submission: Json) -> NoReturn:
    if question := submission.get("question"):
        raise Unclear(*_problems(submission), question=Question.from_json(question))
    if submission["status"] == "rejected":
        raise Rejected(*_problems(submission))
    raise ServerError(" ".join(map(str, _problems(submission))))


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
