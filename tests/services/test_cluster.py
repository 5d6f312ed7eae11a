"""Many machines: a TLS proxy, web, Celery workers, beat, PostgreSQL, Redis and S3."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psycopg
import pytest

from benchmark.config.connection_pool import CONNECTIONS
from tests.servers import Postgres, is_gone, paused, wait_for
from tests.services.cluster import Cluster
from tests.services.contest import LARGE, OPEN, SEALED

BLOCKED = "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock'"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, program):
    with Postgres(program) as postgres, ExitStack() as stack:
        yield Cluster(stack, tmp_path_factory.mktemp("cluster"), program, postgres)


@pytest.fixture
def client(cluster):
    return cluster.proxy.client(cluster.contest.tokens[0])


@contextmanager
def down(service):
    service.crash()
    try:
        yield
    finally:
        service.start()


@contextmanager
def last_attempt_under_way(cluster, client, protocol=OPEN):
    """Gives the id of an upload that has had two attempts, and whose third waits for a table's lock."""
    with paused(cluster.worker.role("worker")):
        queued = client.upload(protocol, cluster.contest.file(protocol)).raise_for_status().json()
        cluster.web.query("UPDATE evaluation_job SET attempt = 2")
        holder = psycopg.connect(cluster.web.env["FACEBENCH_DATABASE_URL"])
        holder.execute("LOCK TABLE evaluation_storedresult")
    try:
        wait_for(lambda: cluster.web.query(BLOCKED), 300)
        yield queued["id"]
    finally:
        holder.close()


def test_workers_score_from_the_bucket_and_share_no_disk(cluster, client):
    contest = cluster.contest
    scored = client.score(OPEN, contest.file())
    contest.check(scored)
    assert client.score(SEALED, contest.file(SEALED))["rank"] == 1
    assert client.get(client.address(OPEN) + "trials.csv").text.count("\n") == 6001
    assert scored["url"].startswith(cluster.proxy.url)
    stored = cluster.bucket.client().get_object(Bucket="facebench", Key=f"site/uploads/{scored['id']}")
    assert stored["Body"].read() == contest.file()
    assert not list(cluster.web.home.parents[1].glob("*/home/files"))


def test_public_url_secures_the_site(cluster):
    browser, user = cluster.proxy.client(), cluster.web.add_user("ada")
    page = browser.get("/account/login/")
    assert page.headers["Strict-Transport-Security"] == "max-age=31536000"
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    fields = {
        "login": "ada",
        "password": user["password"],
        "csrfmiddlewaretoken": browser.cookies["csrftoken"],
    }
    assert (
        browser.post("/account/login/", data=fields, headers={"Origin": cluster.proxy.url}).status_code == 302
    )
    assert {cookie.name for cookie in browser.cookies.jar if cookie.secure} >= {"csrftoken", "sessionid"}
    direct = cluster.web.client()
    assert direct.get("/").headers["Location"] == f"{cluster.proxy.url}/"
    assert (
        direct.get("/", headers={"Host": "other.example.org", "X-Forwarded-Proto": "https"}).status_code
        == 400
    )


def test_size_refusal_comes_through_the_proxy(client):
    assert client.upload(OPEN, bytes(40_000_000)).status_code == 413


def test_crowd_takes_no_more_connections_than_there_are_turns(cluster, client):
    """Each request waits for the same lock, so all want a connection at once."""
    with ThreadPoolExecutor(90) as pool:
        with psycopg.connect(cluster.web.env["FACEBENCH_DATABASE_URL"]) as holder:
            holder.execute("LOCK TABLE benchmark_dataset")
            answers = [pool.submit(client.get, "/api/v1/datasets/") for _ in range(90)]
            wait_for(lambda: len(cluster.web.query(BLOCKED)) >= CONNECTIONS)
        assert {answer.result().status_code for answer in answers} == {200}
    ((connections,),) = cluster.web.query("SELECT count(*) FROM pg_stat_activity WHERE client_port > 0")
    assert CONNECTIONS <= connections <= 2 * CONNECTIONS + 6


def test_upload_with_the_broker_down_is_scored_when_it_returns(cluster, client):
    with down(cluster.redis):
        queued = client.upload(OPEN, cluster.contest.file()).raise_for_status().json()
        assert client.get("/healthz").is_success
    cluster.contest.check(client.outcome(queued["id"]))


def test_worker_that_ends_a_job_with_the_broker_down_takes_more_afterwards(cluster, client):
    """On the large queue, which has one worker."""
    file = cluster.contest.file(LARGE)
    with ExitStack() as outage:
        with last_attempt_under_way(cluster, client, LARGE) as queued:
            outage.enter_context(down(cluster.redis))
        cluster.contest.check(client.outcome(queued), LARGE)
    cluster.contest.check(client.score(LARGE, file), LARGE)


def test_outage_of_the_database_costs_an_upload_no_attempt(cluster, client):
    secret = "0123456789abcdef" * 2
    # With a session's cookie, every page asks the database.
    client.cookies["sessionid"] = secret
    with last_attempt_under_way(cluster, client) as queued, down(cluster.postgres):
        for answer in (
            client.upload(OPEN, b"x"),
            client.get("/healthz"),
            client.get(f"/datasets/open/join/{secret}/"),
        ):
            assert answer.status_code == 503
        assert "cannot reach its database" in client.get("/").text
    # Every connection of the web processes is stale by now.
    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(lambda _: client.get("/api/v1/datasets/").status_code, range(60))) == {200}
    cluster.contest.check(client.outcome(queued))
    logs = "".join(service.log.read_text() for service in (cluster.web, cluster.worker, cluster.proxy))
    assert "Status 503 at /datasets/<slug:dataset>/join/" in logs
    assert not re.search("|".join([secret, "sec/ret", "sec%2Fret", *cluster.contest.tokens]), logs)


def test_stopping_the_workers_costs_an_upload_no_attempt(cluster, client):
    with last_attempt_under_way(cluster, client) as queued:
        family = cluster.worker.family()
        cluster.worker.stop(signal.SIGTERM)
        wait_for(lambda: all(map(is_gone, family)))
    cluster.worker.start()
    cluster.contest.check(client.outcome(queued))


def test_outage_of_the_bucket_refuses_new_uploads_and_fails_no_old_one(cluster, client):
    count = "SELECT count(*) FROM evaluation_submission"
    with ExitStack() as outage:
        with paused(cluster.worker.role("worker")):
            queued = client.upload(OPEN, cluster.contest.file()).raise_for_status().json()["id"]
            cluster.web.query("UPDATE evaluation_job SET attempt = 2")
            outage.enter_context(down(cluster.bucket))
        before = cluster.web.query(count)
        refused = client.upload(OPEN, b"x")
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
        assert cluster.web.query(count) == before
        wait_for(lambda: cluster.web.query("SELECT id FROM evaluation_job WHERE excused > 0"))
    cluster.contest.check(client.outcome(queued))
