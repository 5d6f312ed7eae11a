"""The datasets of format 1 are challenges with phases, on SQLite and on PostgreSQL.

Each test leaves the home's answers as it found them.
"""

import io
import sqlite3
import subprocess
import sys
import tomllib
import zipfile
from contextlib import ExitStack, closing

import polars as pl
import psycopg
import pytest
import tomli_w
from PIL import Image

import facebench
from tests.formats.answers import READERS, assert_lasted, differences, digest, read_boards, read_protocols
from tests.formats.restored import BACKUP, DATASETS, METRICS_TOKEN, ORGANISER, RECORD, TWO_SETTINGS, Restored
from tests.servers import Site, wait_for

TOKEN = RECORD["accounts"][ORGANISER]["token"]
MAP = "secret-image-names.csv"
FORMAT_1_SCHEMA = """
from benchmark.config.startup import start
start()
from django.core.management import call_command
call_command("migrate", "benchmark", "0002")
call_command("migrate", "evaluation", "0001")
"""


def copy_rows(source, url):
    with closing(sqlite3.connect(source)) as old, psycopg.connect(url, options="-c timezone=UTC") as new:
        names = old.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for (table,) in names:
            if table.startswith(("benchmark_", "evaluation_")):
                rows = old.execute(f"SELECT * FROM {table}")
                columns = ", ".join(f'"{column[0]}"' for column in rows.description)
                with new.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
        new.execute("SELECT setval(oid, 1000000) FROM pg_class WHERE relkind = 'S'")


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def home(request, tmp_path_factory):
    """PostgreSQL gets the rows in the schema of format 1, so that every later migration runs on them."""
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else ""
    settings = {"DATABASE_URL": url, "METRICS_TOKEN": METRICS_TOKEN}
    site = Site(tmp_path_factory.mktemp("format-1"), "--processes", 1, **settings)
    with zipfile.ZipFile(BACKUP) as backup:
        backup.extractall(site.home)
    if url:
        subprocess.run([sys.executable, "-c", FORMAT_1_SCHEMA], env=site.env, cwd=site.home, check=True)
        copy_rows(site.home / "facebench.sqlite3", url)
    with site, ExitStack() as stack:
        home = Restored(site, stack)
        wait_for(home.is_idle, 300, pause=0.2)
        assert site.query("SELECT id FROM evaluation_job") == []
        yield home


def get(home, slug, path=""):
    return home.api[ORGANISER].get(f"/api/v1/datasets/{slug}/{path}").raise_for_status()


def apply(home, folder, text, **options):
    (folder / "challenge.toml").write_text(text, encoding="utf-8")
    changes, _ = facebench.Client(home.site.url, TOKEN).apply(folder / "challenge.toml", **options)
    wait_for(home.is_idle)
    return changes


def recorded(part):
    return {key: each for key, each in RECORD["answers"][part].items() if key != TWO_SETTINGS}


@pytest.mark.parametrize("part", ["protocols", "boards", "slots_and_grants", "exports"])
def test_contests_keep_their_rules_and_boards(home, part):
    assert_lasted(recorded(part), READERS[part](home))


def test_each_protocol_is_in_one_phase_with_its_dates_and_quotas(home):
    phases = [(slug, phase) for slug in DATASETS for phase in get(home, slug).json()["phases"]]
    placed = [(f"{slug}/{name}", phase) for slug, phase in phases for name in phase["protocols"]]
    assert sorted(name for name, _ in placed) == sorted(RECORD["protocols"])
    for name, phase in placed:
        was = RECORD["answers"]["protocols"][name]
        assert_lasted(was["times"] | (was["quota"] or {}) | {"feedback": "public"}, phase)
    assert {phase["slug"] for slug, phase in phases if slug == "running-pairs"} == {"view1-gb", "view2-gb"}


def test_grants_last_and_still_hold_a_reveal_back(home):
    grants = {
        (slug, team["name"]): (team["extra_slots"], team["closes_at"])
        for slug in DATASETS
        for team in get(home, slug, "teams/").json()
        if team["extra_slots"] or team["closes_at"]
    }
    assert grants == {
        ("running-ratings", "synthetic-d"): (3, None),
        ("running-pairs", "synthetic-late"): (0, "2999-06-01T00:00:00Z"),
        ("revealed-pairs", "synthetic-late"): (0, "2024-03-05T00:00:00Z"),
    }
    refused = home.api[ORGANISER].post("/api/v1/datasets/running-pairs/phases/view1-gb/reveal/")
    assert "Team synthetic-late was granted a later close" in refused.json()["detail"]


@pytest.mark.parametrize("slug", DATASETS)
def test_exported_challenge_file_changes_nothing(home, slug, tmp_path):
    text = get(home, slug, "challenge.toml").text
    assert apply(home, tmp_path, text) == []
    assert get(home, slug, "challenge.toml").text == text
    retitled = tomli_w.dumps(tomllib.loads(text) | {"title": "Other"})
    assert apply(home, tmp_path, retitled, dry_run=True) == ["Edited the dataset: title = Other"]


def files_in(content):
    """Of a zip, and of the zips in it, by their paths."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    for name in [name for name in files if name.endswith(".zip")]:
        files |= {f"{name[:-4]}/{path}": each for path, each in files_in(files.pop(name)).items()}
    return files


@pytest.mark.parametrize(
    ("slug", "folders"),
    [("running-ratings", {"main": ""}), ("running-pairs", {"view1-gb": "view1-gb", "view2-gb": "view2-gb"})],
)
def test_release_writes_each_phases_lists_as_they_were_issued_with_their_images(
    home, slug, folders, tmp_path
):
    (tmp_path / "kit.zip").write_bytes(kit := get(home, slug, "kit.zip").content)
    maps = [pl.read_csv(content) for name, content in files_in(kit).items() if name.endswith(MAP)]
    for source in pl.concat(maps)["source"].unique():
        (path := tmp_path / "images" / source).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (2, 2)).save(path)
    home.site.run("release", tmp_path / "kit.zip", tmp_path / "images", "--out", tmp_path / "out")
    for protocol, folder in folders.items():
        package, files = (
            tmp_path / "out" / folder,
            RECORD["answers"]["protocols"][f"{slug}/{protocol}"]["files"],
        )
        lists = {path.relative_to(package).as_posix(): path.read_bytes() for path in package.rglob("*.csv")}
        assert {name: digest(content) for name, content in lists.items()} == {
            f"{protocol}/{name.removeprefix('materials/')}": digest for name, digest in files.items()
        }
        tables = [pl.read_csv(content) for content in lists.values()]
        named = {
            name
            for table in tables
            for column in (table.drop("id") if "image_a" in table else table[["id"]])
            for name in column
        }
        assert {path.stem for path in package.glob("images/*")} == {
            name.removesuffix(".png") for name in named
        }


def own_table(home, slug):
    """The organiser's table, from what the export and the kit hold of it."""
    everything = home.browser(ORGANISER).get(f"/organise/datasets/{slug}/everything.zip").content
    truth = pl.read_parquet(files_in(everything)["main/truth.parquet"])
    sources = {name: name.removeprefix("source_") for name in truth.columns if name.startswith("source_")}
    table = truth.drop(sources.values()).rename(sources)
    kit = files_in(get(home, slug, "kit.zip").content)
    if "main/train.csv" not in kit:
        return table
    names = {issued.removesuffix(".png"): source for source, issued in pl.read_csv(kit[MAP]).rows()}
    train = pl.read_csv(kit["main/train.csv"]).with_columns(
        pl.col("id").replace_strict(names), role=pl.lit("train")
    )
    table = table.with_columns(role=pl.lit("test"))
    return pl.concat([table, train.with_columns(subject="id")], how="diagonal_relaxed")


@pytest.mark.parametrize("slug", ["running-ratings", "revealed-pairs", "opened-ratings"])
def test_correction_keeps_the_issued_lists_and_undoing_it_gives_the_recorded_boards(home, slug, tmp_path):
    protocol, table = f"{slug}/main", own_table(home, slug)
    file = tomllib.loads(get(home, slug, "challenge.toml").text)
    file["protocols"]["main"]["path"] = "truth.csv"

    def correct(rows):
        rows.write_csv(tmp_path / "truth.csv")
        changes = apply(home, tmp_path, tomli_w.dumps(file), correct=True)
        assert_lasted(recorded("protocols")[protocol], read_protocols(home)[protocol])
        return changes, read_boards(home)[protocol]

    assert correct(table)[0] == []
    mended = pl.col("split").is_not_null() & (pl.int_range(pl.len()) < 20)
    if "image_a" in table:
        mended &= pl.col("label")
        changed = {
            "label": ~mended & pl.col("label"),
            "subject_b": pl.when(mended).then("id").otherwise("subject_b"),
        }
    else:
        changed = {"label": pl.when(mended).then(11 - pl.col("label")).otherwise("label")}
    (change,), boards = correct(table.with_columns(**changed))
    assert f"{table.select(mended.sum()).item()} labels changed, 0 of" in change
    assert list(differences(recorded("boards")[protocol], boards))
    (change,), boards = correct(table)
    assert "went back to" in change
    assert_lasted(recorded("boards")[protocol], boards)
