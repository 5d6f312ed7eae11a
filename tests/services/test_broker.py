"""Celery on a real Redis: its certificate, and machines whose clocks differ."""

import subprocess
import sys

import pytest

from tests.servers import Redis, Service, Site, Worker
from tests.services.contest import OPEN

CONNECT = """
from benchmark.config.startup import start
start()
from benchmark.config.celery import app
app.connection_for_write().ensure_connection(max_retries=0)
"""
SLOW_BEAT = """
from datetime import timedelta
from benchmark.config.startup import start
start()
from benchmark.config.celery import app
now = app.now
app.now = lambda: now() - timedelta(hours=1)
app.start(["--quiet", "beat"])
"""


@pytest.fixture(scope="module")
def redis(tmp_path_factory, program):
    """With TLS alone, under a self-signed certificate for 127.0.0.1."""
    folder = tmp_path_factory.mktemp("redis")
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        [program("openssl"), *request.split(), *names], cwd=folder, check=True, capture_output=True
    )
    server = Redis(folder, program)
    server.command += ["--port", "0", "--tls-port", str(server.port), "--tls-auth-clients", "no"]
    server.command += ["--tls-cert-file", "cert.pem", "--tls-key-file", "key.pem"]
    server.trusting = f"?ssl_ca_certs={folder / 'cert.pem'}"
    with server:
        yield server


@pytest.mark.parametrize(
    ("host", "query", "refusal"),
    [
        ("127.0.0.1", "", "certificate verify failed"),
        ("localhost", "{trusting}", "Hostname mismatch"),
        ("127.0.0.1", "?ssl_cert_reqs=none", None),
    ],
)
def test_certificate_is_checked_unless_the_url_says_not_to(redis, tmp_path, host, query, refusal):
    site = Site(
        tmp_path, BROKER_URL=f"rediss://{host}:{redis.port}/0" + query.format(trusting=redis.trusting)
    )
    done = subprocess.run([sys.executable, "-c", CONNECT], env=site.env, capture_output=True, text=True)
    assert refusal in done.stderr if refusal else done.returncode == 0, done.stderr


def test_sweep_from_a_slow_clock_starts_a_job_that_has_no_message(redis, seeded, contest, tmp_path):
    url = f"rediss://127.0.0.1:{redis.port}/0{redis.trusting}"
    # The site knows no broker, so only the sweep can tell the worker of its job.
    with seeded("--no-worker") as site:
        client = site.client(contest.tokens[0])
        queued = client.upload(OPEN, contest.file()).raise_for_status().json()
        worker = Worker(tmp_path, site, "--only", "small", "--processes", 1, BROKER_URL=url)
        with worker, Service(tmp_path, [sys.executable, "-c", SLOW_BEAT], env=worker.options["env"]):
            contest.check(client.outcome(queued["id"]))
