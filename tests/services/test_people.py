"""Rulings that meet uploads, and each other, on a real server with PostgreSQL and mail."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.servers import Site, free_port, wait_for
from tests.services.contest import SEALED, Contest
from tests.services.mail import mail_server

DATASET = "/api/v1/datasets/sealed/"


@pytest.fixture(scope="module")
def running(postgres, tmp_path_factory):
    port = free_port()
    settings = {"DATABASE_URL": postgres.new_database(), "EMAIL_URL": f"smtp://127.0.0.1:{port}"}
    site = Site(tmp_path_factory.mktemp("people"), "--processes", 2, UPLOAD_RATE="1000/hour", **settings)
    site.env["FACEBENCH_PUBLIC_URL"] = site.url
    contest = Contest(site)
    tokens = [site.add_user(name, "--organises", "sealed")["token"] for name in ("olga", "oscar")]
    with site, mail_server(port) as inbox:
        yield site, contest, list(map(site.client, tokens)), inbox
    assert "ERROR" not in site.log.read_text()


def test_board_agrees_with_the_standings_after_rulings_among_uploads(running):
    site, contest, (olga, oscar), _ = running
    names = [f"team{number}" for number in range(4)]
    site.query("UPDATE benchmark_dataset SET asks_affiliation = true")

    def upload(number):
        client = site.client(contest.tokens[number])
        for seed in range(4):
            yield client.post(DATASET + "entry/", json={"affiliation": f"Lab {seed}"}).status_code
            yield client.upload(SEALED, contest.file(SEALED, seed)).status_code

    def rule(client, order):
        for name in order:
            for ruling in ("suspended", "approved"):
                yield client.post(f"{DATASET}entrants/{name}/ruling/", json={"ruling": ruling}).status_code
            team = client.get(f"{DATASET}entrants/{name}/").json()["team_id"]
            yield client.patch(f"{DATASET}teams/{team}/", json={"extra_slots": len(order)}).status_code

    with ThreadPoolExecutor(6) as pool:
        work = [*map(upload, range(4)), rule(olga, names * 2), rule(oscar, names[::-1])]
        statuses = {status for each in pool.map(list, work) for status in each}
    assert {200, 202} <= statuses <= {200, 202, 403}
    olga.post(f"{DATASET}entrants/team0/ruling/", json={"ruling": "suspended"}).raise_for_status()
    wait_for(lambda: not site.query("SELECT id FROM evaluation_job"))
    scored = {row["team"] for row in olga.get(DATASET + "protocols/view2/results/").json()["results"]}
    assert {row["team"] for row in olga.board(SEALED)["results"]} == scored - {"team0"} != set()


def test_name_that_postgresql_cannot_hold_is_not_found(running):
    olga = running[2][0]
    calls = [("GET", "entrants"), ("DELETE", "invitations"), ("DELETE", "organisers")]
    assert [olga.request(method, f"{DATASET}{kind}/a%00b/").status_code for method, kind in calls] == [
        404
    ] * 3


def test_worker_mails_an_announcement(running):
    site, _, (olga, _), inbox = running
    site.query(
        'INSERT INTO account_emailaddress (user_id, email, verified, "primary") '
        "SELECT id, username || '@example.org', true, true FROM benchmark_user WHERE username LIKE 'team4_'"
    )
    assert olga.post(DATASET + "announcements/", json={"text": "Welcome."}).status_code == 201
    wait_for(lambda: len(inbox) == 10)
    assert set(inbox.values()) == {f"{site.url}/datasets/sealed/#announcements"}


def test_two_organisers_who_remove_each_other_leave_one(running):
    site, _, (olga, oscar), _ = running
    with ThreadPoolExecutor(2) as pool:
        calls = [
            pool.submit(by.delete, f"{DATASET}organisers/{name}/")
            for by, name in ((olga, "oscar"), (oscar, "olga"))
        ]
    assert [call.result().status_code for call in calls].count(204) == 1
    assert site.query("SELECT count(*) FROM benchmark_dataset_organisers") == [(1,)]
