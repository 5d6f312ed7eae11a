"""The example of docs/challenges.md, from `apply` to the last reveal, through REST alone."""

import io
import re
import subprocess
import sys
import zipfile
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from facebench import Client
from facebench.api.challenge import lists_of
from facebench.sealing.kit import unpack_phases
from facebench.synthetic.challenge import example_text
from facebench.synthetic.datasets import write_image_list
from facebench.tables.problems import Rejected
from tests.servers import Site

D = "/api/v1/datasets/demo-phases/"
FINAL = ("clean", "blurred", "blind-clean", "blind-blurred")
# The share of pairs that each team gets wrong, on clean and on blurred images.
ERRORS = {"uneven": (0.0, 0.36), "steady": (0.24, 0.24)}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("example")) as site:
        yield site


@pytest.fixture(scope="module")
def olga(site):
    return site.add_user("olga", "--organiser")["token"]


def test_docs_show_the_example_that_is_installed():
    (shown,) = re.findall(r"```toml\n(.*?)```", Path("docs/challenges.md").read_text(), re.S)
    assert shown == files("facebench.synthetic").joinpath("challenge.toml").read_text()


def verdicts(folder, slug, team):
    """The organiser's list, with what the team's model says of each pair."""
    rows = pl.read_csv(folder / f"{slug}.csv")
    is_wrong = np.random.default_rng(0).random(rows.height) < ERRORS[team]["blurred" in slug]
    return rows.with_columns(same=pl.Series(rows["label"].to_numpy() != is_wrong))


def scores(client, folder, slug, team, issued):
    rows = verdicts(folder, slug, team)
    same = {issued[image]: verdict for a, b, *_, verdict in rows.rows() for image in (a, b)}
    trials = pl.read_csv(client.get(f"{D}protocols/{slug}/trials.csv").raise_for_status().content)
    noise = np.random.default_rng(1).random(trials.height) / 10
    return trials.select("id", similarity=pl.col("image_a").replace_strict(same).cast(float) + noise)


def embeddings(folder, team, issued):
    rows = pl.concat(verdicts(folder, slug, team) for slug in FINAL[2:])
    first = np.random.default_rng(2).normal(size=(rows.height, 16))
    second = np.where(rows["same"].to_numpy()[:, None], first, -first) + first[::-1] / 10
    return np.vstack([first, second]), [issued[name] for name in (*rows["image_a"], *rows["image_b"])]


def test_example_runs_from_apply_to_the_last_reveal(site, olga, tmp_path):
    subprocess.run([sys.executable, "-m", "facebench.synthetic.challenge", tmp_path], check=True)
    file, organiser, now = tmp_path / "challenge.toml", site.client(olga), datetime.now(UTC)

    def apply(*options):
        return site.run("apply", file, "--url", site.url, *options, token=olga).stdout

    assert "Added the phase final" in apply("--dry-run")
    assert organiser.get(D).status_code == 404
    assert "Published to: everyone" in apply()
    assert apply().startswith("Nothing to change")
    kits = unpack_phases(io.BytesIO(organiser.get(D + "kit.zip").content), name="kit")
    issued = {phase: dict(kit.images.rows()) for phase, kit in kits.items()}
    assert {phase: len(names) for phase, names in issued.items()} == {"development": 800, "final": 3200}

    teams = {}
    for name in ERRORS:
        token = site.add_user(name)["token"]
        teams[name] = site.client(token), Client(site.url, token)
        entry = {"accept_terms": True, "affiliation": "Synthetic lab"}
        teams[name][0].post(D + "entry/", json=entry).raise_for_status()
        organiser.post(f"{D}entrants/{name}/ruling/", json={"ruling": "approved"}).raise_for_status()
    for name, (rest, client) in teams.items():
        result = client.submit(
            "demo-phases/dev", scores(rest, tmp_path, "dev", name, issued["development"]), name=name
        )
        assert result["accuracy"].value == pytest.approx(1 - ERRORS[name][0], abs=0.1)
        assert rest.get(D + "protocols/clean/trials.csv").status_code == 403

    def move(opens, closes):
        file.write_text(example_text(opens, closes))
        assert "Announced" in apply()

    move(opens := datetime.now(UTC), now + timedelta(days=7))
    organiser.post(D + "phases/development/reveal/").raise_for_status()
    assert [row["team"] for row in site.client().board("demo-phases/dev")["results"]] == ["uneven", "steady"]

    for name, (rest, client) in teams.items():
        for slug in FINAL[:2]:
            result = client.submit(
                f"demo-phases/{slug}", scores(rest, tmp_path, slug, name, issued["final"]), name=name
            )
            assert (result["accuracy"].value, result.rank) == (None, None)
        vectors, images = embeddings(tmp_path, name, issued["final"])
        assert sorted(images) == pl.read_csv(kits["final"].lists["images.csv"])["image"].to_list()
        sent = client.submit_embeddings(
            "demo-phases", vectors, images=images, name=name, declared={"parameters": 5}
        )
        assert list(sent) == list(FINAL[2:])
    with pytest.raises(Rejected, match=r"(?s)^clean: No embedding.*\nblind-blurred: No embedding"):
        client.submit_embeddings(
            "demo-phases", vectors[:2], images=["a", "b"], name="Few", declared={"parameters": 5}
        )

    def board(suite):
        return site.client().get(f"/api/v1/suites/demo-{suite}/leaderboard/").json()["results"]

    assert board("overall") == []
    assert organiser.post(D + "phases/final/reveal/").status_code == 403
    move(opens, datetime.now(UTC))
    organiser.post(D + "phases/final/reveal/").raise_for_status()
    for track in "scores", "embeddings":
        assert [row["team"] for row in board(track)] == ["uneven", "steady"]
    assert [row["team"] for row in board("overall")] == ["steady", "uneven"]
    for row in board("overall"):
        values = [row["protocols"][f"demo-phases/{slug}"]["value"] for slug in FINAL]
        assert row["overall"]["value"] == pytest.approx(np.mean(values) - np.std(values, ddof=1))
    assert apply().startswith("Nothing to change")


def test_folder_of_images_goes_as_names_alone_and_gives_the_truth_that_the_home_would(site, olga, tmp_path):
    for name in pl.read_csv(write_image_list(tmp_path).paths[0])["image"]:
        image = tmp_path / "faces" / name.rpartition("_")[0] / name
        image.parent.mkdir(parents=True, exist_ok=True)
        image.write_bytes(b"pixels")
    file = tmp_path / "faces.toml"
    file.write_text('slug = "faces"\n[protocols.blind]\nkind = "image-list"\npath = "faces"')
    with lists_of(file) as lists, zipfile.ZipFile(lists["faces"]) as sent:
        assert (len(sent.namelist()), {each.file_size for each in sent.infolist()}) == (600, {0})
    assert "blind: imported 600 images" in site.run("apply", file, "--url", site.url, token=olga).stdout
    assert site.run("apply", file).stdout.startswith("Nothing to change on this machine's home")


def test_mistake_is_told_in_the_same_words_here_and_through_a_server(site, olga, tmp_path):
    file = tmp_path / "wrong.toml"
    for text in (
        'slug = "x"\n[phases.a]\nprotocols = []\ndayly = 5',
        'slug = "x"\n[protocols.a]\nkind = "table"\npath = "no.csv"',
        'slug = "x"\n[protocols.a]\nkind = "table"\npath = ""',
    ):
        file.write_text(text)
        here, there = (
            site.run("apply", file, *url, token=olga, check=False) for url in ([], ["--url", site.url])
        )
        assert (here.returncode, there.returncode) == (1, 1)
        assert re.match(r"(phases|protocols)\.a\.\w+: ", here.stderr)
        assert there.stderr.removeprefix("Error: ") == here.stderr
