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

[parameters]
"path.dataset" = {{ dictionary = "dataset", probability = 0.9 }}
"path.protocol" = {{ dictionary = "protocol", probability = 0.9 }}
"path.id" = {{ dictionary = "submission", probability = 0.9 }}
"query.a" = {{ dictionary = "submission", probability = 0.9 }}
"query.b" = {{ dictionary = "submission", probability = 0.9 }}
"""
EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES", "10")


@pytest.mark.parametrize("form", FORMS)
def test_no_answer_is_a_server_error_or_breaks_the_schema(form, request, tmp_path):
    database = request.getfixturevalue("postgres").new_database() if form == "postgresql" else ""
    site = Site(tmp_path, "--processes", 1, DATABASE_URL=database, UPLOAD_RATE="100000/hour")
    contest = Contest(site)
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
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/api/schema/"),
            *("--seed=1", f"--max-examples={EXAMPLES}", f"--checks={CHECKS}", "--suppress-health-check=all"),
            *("--phases=coverage,fuzzing", "--request-timeout=120", "--no-color"),
            f"--header=Authorization: Bearer {contest.tokens[0]}",
        ]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=1500, check=False
        )
        print(done.stdout)
        assert done.returncode == 0, done.stderr
        assert len(site.query("SELECT id FROM evaluation_submission")) > len(files)
    assert "ERROR" not in site.log.read_text()
