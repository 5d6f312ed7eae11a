"""A home that has been damaged says what is wrong with it, and can be put right."""

import sqlite3
import subprocess
from contextlib import closing

from tests.servers import Site, wait_for
from tests.services.contest import LARGE


def refusal(site, *arguments):
    done = site.run(*arguments, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


def test_killed_restore_starts_no_empty_site_and_can_be_run_again(seeded, tmp_path):
    site, new, file = seeded(), Site(tmp_path / "new"), tmp_path / "backup.zip"
    # Keeps the restore at work for long enough to be caught.
    with (site.home / "files/ballast").open("wb") as ballast:
        ballast.truncate(200 << 20)
    site.run("backup", file)
    with subprocess.Popen([new.executable, "restore", file], env=new.env) as restoring:
        wait_for(lambda: any(new.home.glob("files/.draft-*")), pause=0.001)
        restoring.kill()
    for command in (["serve", "--port", new.port], ["user", "add", "ada"], ["backup", tmp_path / "b.zip"]):
        assert "run `facebench restore` again" in refusal(new, *command)
    new.run("restore", file)
    assert not any(new.home.rglob(".draft-*"))
    (new.home / "files/ballast").unlink()
    new.add_user("ada", "--enter", "open")


def test_damaged_database_is_not_backed_up_in_silence(seeded, tmp_path):
    site, file = seeded(), tmp_path / "backup.zip"
    with closing(sqlite3.connect(site.home / "facebench.sqlite3")) as database:
        (page,) = database.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'benchmark_user'"
        ).fetchone()
        (size,) = database.execute("PRAGMA page_size").fetchone()
    with (site.home / "facebench.sqlite3").open("r+b") as database:
        database.seek((page - 1) * size)
        database.write(bytes(size))
    assert "database is damaged" in refusal(site, "backup", file)
    assert not file.exists()


def test_lost_truth_is_named_by_backup_and_serve_and_restored_by_an_import(seeded, contest, tmp_path):
    site = seeded()
    ((name,),) = site.query("SELECT truth_file FROM benchmark_truthversion ORDER BY id DESC LIMIT 1")
    (site.home / "files" / name).unlink()
    assert f"Missing: files/{name}\nError" in refusal(site, "backup", tmp_path / "partial.zip")
    assert (tmp_path / "partial.zip").exists()
    with site:
        assert f"The truth file of {LARGE} is lost" in site.log.read_text()
        client = site.client(contest.tokens[0])
        queued = client.upload(LARGE, contest.file(LARGE)).raise_for_status().json()
        wait_for(lambda: "is not in the storage" in site.log.read_text())
        lists = contest.folder / "ijbc_template_pair_label.txt"
        assert f"{LARGE}: restored" in site.run("import", "ijb", lists, "--slug", "large").stdout
        contest.check(client.outcome(queued["id"]), LARGE)
    site.run("backup", tmp_path / "whole.zip")
