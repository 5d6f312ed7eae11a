import json
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import facebench
from facebench.synthetic.datasets import write_lfw
from facebench.synthetic.predictions import predictions
from tests.servers import Site

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Of an environment in which the wheel is installed."""
    tmp_path = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    install = ["--python", python, "install", "--quiet", "--no-deps", "--no-index", *tmp_path.glob("*.whl")]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    # The dependencies are borrowed. A folder named this way brings no .pth file, and so not the checkout.
    (libraries,) = tmp_path.glob("env/lib/*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.check_output(
        [python, "-P", "-c", "import facebench; print(facebench.__file__)"], text=True
    )
    assert where.startswith(str(libraries))
    assert (libraries / "facebench/py.typed").exists()
    return python


def test_wheel_serves_its_pages_and_styles_outside_the_checkout(python, tmp_path):
    with Site(tmp_path / "site", executable=python.with_name("facebench")) as site:
        browser = site.client()
        for page in ("/", "/account/login/", "/api/docs/"):
            files = re.findall(r'"(/static/[^"]+)"', browser.get(page).raise_for_status().text)
            assert files
            assert {browser.get(file).status_code for file in files} == {200}
        assert browser.get("/", headers={"Host": "elsewhere.example"}).status_code == 400
        assert "URLconf" not in browser.get("/nothing/").text
    for secret in ("secret-key", "facebench.sqlite3"):
        assert (site.home / secret).stat().st_mode & 0o077 == 0


TRAINING = """
import sys
import benchmark, evaluation.metrics, evaluation.models, leaderboard.views
import facebench

assert benchmark.MINE and evaluation.metrics.MINE and evaluation.models.MINE and leaderboard.views.MINE
print(facebench.load("lfw", "demo-pairs").score("scores.csv")["auc"].value)
assert "django" not in sys.modules
"""


@pytest.mark.parametrize("package", [True, False])
def test_wheel_lives_beside_a_repositorys_own_modules_of_the_same_names(python, tmp_path, package):
    own = ["benchmark.py", "evaluation/metrics.py", "evaluation/models.py", "leaderboard/views.py"]
    for name in [*own, *["evaluation/__init__.py"] * package]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("MINE = True")
    (tmp_path / "train.py").write_text(TRAINING)
    truth = facebench.load("lfw", write_lfw(tmp_path, folds=3, pairs=30).paths).spec.truth
    predictions(truth, skill=0.5, seed=0).write_csv(tmp_path / "scores.csv")
    auc = float(subprocess.check_output([python, "train.py"], cwd=tmp_path))

    site = Site(tmp_path, "--processes", 1, executable=python.with_name("facebench"))
    site.env["PYTHONPATH"] = "."
    assert "serve" in site.run("--help").stdout
    scored = site.run("score", "lfw", "demo-pairs", "scores.csv", "--json")
    assert json.loads(scored.stdout)["metrics"]["auc"]["value"] == auc
    with site:
        assert site.client().get("/").is_success
