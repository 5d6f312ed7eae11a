"""No URL gives a secret away, in any task, at any stage and in any format. The walk is in tests/leaks."""

import itertools
import re
import zipfile

import numpy as np
import pytest
from PIL import Image

from tests.leaks.contests import CONTESTS, Embeddings
from tests.leaks.rules import search

pytestmark = pytest.mark.slow

PLOT_FORMATS = {"svg", "png", "pdf", "csv"}
# Accounts, the API's schema and the rights of a visitor are the same in any contest, so the first stands for
# all. So it does for the stage between the close and the reveal. Visitors' boards are cached apart.
FIRST, *OTHERS = CONTESTS
BOARDS = "/main/$|/leaderboard/$"
WALKS = [
    (FIRST, "running", {"visitor": "", "entrant": ""}),
    (FIRST, "closed", {"visitor": BOARDS, "entrant": ""}),
    *(
        (FIRST, stage, {"visitor": "^/(?!account|api/schema)", "entrant": ""})
        for stage in ("revealed", "open")
    ),
    *(
        (contest, stage, {"visitor": BOARDS, "entrant": "^/(?!account|api/schema)"})
        for contest in OTHERS
        for stage in ("running", "revealed", "open")
    ),
]


def plot_formats(requests):
    return {found[1] for request in requests if (found := re.search(r"/plots/[\w-]+\.(\w+)", request))}


@pytest.mark.parametrize(("contest", "stage", "viewers"), WALKS, ids=["-".join(walk[:2]) for walk in WALKS])
def test_no_url_gives_a_secret_away(db, tmp_path, contest, stage, viewers):
    found = search(CONTESTS[contest], tmp_path, stage=stage, viewers=viewers)
    if found.leaks:
        pytest.fail(
            "\n".join(f"{kind} in {request}: {text}" for (kind, request), text in found.leaks.items())
        )
    shown = [request for request, answer in found.answers.items() if answer.status == 200]
    assert plot_formats(shown) == PLOT_FORMATS
    assert any("bundle.zip" in request for request in shown)


@pytest.mark.parametrize("stage", ["running", "revealed"])
def test_no_url_gives_a_secret_away_in_a_contest_of_real_eigenfaces(db, tmp_path, data, stage):
    with zipfile.ZipFile(data / "orl/orl_faces.zip") as archive:
        names = sorted(name for name in archive.namelist() if re.search(r"s\d+/\d+\.\w+$", name))
        pixels = np.array([np.array(Image.open(archive.open(name))).ravel() for name in names], float)
    left, spreads, _ = np.linalg.svd(pixels - pixels.mean(axis=0), full_matrices=False)

    class Orl(Embeddings):
        def vectors(self, seed):
            return (left * spreads)[:, : 12 * seed]

    found = search(Orl, tmp_path, stage=stage, viewers={"entrant": "^/(?!account|api/schema)"})
    assert found.leaks == {}
    assert found.answers["entrant: GET /api/v1/datasets/contest/images.csv"].status == 200


@pytest.mark.parametrize("contest", CONTESTS)
def test_the_walk_would_see_an_early_reveal_in_every_format(db, tmp_path, contest):
    viewers = {"visitor": "main/plots/by-|/leaderboard/$"}
    found = search(CONTESTS[contest], tmp_path, stage="revealed", rules="closed", viewers=viewers)
    assert plot_formats(found.requests("twin differs")) == PLOT_FORMATS
    assert plot_formats(found.requests("secret plot")) == PLOT_FORMATS
    assert found.requests("private value")


def test_the_walk_would_see_a_contest_turned_open_too_early(db, tmp_path):
    viewers = {"entrant": "/submissions/[^/]+/$|compare/plots/folds"}
    found = search(CONTESTS["verification"], tmp_path, stage="open", rules="revealed", viewers=viewers)
    assert found.kinds >= {"twin differs", "secret plot", "single trial", "truth's hash"}


def test_the_walk_sees_the_rivals_secrets_when_the_rival_looks(db, tmp_path):
    viewers = {"rival": "/file$|/team/$|^/submissions/.*/plots/roc"}
    found = search(CONTESTS["verification"], tmp_path, stage="open", viewers=viewers)
    assert found.kinds == {"twin differs", "rival's file", "key"}
    assert plot_formats(found.requests("twin differs")) == PLOT_FORMATS


def test_the_organiser_sees_the_truth_on_the_organisers_pages_alone(db, tmp_path):
    viewers = {"organiser": "^/(?!account|api/schema|.*/plots/)"}
    found = search(CONTESTS["regression"], tmp_path, stage="running", viewers=viewers)
    for kind in ("source name", "label", "private value", "public value", "fold or small slice"):
        places = found.requests(kind)
        assert places, kind
        assert not [each for each in places if not re.search(r"/organise/|/main/results/|/kit\.zip", each)]


def test_no_stored_file_has_an_address(world):
    protocol = world.challenge()
    submission = world.score("lab", protocol)
    for stored, prefix in itertools.product(
        (protocol.truth.truth_file, submission.file), ("", "files/", "media/", "static/")
    ):
        assert world.browser(submission.user).get(f"/{prefix}{stored}", follow=True).status_code == 404
