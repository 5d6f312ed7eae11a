import zipfile
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from tests.servers import Client, Site, wait_for
from tests.services.contest import OPEN, SEALED

JOBS = "SELECT id FROM evaluation_job"


def rows(client, protocol):
    answer = client.board(protocol)
    found = answer["results"]
    while answer["next"]:
        answer = client.get(answer["next"]).json()
        found += answer["results"]
    return found


def test_backup_under_load_restores_to_the_same_boards(seeded, contest, tmp_path):
    file, done, acknowledged = tmp_path / "backup.zip", Event(), []

    def load(number):
        """Format checks too, as their files are deleted while the backup runs."""
        client = site.client(contest.tokens[number])
        for seed in range(100 * number, 100 * number + 50):
            content = contest.file(seed=seed)
            client.post(Client.address(OPEN) + "checks/", files={"file": content}).raise_for_status()
            acknowledged.append(
                client.upload(OPEN, content, f"Method {seed}").raise_for_status().json()["id"]
            )
            if done.wait(0.1):
                return

    with seeded() as site, ThreadPoolExecutor(3) as pool:
        for number in range(3):
            site.client(contest.tokens[number]).score(SEALED, contest.file(SEALED, number))
        uploaders = [pool.submit(load, number) for number in range(3)]
        before = set(wait_for(lambda: len(acknowledged) > 5 and acknowledged))
        site.run("backup", file)
        done.set()
        assert [uploader.result() for uploader in uploaders] == [None] * 3
        wait_for(lambda: not site.query(JOBS), 300)
        sealed, everything = rows(site.client(), SEALED), rows(site.client(), OPEN)
    assert file.stat().st_mode & 0o077 == 0

    restored = Site(tmp_path / "restored", "--processes", 1)
    restored.run("restore", file)
    with restored:
        wait_for(lambda: not restored.query(JOBS), 300)
        client = restored.client(contest.tokens[0])
        assert rows(client, SEALED) == sealed
        kept = [(row["submission"], row["metrics"]) for row in rows(client, OPEN)]
        assert before <= dict(kept).keys()
        assert kept == [
            (row["submission"], row["metrics"]) for row in everything if row["submission"] in dict(kept)
        ]
        assert client.get("/api/v1/compare/", params={"a": kept[0][0], "b": kept[1][0]}).is_success
        assert restored.query("SELECT DISTINCT status FROM evaluation_submission") == [("scored",)]
    assert (restored.home / "secret-key").read_text() == (site.home / "secret-key").read_text()


def test_what_would_lose_data_is_refused(seeded, tmp_path):
    site, empty, file = seeded(), Site(tmp_path / "empty"), tmp_path / "backup.zip"
    site.run("backup", file)
    damaged = bytearray(file.read_bytes())
    damaged[len(damaged) // 2] ^= 0xFF
    (tmp_path / "damaged.zip").write_bytes(damaged)
    zipfile.ZipFile(tmp_path / "other.zip", "w").close()
    shared = Site(tmp_path / "shared", DATABASE_URL="postgres://127.0.0.1:1/none")
    for where, *arguments, message in [
        (site, "backup", file, "exists"),
        (site, "backup", tmp_path / "no/folder.zip", "No such file"),
        (site, "restore", file, "has a database"),
        (empty, "backup", tmp_path / "new.zip", "no database"),
        (shared, "backup", tmp_path / "new.zip", "not the whole server"),
        (empty, "restore", tmp_path / "other.zip", "not a backup"),
        (empty, "restore", tmp_path / "damaged.zip", "damaged"),
    ]:
        done = where.run(*arguments, check=False)
        assert (done.returncode, message in done.stderr, done.stderr.count("\n")) == (1, True, 1), done.stderr
    empty.run("restore", file)
    assert empty.query("SELECT count(*) FROM benchmark_dataset") == [(3,)]
