"""What a contest needs of real processes and of each database."""

import json
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.servers import Site, wait_for

TRUTH = "id,label\n" + "".join(f"face{row}.jpg,{'xy'[row % 2]}\n" for row in range(20))
ANSWERS = TRUTH.replace("label", "class")
CORRECTED = TRUTH.replace("face0.jpg,x", "face0.jpg,y")


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else ""
    return Site(tmp_path, "--processes", 1, DATABASE_URL=url)


def python(site, *arguments):
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, *map(str, arguments)], env=site.env, cwd=root, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def import_table(site, text, *options, check=True):
    path = site.log.with_name("truth.csv")
    path.write_text(text)
    return site.run("import", "table", path, "--task", "classification", *options, check=check)


def test_first_upload_and_a_correction_that_adds_trials_never_both_win(site, tmp_path):
    rounds = json.loads(python(site, "-m", "tests.services.race", tmp_path, 12))
    assert {tuple(each) for each in rounds} <= {(False, 4, "scored"), (True, 5, "rejected")}


def test_ijb_b_does_not_replace_ijb_c(site, tmp_path):
    lines = [f"{a} {100 + b} {a == b:d}" for a in range(6) for b in range(6)]
    first, second = (tmp_path / f"{release}_template_pair_label.txt" for release in ("ijbc", "ijbb"))
    first.write_text("\n".join(lines))
    second.write_text("\n".join(lines[:24]))
    site.run("import", "ijb", first, "--open")
    truths = "SELECT id, truth_id FROM benchmark_protocol"
    with site:
        before = site.query(truths)
        refused = site.run("import", "ijb", second, "--open", check=False)
        assert refused.returncode == 1
        assert "12 of 36 trials removed" in refused.stderr
        assert site.query(truths) == before


def test_late_upload_correction_and_retry_through_the_real_server(site):
    import_table(site, TRUTH, "--open")
    with site:
        token = site.add_user("lab")["token"]
        api = site.client(token)
        sent = upload_across_the_close(site, token)
        assert api.outcome(sent)["status"] == "scored"
        assert api.upload("table/main", ANSWERS).status_code == 403

        def accuracy():
            return api.board("table/main")["results"][0]["metrics"]["accuracy"]["value"]

        refused = import_table(site, CORRECTED, check=False)
        assert refused.returncode == 1
        assert "1 label changed, 0 of 20 trials removed, 0 slices lost, 1 entry to rescore" in refused.stderr
        answers = site.home / f"files/answers/{sent}.npy"
        away = answers.rename(site.home / "away.npy")
        import_table(site, CORRECTED, "--correct")
        wait_for(lambda: site.query("SELECT id FROM evaluation_job WHERE failure != ''"))
        assert (accuracy(), api.outcome(sent)["status"]) == (1, "scored")
        away.rename(answers)
        assert "up to date" in site.run("rescore", "table/main").stdout
        assert accuracy() == 0.95


def upload_across_the_close(site, token):
    part = '--edge\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n{}\r\n'
    body = (
        part.format("name", "", "Late") + part.format("file", '; filename="a.csv"', ANSWERS) + "--edge--\r\n"
    )
    headers = {
        "Authorization": f"Bearer {token}",
        "Content-Type": "multipart/form-data; boundary=edge",
        "Content-Length": len(body),
        "Expect": "100-continue",
    }
    with closing(HTTPConnection("127.0.0.1", site.port, timeout=60)) as connection:
        connection.request("POST", site.client().address("table/main") + "submissions/", headers=headers)
        # The server asks for the body once it has begun on the request.
        assert connection.sock.recv(4096).startswith(b"HTTP/1.1 100")
        connection.send(body[:40].encode())
        closes = datetime.now(UTC)
        site.query(f"UPDATE benchmark_phase SET closes_at = '{closes}'")
        connection.send(body[40:].encode())
        answer = connection.getresponse()
        assert answer.status == 202, answer.read()
        return json.load(answer)["id"]
