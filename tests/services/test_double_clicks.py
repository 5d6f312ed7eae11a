"""One form sent several times at the same moment, to two web processes."""

import csv
import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmark.config.connection_pool import CONNECTIONS
from facebench.synthetic.datasets import write_table
from tests.servers import Site, wait_for

PASSWORD = "a long synthetic phrase"
# More than both processes have connections, which those who wait must not use up.
CLICKS = 2 * CONNECTIONS + 2


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else ""
    with Site(tmp_path, DATABASE_URL=url) as site:
        yield site


def click(site, browser, address, files=None, **fields):
    """The one answer that all clicks get. As in a browser, only the last one's cookies are kept."""
    fields["csrfmiddlewaretoken"] = re.search(r'token" value="(\w+)', browser.get(address).text)[1]
    together = threading.Barrier(CLICKS)

    def send(_):
        with site.client() as client:
            client.cookies = browser.cookies
            together.wait()
            return client.post(address, data=fields, files=files)

    with ThreadPoolExecutor(CLICKS) as pool:
        answers = list(pool.map(send, range(CLICKS)))
    seen = {(answer.status_code, answer.headers.get("Location"), answer.text) for answer in answers}
    assert (len(seen), answers[0].is_error) == (1, False), seen
    browser.cookies.extract_cookies(answers[-1])
    return answers[-1]


def test_each_form_acts_once_and_every_click_gets_its_answer(site, tmp_path):
    browser, slugs = site.client(), "datasets/mine/protocols/main/"
    click(site, browser, "/account/signup/", username="olga", password1=PASSWORD, password2=PASSWORD)
    site.query("UPDATE benchmark_user SET is_organiser = true")

    lists = {"lists": ("table.csv", write_table(tmp_path).paths[0].read_bytes())}
    table = {"title": "Mine", "slug": "mine", "kind": "table", "task": "regression", "labels": "open"}
    assert click(site, browser, "/organise/new/", lists, **table).is_redirect
    assert wait_for(lambda: site.query("SELECT status FROM evaluation_import") == [("done",)])
    sample = {"file": ("sample.csv", browser.get(f"/api/v1/{slugs}sample.csv").content)}
    click(site, browser, f"/{slugs}submit/", sample, name="Method")
    token = re.search(r"FACEBENCH_TOKEN=(\w+)", click(site, browser, "/account/", name="Laptop").text)[1]
    assert site.client(token).get("/api/v1/submissions/").json()["count"] == 1
    assert site.query("SELECT count(*) FROM benchmark_token") == [(1,)]

    roster = {"roster": ("roster.csv", "\n".join(["username", *(f"s{n}" for n in range(30))]).encode())}
    logins = click(site, browser, "/organise/datasets/mine/roster/", roster).text
    passwords = [row["password"] for row in csv.DictReader(io.StringIO(logins))]
    assert len(set(passwords)) == 30
    assert click(site, site.client(), "/account/login/", login="s0", password=passwords[0]).is_redirect
    stored = str(site.query("SELECT * FROM benchmark_sentform") + site.query("SELECT * FROM django_session"))
    assert not any(secret in stored for secret in (token, PASSWORD, *passwords))

    new = {"oldpassword": PASSWORD, "password1": PASSWORD + "2", "password2": PASSWORD + "2"}
    click(site, browser, "/account/password/change/", **new)
    assert browser.get("/account/").status_code == 200
