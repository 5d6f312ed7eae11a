"""No URL, check or message tells anything of a later phase. The challenge is in tests/leaks/phases.py."""

from functools import partial

import pytest

from tests.leaks.phases import PHASES, Phased
from tests.leaks.rules import search

pytestmark = pytest.mark.slow

walk = partial(search, Phased, under=PHASES)
# The first phase's plots and exports are walked as a contest of one phase.
ALL = r"^/(?!account|api/schema|.*/main/(plots/|board\.))"
# Plots and exports are the same for every viewer.
PAGES = r"^/(?!account|api/schema|compare/|.*(/plots/|/board\.|/bundle\.))"
BOARDS = "/protocols/[^/]+/$|/leaderboard/$|^/suites/([^/]+/)?$|^/$|^/datasets/contest/$"
# `other` is a second entrant, and `outsider` organises another dataset.
EVERYONE = {"entrant": ALL, "visitor": PAGES, "other": PAGES, "outsider": PAGES}
WALKS = {
    "first": EVERYONE,
    "second": EVERYONE,
    "turned": {"entrant": f"{PAGES}|^/suites/", "visitor": BOARDS},
    "closed": {"entrant": f"{BOARDS}|/submissions/([^/]+/)?$|/uploads/|/notices/$", "visitor": BOARDS},
    "over": {"entrant": ALL, "visitor": BOARDS, "other": BOARDS, "outsider": "^/organise/|/results/"},
}


@pytest.mark.parametrize("stage", WALKS)
def test_no_url_gives_a_secret_of_either_phase_away(db, tmp_path, stage):
    found = walk(tmp_path, stage=stage, viewers=WALKS[stage])
    assert not found.leaks, "\n".join(f"{kind} in {at}: {text}" for (kind, at), text in found.leaks.items())
    assert found.answers["entrant: GET /suites/embeddings/"].status == 200
    if stage != "closed":
        trials = found.answers["entrant: GET /api/v1/datasets/contest/protocols/pairs/trials.csv"]
        assert trials.status == (403 if stage == "first" else 200)
        # While only the final phase takes uploads, a check is held against its lists.
        status = b"rejected" if stage == "second" else b"scored"
        assert b'"status":"%b"' % status in found.answers["entrant: FILE check of the first phase's"].content


def test_the_organiser_finds_each_secret_and_so_would_a_check_if_the_phase_opened_early(db, tmp_path):
    viewers = {
        "organiser": r"(trials|images|train)\.csv$|everything\.zip$|/results/$|/log/$",
        "entrant": "/checks/$|/submit/$|/embeddings/$",
    }
    found = walk(tmp_path, stage="second", rules="first", viewers=viewers)
    lists = {"list of ratings", "list of pairs", "list of blind", "training list", "pair that is not issued"}
    values = {"later public value", "later private value", "later fold", "later label", "later truth's hash"}
    kinds = {kind for kind, request in found.leaks if request.startswith("organiser")}
    assert kinds >= lists | values | {"twin differs"}
    told = {
        "list of ratings": ["check for ratings", "form for ratings"],
        "list of pairs": ["check for pairs", "embeddings in the form"],
        "list of blind": ["embeddings for blind", "check of few"],
    }
    for kind, names in told.items():
        assert found.requests(kind) >= {f"entrant: FILE {name}" for name in names}


def test_the_walk_would_see_an_early_reveal_on_every_board_and_track(db, tmp_path):
    found = walk(tmp_path, stage="over", rules="closed", viewers={"visitor": BOARDS})
    tracks = [f"/suites/{slug}/" for slug in ("scores", "embeddings", "both-phases")]
    boards = [f"/datasets/contest/protocols/{slug}/" for slug in ("ratings", "pairs", "blind")]
    for page in (*tracks, *boards):
        assert {f"visitor: GET {page}", f"visitor: GET {page}?split=public"} <= found.requests("twin differs")
    assert found.requests("later private value")
