import json
import re
import subprocess
import sys
from html import unescape
from pathlib import Path

import pytest
from click.testing import CliRunner

from facebench.cli.main import COMMANDS, main
from facebench.datasets.registry import read_dataset
from facebench.synthetic.datasets import write_lfw, write_qlfw, write_table
from facebench.synthetic.predictions import predictions
from tests.servers import Site


@pytest.fixture(scope="module")
def lists(tmp_path_factory):
    demo = write_lfw(tmp_path_factory.mktemp("lists"), folds=3, pairs=30)
    truth = read_dataset("lfw", demo.paths, demo.options).protocols[0].truth
    predictions(truth, skill=0.5, seed=0).write_csv(demo.paths[0].parent / "scores.csv")
    return demo.paths[0]


@pytest.fixture(scope="module")
def scores(lists):
    return lists.parent / "scores.csv"


@pytest.fixture(scope="module")
def site(tmp_path_factory, lists):
    with Site(tmp_path_factory.mktemp("site")) as site:
        assert "lfw/view2: imported" in site.run("import", "lfw", lists).stdout
        site.token = site.add_user("lab")["token"]
        yield site


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"manage", "user"}))
def test_help_shows_an_example(name):
    assert re.search(rf"Examples?:\n.*facebench {name}", run(name, "--help").output)


def test_trials_are_in_the_lists_order(lists):
    lines = run("trials", "lfw", lists).stdout.splitlines()
    assert (lines[0], len(lines)) == ("id,image_a,image_b,fold", 181)
    assert (
        json.loads(run("trials", "lfw", lists, "--protocol", "view1", "--json").stdout)[0]["role"] == "train"
    )


def test_score_prints_a_table_and_loads_neither_django_nor_scikit_learn(lists, scores):
    command = [sys.executable, "-X", "importtime", "-c", "from facebench.cli.main import main; main()"]
    done = subprocess.run(
        [*command, "score", "lfw", lists, scores], capture_output=True, text=True, check=True
    )
    assert re.search(r"Accuracy \(%\) +\d\d\.\d\d +95% interval \[", done.stdout)
    assert not re.search(r"\| +(django|sklearn|matplotlib)$", done.stderr, re.M)


def test_rejected_file_exits_with_1_and_a_wrong_call_with_2(lists, scores, tmp_path):
    rejected = run("score", "lfw", lists, scores, "--protocol", "view1", "--json")
    assert (rejected.exit_code, rejected.stdout) == (1, "")
    assert "view2" in rejected.stderr
    for wrong in (["--protocol", "view3"], ["--distance", "--similarity"]):
        assert run("score", "lfw", lists, scores, *wrong).exit_code == 2
    unnamed = run("trials", "qlfw", *write_qlfw(tmp_path, folds=2, pairs=5).paths)
    assert (unnamed.exit_code, "view2-al" in unnamed.stderr) == (2, True)


@pytest.mark.slow
def test_submit_waits_and_prints_the_result_the_rank_and_the_link(site, lists, scores):
    printed = site.run("submit", "lfw/view2", scores, "--name", "[red]Mine", token=site.token).stdout
    assert re.search(rf"Accuracy.*\nRank 1\n{site.url}/submissions/", printed, re.S)
    as_json = site.run(
        "submit", "lfw/view2", scores, "--name", "Mine", "--private", "--json", token=site.token
    )
    offline = json.loads(run("score", "lfw", lists, scores, "--json").stdout)
    # A server gives the notes on the dataset's own files to the organiser, at the import.
    assert "not the official LFW" in offline["notes"].pop()
    assert json.loads(as_json.stdout).items() >= (offline | {"rank": None}).items()


@pytest.mark.slow
def test_check_tells_right_from_wrong_and_submits_nothing(site, scores):
    before = site.client(site.token).get("/api/v1/submissions/").json()["count"]
    assert (
        json.loads(site.run("check", "lfw/view2", scores, "--json", token=site.token).stdout)["problems"]
        == []
    )
    wrong = site.run("check", "lfw/view1", scores, token=site.token, check=False)
    assert (wrong.returncode, "view2" in wrong.stderr) == (1, True)
    assert site.client(site.token).get("/api/v1/submissions/").json()["count"] == before


@pytest.mark.parametrize(
    ("protocol", "token", "cause"),
    [
        ("lfw/view2", "", "FACEBENCH_TOKEN"),
        ("lfw/view2", "abc", "Invalid token"),
        ("lfw", "abc", "DATASET/PROTOCOL"),
    ],
)
@pytest.mark.slow
def test_wrong_token_or_protocol_is_named(site, scores, protocol, token, cause):
    assert cause in site.run("check", protocol, scores, token=token, check=False).stderr


@pytest.mark.slow
def test_lines_on_the_protocols_page_work_as_copied(site, scores, program):
    page = site.client().get("/datasets/lfw/protocols/view2/").text
    command, curl, python = map(unescape, re.findall(r"<pre data-copy[^>]*>(.*?)</pre>", page, re.S))
    path = f"{Path(sys.executable).parent}:{Path(program('curl')).parent}"
    env = site.env | {"FACEBENCH_TOKEN": site.token, "FACEBENCH_URL": "", "PATH": path, "no_proxy": "*"}
    for shell, lines, expected in (
        ("/bin/sh", command, "Accuracy"),
        ("/bin/sh", curl, '"queued"'),
        (sys.executable, python, "accuracy"),
    ):
        assert expected in subprocess.check_output(
            [shell, "-c", lines], env=env, cwd=scores.parent, text=True
        )


@pytest.mark.slow
def test_taken_name_and_unknown_dataset_add_no_user(site):
    assert "already exists" in site.run("user", "add", "LAB", check=False).stderr
    assert "no dataset" in site.run("user", "add", "new", "--enter", "none", check=False).stderr
    assert set(site.add_user("new")) == {"username", "password", "token"}
    assert json.loads(site.run("user", "change", "new", "--reset-password", "--json").stdout)["password"]


@pytest.mark.slow
def test_release_takes_a_sealed_datasets_slug(site, tmp_path):
    options = ["--task", "regression", "--scale", 1, 10, "--keep-ids"]
    assert (
        "Leak audit"
        in site.run("import", "table", *write_table(tmp_path, subjects=30).paths, *options).stdout
    )
    site.run("release", "table", tmp_path, "--out", tmp_path / "package")
    (trials,) = (tmp_path / "package").rglob("trials.csv")
    assert trials.read_text() == site.client().get("/api/v1/datasets/table/protocols/main/trials.csv").text
