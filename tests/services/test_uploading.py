"""One web process and its clients: slow ones, rude ones and ones that lose the answer."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from select import poll

import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmark.config.connection_pool import SENDERS, THREADS
from tests.servers import Client, wait_for
from tests.services.contest import OPEN, SEALED

UPLOAD = Client.address(OPEN) + "submissions/"


@pytest.fixture(scope="module")
def site(seeded):
    with seeded(METRICS_TOKEN="watcher") as site:
        yield site


def named(site, name):
    return site.query(f"SELECT id FROM evaluation_submission WHERE name = '{name}'")


def form(name, content):
    part = '--edge\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n'
    head = part.format("name", "") + name + "\r\n" + part.format("file", '; filename="scores.csv"')
    return head.encode() + content + b"\r\n--edge--\r\n"


def begin(site, token, length, path=UPLOAD, method="POST", **headers):
    """A request whose headers are sent, and none of its body."""
    connection = HTTPConnection("127.0.0.1", site.port, timeout=120)
    headers |= {"Content-Type": "multipart/form-data; boundary=edge", "Authorization": f"Bearer {token}"}
    connection.request(method, path, headers=headers | ({"Content-Length": length} if length else {}))
    return connection


def test_more_slow_uploaders_than_threads_hold_up_no_reader(site, contest):
    body, answered = form("Slow", contest.file()), poll()
    with ExitStack() as stack:
        slow = {}
        for _ in range(THREADS + 20):
            connection = stack.enter_context(closing(begin(site, contest.tokens[0], len(body))))
            slow[connection.sock.fileno()] = connection
            answered.register(connection.sock, 1)
        wait_for(lambda: len(answered.poll(0)) == len(slow) - SENDERS)
        turned_away = [slow.pop(number).getresponse() for number, _ in answered.poll(0)]
        assert {(answer.status, answer.headers["Retry-After"]) for answer in turned_away} == {(503, "5")}

        assert site.client(contest.tokens[1]).board(OPEN)["primary"] == "accuracy"

        _, patient = slow.popitem()
        patient.send(body)
        contest.check(site.client(contest.tokens[0]).outcome(json.load(patient.getresponse())["id"]))
    wait_for(lambda: site.client().post(UPLOAD, content=b"x").status_code == 401)
    assert len(named(site, "Slow")) == 1


def test_upload_that_breaks_off_leaves_nothing(site, contest):
    body = form("Broken", contest.file())
    with closing(begin(site, contest.tokens[0], len(body))) as connection:
        connection.send(body[: len(body) // 2])
        connection.sock.shutdown(socket.SHUT_WR)
        while connection.sock.recv(4096):
            pass
    contest.check(site.client(contest.tokens[0]).score(OPEN, contest.file()))
    assert not named(site, "Broken")
    assert "ERROR" not in site.log.read_text()


@pytest.mark.parametrize(
    ("method", "path", "sent"),
    [
        ("POST", UPLOAD, 0),
        ("POST", UPLOAD, 60_000_000),
        ("POST", "/account/", 60_000_000),
        ("PATCH", "/api/v1/submissions/00000000-0000-0000-0000-000000000000/", 0),
    ],
)
def test_refusal_of_a_large_body_reaches_a_client_that_is_still_sending(site, contest, method, path, sent):
    with closing(begin(site, contest.tokens[0], 60_000_000, path, method)) as connection:
        connection.send(bytes(sent))
        answer = connection.getresponse()
        assert answer.status == 413
        assert b"over the limit" in answer.read()


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/datasets/open/protocols/view2/submit/", {}, 302),
        ("/datasets/open/protocols/view2/submit/", {"X-Facebench-Upload": "1"}, 200),
        ("/account/", {"Referer": "/account/"}, 303),
    ],
)
def test_way_to_another_page_reaches_a_browser_that_is_still_sending(site, path, headers, status):
    for _ in range(8):
        with closing(begin(site, "none", 60_000_000, path, **headers)) as connection:
            connection.send(bytes(60_000_000))
            answer = connection.getresponse()
            assert (answer.status, answer.headers["Location"][:9]) == (status, "/account/")


def test_upload_to_a_contest_holds_the_reveal_back_until_it_breaks_off(site, contest):
    def arriving():
        return site.query("SELECT id FROM benchmark_arrival")

    with closing(begin(site, contest.tokens[0], 5000, Client.address(SEALED) + "submissions/")) as connection:
        connection.send(form("Broken", b"id,similarity")[:50])
        wait_for(arriving)
    wait_for(lambda: not arriving())


def test_body_in_chunks_is_refused_by_name(site, contest):
    with closing(begin(site, contest.tokens[0], None, **{"Transfer-Encoding": "chunked"})) as connection:
        answer = connection.getresponse()
        assert (answer.status, "Content-Length" in json.load(answer)["detail"]) == (411, True)


def test_simultaneous_retries_with_one_key_make_one_submission(site, contest):
    client, key = site.client(contest.tokens[2]), {"Idempotency-Key": "once"}
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: client.upload(OPEN, contest.file(), "Once", headers=key), range(8)))
    assert (
        len({answer.raise_for_status().json()["id"] for answer in answers}) == len(named(site, "Once")) == 1
    )
    assert client.upload(OPEN, contest.file(seed=1), "Once", headers=key).status_code == 409
    assert len(list(site.home.glob("files/uploads/*"))) == len(
        site.query("SELECT id FROM evaluation_submission")
    )


def test_submit_command_that_loses_the_answer_makes_one_submission(site, contest, tmp_path):
    posts = []

    class LosesFirstAnswer(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = site.client().request(
                self.command, self.path, content=body, headers=self.headers.items()
            )
            if self.command == "POST":
                posts.append(answer.status_code)
                if len(posts) == 1:
                    return
            self.send_response(answer.status_code)
            self.send_header("Content-Type", answer.headers["Content-Type"])
            self.end_headers()
            self.wfile.write(answer.content)

        do_POST = do_GET

    (tmp_path / "scores.csv").write_bytes(contest.file())
    with HTTPServer(("127.0.0.1", 0), LosesFirstAnswer) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        options = ["--name", "Retried", "--json", "--url", f"http://127.0.0.1:{proxy.server_port}"]
        done = site.run("submit", OPEN, tmp_path / "scores.csv", *options, token=contest.tokens[3])
        proxy.shutdown()
    assert posts == [202, 202]
    assert json.loads(done.stdout)["metrics"]["auc"]["value"] == pytest.approx(contest.auc())
    assert len(named(site, "Retried")) == 1


def test_metrics_need_their_token_and_count_the_submissions(site, contest):
    site.client(contest.tokens[4]).score(OPEN, b"id,score\n1,2\n")
    assert {site.client(token).get("/metrics").status_code for token in (None, contest.tokens[0])} == {404}
    families = text_string_to_metric_families(site.client("watcher").get("/metrics").text)
    values = {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
    assert values["facebench_submissions", "rejected"] == 1
    assert values["facebench_queue_depth", "large"] == values["facebench_oldest_job_seconds", "large"] == 0
    assert values["facebench_scoring_seconds_sum",] > 0


def test_second_server_on_the_port_is_refused(site):
    done = site.run("serve", "--port", site.port, check=False)
    assert (done.returncode, "Address already in use" in done.stderr) == (1, True)
