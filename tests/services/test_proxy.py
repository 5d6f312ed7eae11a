"""deploy/Caddyfile under the real Caddy, started as the compose file starts it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.servers import free_port
from tests.services.cluster import Proxy, compose_config
from tests.services.contest import OPEN


@pytest.fixture(scope="module")
def behind(seeded, program, tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("proxy"), f"https://127.0.0.1:{free_port()}/"
    variables = {"FACEBENCH_PUBLIC_URL": url, "FACEBENCH_SECRET_KEY": "a", "POSTGRES_PASSWORD": "b"}
    service = json.loads(compose_config(folder, program, **variables).stdout)["services"]["proxy"]
    with (
        seeded("--no-worker", PUBLIC_URL=url) as site,
        Proxy(folder / "caddy", program, service, site) as proxy,
    ):
        yield site, proxy


def test_public_url_may_end_in_a_slash(behind):
    client = behind[1].client()
    assert client.get("/healthz").text == "ok\n"
    assert client.get("/account/login/").headers["Strict-Transport-Security"] == "max-age=31536000"


def test_during_a_restart_a_page_waits_and_an_upload_can_be_sent_again(behind, contest):
    site, proxy = behind

    def upload():
        return proxy.client(contest.tokens[0]).upload(OPEN, contest.file(), headers={"Idempotency-Key": "a"})

    contest.file()
    site.stop()
    with ThreadPoolExecutor(2) as pool:
        page, sent = pool.submit(proxy.client().get, "/healthz"), pool.submit(upload)
        site.start()
    assert page.result().text == "ok\n"
    # Which of the two depends on Caddy's version.
    assert sent.result().status_code == 202 or "may be restarting" in sent.result().text
    assert upload().is_success
    assert site.query("SELECT count(*) FROM evaluation_submission") == [(1,)]
