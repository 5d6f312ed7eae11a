"""Each file under deploy/ against its own program's checker. test_cluster.py runs what they describe."""

import getpass
import json
import os
import subprocess
from pathlib import Path

import pytest

from facebench.cli.main import main
from tests.servers import FACEBENCH
from tests.services.cluster import DEPLOY, compose_config
from tests.services.contest import ROOT


def test_compose_needs_its_secrets_and_publishes_the_proxy_alone(tmp_path, program):
    assert "required variable" in compose_config(tmp_path / "blank", program).stderr
    done = compose_config(tmp_path / "filled", program, FACEBENCH_SECRET_KEY="a", POSTGRES_PASSWORD="b")
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]


def test_dockerfile_parses_copies_what_is_there_and_drops_root():
    steps = pytest.importorskip("dockerfile").parse_file(str(DEPLOY / "Dockerfile"))
    copied = {source for step in steps if step.cmd == "COPY" and not step.flags for source in step.value[:-1]}
    let_in = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    assert copied == let_in
    assert all((ROOT / source).exists() for source in copied)
    last = {step.cmd: step.value for step in steps}
    assert int(last["USER"][0]) > 0
    name, *arguments = last["CMD"]
    assert main.get_command(None, name).make_context(name, arguments).params["host"] == "0.0.0.0"


def test_caddy_has_nothing_to_say_about_its_file(tmp_path, program):
    command = [program("caddy"), "adapt", "--validate", "--config", DEPLOY / "Caddyfile"]
    done = subprocess.run(command, env={"HOME": str(tmp_path)}, capture_output=True, text=True, check=True)
    assert "warn" not in done.stderr.lower()
    assert "127.0.0.1:8000" in done.stdout


def test_systemd_has_nothing_to_say_about_the_units(tmp_path, program):
    units = [tmp_path / path.name for path in DEPLOY.glob("facebench*")]
    for unit in units:
        text = (DEPLOY / unit.name).read_text()
        unit.write_text(text.replace("/opt/facebench/bin", str(Path(FACEBENCH).parent)))
    done = subprocess.run([program("systemd-analyze"), "verify", *units], capture_output=True, text=True)
    assert (len(units), done.returncode, "facebench" in done.stderr) == (3, 0, False), done.stderr


def test_admin_script_has_the_units_environment(tmp_path):
    url = "s3://key:a$b@bucket?endpoint=https://host&region=here"
    lines = [
        "# FACEBENCH_SIGNUP=open",
        f"FACEBENCH_STORAGE_URL={url}",
        "",
        ' FACEBENCH_EMAIL_FROM = "A <a@b>" ',
    ]
    (tmp_path / "env").write_text("\n".join(lines))
    unit = [line.split("=", 1) for line in (DEPLOY / "facebench.service").read_text().splitlines()]
    expected = dict(line[1].split("=") for line in unit if line[0] == "Environment")
    (settings,) = (line[1].removeprefix("-") for line in unit if line[0] == "EnvironmentFile")
    script = (DEPLOY / "admin.sh").read_text().replace(settings, str(tmp_path / "env"))
    script = script.replace("user=facebench", f"user={getpass.getuser()}")
    script = script.replace("/opt/facebench/bin/facebench", "env")
    printed = subprocess.check_output(["sh", "-c", script], env={"PATH": os.environ["PATH"]}, text=True)
    found = dict(line.split("=", 1) for line in printed.splitlines() if line.startswith(("FACE", "TMP")))
    assert found == expected | {"FACEBENCH_STORAGE_URL": url, "FACEBENCH_EMAIL_FROM": "A <a@b>"}
    # On Debian 13, /tmp is memory.
    assert found["TMPDIR"] == "/var/tmp"
