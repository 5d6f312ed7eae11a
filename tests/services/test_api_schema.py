"""Schemathesis against a running server. SCHEMATHESIS_EXAMPLES sets how many cases each operation gets."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import Site
from tests.services.contest import FORMS, OPEN, SEALED, Contest

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)
# Real names most of the time, so that the cases get past the 404.
CONFIG = """
[dictionaries]
dataset.values = ["open", "sealed"]
protocol.values = ["view2"]
submission.values = {ids}
username.values = ["team1", "team2", "olga"]
phase.values = ["main"]
number.values = [1, 2, 3]

[parameters]
"path.dataset" = {{ dictionary = "dataset", probability = 0.9 }}
"path.protocol" = {{ dictionary = "protocol", probability = 0.9 }}
"path.phase" = {{ dictionary = "phase", probability = 0.9 }}
"path.id" = {{ dictionary = "submission", probability = 0.9 }}
"path.username" = {{ dictionary = "username", probability = 0.7 }}
"body.username" = {{ dictionary = "username", probability = 0.7 }}
"path.team" = {{ dictionary = "number", probability = 0.7 }}
"path.announcement" = {{ dictionary = "number", probability = 0.7 }}
"query.a" = {{ dictionary = "submission", probability = 0.9 }}
"query.b" = {{ dictionary = "submission", probability = 0.9 }}
"""
EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES", "10")


def fuzz(site, folder, token, choice):
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/api/schema/", choice),
        *("--seed=1", f"--max-examples={EXAMPLES}", f"--checks={CHECKS}", "--suppress-health-check=all"),
        *("--phases=coverage,fuzzing", "--request-timeout=120", "--no-color"),
        f"--header=Authorization: Bearer {token}",
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=1500, check=False)
    print(done.stdout)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("form", FORMS)
def test_no_answer_is_a_server_error_or_breaks_the_schema(form, request, tmp_path):
    database = request.getfixturevalue("postgres").new_database() if form == "postgresql" else ""
    site = Site(tmp_path, "--processes", 1, DATABASE_URL=database, UPLOAD_RATE="100000/hour")
    contest = Contest(site)
    organiser = site.add_user("olga", "--organises", "open", "--organises", "sealed")["token"]
    with site:
        client = site.client(contest.tokens[0])
        files = [
            (OPEN, contest.file()),
            (OPEN, contest.file(seed=1)),
            (SEALED, contest.file(SEALED)),
            (OPEN, b"?"),
        ]
        ids = [client.score(*file, f"Method {number}")["id"] for number, file in enumerate(files)]
        (tmp_path / "schemathesis.toml").write_text(CONFIG.format(ids=ids))
        fuzz(site, tmp_path, contest.tokens[0], "--exclude-tag=organising")
        fuzz(site, tmp_path, organiser, "--include-tag=organising")
        assert site.query("SELECT id FROM benchmark_notice")
        assert len(site.query("SELECT id FROM evaluation_submission")) > len(files)
    assert "ERROR" not in site.log.read_text()
