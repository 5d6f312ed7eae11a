"""What format 1 did not record about an entry is filled in by the upgrade."""

import sqlite3
import zipfile
from contextlib import closing

from tests.formats.restored import BACKUP, ORGANISER, RECORD
from tests.servers import Site

DATABASE = "facebench.sqlite3"


def with_history(folder):
    """The fixture, with rows as format 1 wrote them for terms and a suspension."""
    with zipfile.ZipFile(BACKUP) as backup:
        path = backup.extract(DATABASE, folder)
    with closing(sqlite3.connect(path)) as database, database:
        (dataset,) = database.execute(
            "SELECT id FROM benchmark_dataset WHERE slug = 'running-ratings'"
        ).fetchone()
        people = database.execute(
            "SELECT entrant.id, username FROM benchmark_entrant entrant JOIN benchmark_user account "
            f"ON account.id = user_id WHERE dataset_id = {dataset} AND approved ORDER BY entrant.id"
        ).fetchall()
        (_, accepted), (entrant, suspended) = people[:2]
        database.executescript(f"""
            UPDATE benchmark_dataset SET entry_terms = 'Research only.' WHERE id = {dataset};
            UPDATE benchmark_entrant SET accepted_terms_at = iif(id = {people[0][0]}, created_at, NULL)
                WHERE dataset_id = {dataset};
            UPDATE benchmark_entrant SET approved = 0 WHERE id = {entrant};
            INSERT INTO benchmark_auditentry (dataset_id, actor, action, created_at)
                VALUES ({dataset}, '{ORGANISER}', 'Suspended {suspended}', '2026-01-01');
        """)
    with zipfile.ZipFile(BACKUP) as backup, zipfile.ZipFile(folder / "older.zip", "w") as older:
        older.comment = backup.comment
        older.write(path, DATABASE)
        for name in set(backup.namelist()) - {DATABASE}:
            older.writestr(name, backup.read(name))
    return folder / "older.zip", accepted, suspended


def test_accepted_terms_stay_accepted_and_a_suspension_is_told_from_a_wait(tmp_path):
    backup, accepted, suspended = with_history(tmp_path)
    site = Site(tmp_path, "--processes", 1, "--no-worker")
    site.run("restore", backup)
    with site, site.client(RECORD["accounts"][ORGANISER]["token"]) as client:
        entrants = client.get("/api/v1/datasets/running-ratings/entrants/").json()
        teams = client.get("/api/v1/datasets/running-ratings/teams/").json()
    assert [each["username"] for each in entrants if not each["owes_terms"]] == [accepted]
    assert [each["username"] for each in entrants if each["standing"] == "suspended"] == [suspended]
    assert [each["standing"] for each in entrants].count("waiting") == 1
    assert not any(team["suspended"] for team in teams)
