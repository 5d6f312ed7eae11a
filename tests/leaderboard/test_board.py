import csv
import io

import polars as pl
import pytest

from evaluation.results.standings import change_own
from facebench.synthetic import datasets
from leaderboard.boards import board as boards
from tests.world import api, scores


@pytest.fixture
def protocol(world):
    return world.pairs()


def test_tie_shares_a_rank_and_goes_to_the_earlier_submission(world, protocol):
    for team, skill in (("weak", 0.1), ("zeta", 0.9), ("alpha", 0.9)):
        world.score(team, protocol, skill=skill)
    assert world.rows(protocol) == [(1, "zeta", "Method"), (1, "alpha", "Method"), (3, "weak", "Method")]


def test_row_is_a_teams_best_under_one_method_name(world, protocol):
    best = world.score("lab", protocol, skill=0.9)
    second = world.score("lab", protocol, skill=0.5)
    world.score("lab", protocol, name="Other", skill=0.1)
    rows = world.board(protocol)["results"]
    assert [(row["name"], row["attempts"]) for row in rows] == [("Method", 2), ("Other", 1)]
    assert rows[0]["submission"] == str(best.id)
    change_own(best, withdrawn=True)
    assert world.board(protocol)["results"][0]["submission"] == str(second.id)


def test_renaming_splits_a_row(world, protocol):
    best = world.score("lab", protocol, skill=0.9)
    world.score("lab", protocol, skill=0.1)
    change_own(best, name="New")
    assert world.rows(protocol) == [(1, "lab", "New"), (2, "lab", "Method")]


def test_lower_is_better_where_the_primary_metric_says_so(world):
    protocol = world.ratings(primary="mae")
    world.score("weak", protocol, skill=0.1)
    world.score("strong", protocol, skill=0.9)
    assert [team for _, team, _ in world.rows(protocol)] == ["strong", "weak"]


def test_constant_predictions_are_scored_and_not_ranked(world):
    protocol = world.ratings()
    constant = pl.read_csv(scores(protocol)).with_columns(score=3.0).write_csv().encode()
    assert world.score("lab", protocol, constant).status == "scored"
    assert world.rows(protocol) == []


@pytest.mark.parametrize(
    ("sort", "part", "sign"),
    [("eer", "", 1), ("auc", "level=3", -1), ("", "level=1", -1), ("trr", "level=2", -1)],
)
def test_sorts_by_any_metric_of_any_slice_and_keeps_the_ranks(world, protocol, sort, part, sign):
    submissions = [world.score(f"lab{seed}", protocol, skill=0.4, seed=seed) for seed in range(6)]
    ranks = {row["team"]: row["rank"] for row in world.board(protocol)["results"]}
    expected = {}
    for submission in submissions:
        result = world.browser().get(f"/api/v1/submissions/{submission.id}/").json()["result"]
        sliced = {f"{entry['by']}={entry['value']}": entry for entry in result["slices"]}
        expected[submission.team.name] = sliced.get(part, result)["metrics"][sort or "accuracy"]["value"]
    rows = world.board(protocol, sort=sort, slice=part)["results"]
    values = [row["metrics"][sort or "accuracy"]["value"] for row in rows]
    assert values == sorted(expected.values(), key=lambda value: sign * value)
    assert values == [expected[row["team"]] for row in rows]
    assert {row["team"]: row["rank"] for row in rows} == ranks != {}
    assert [row["rank"] for row in rows] != sorted(ranks.values())


def test_filters_by_setting_and_by_search(world, protocol):
    world.score("big", protocol, name="Net 100%", skill=0.9)
    world.score("small", protocol, name="Eigen", skill=0.1, setting="unsupervised")
    assert world.rows(protocol, setting="unsupervised") == [(2, "small", "Eigen")]
    assert world.rows(protocol, setting="unrestricted-labelled") == [(1, "big", "Net 100%")]
    assert world.rows(protocol, q="%") == world.rows(protocol, q="BIG") == [(1, "big", "Net 100%")]


def test_search_ignores_the_case_of_any_letter(world, protocol):
    world.score("lab", protocol, name="Überlänge (v2)")
    assert world.rows(protocol, q="überLÄNGE (") == [(1, "lab", "Überlänge (v2)")]
    assert world.rows(protocol, q="ü.") == []


def test_method_has_a_row_for_each_training_setting(world, protocol):
    restricted = world.score("lab", protocol, name="MyNet", skill=0.5, setting="restricted")
    best = world.score("lab", protocol, name="MyNet", skill=0.9, setting="unrestricted")
    world.score("rival", protocol, name="Other", skill=0.1, setting="restricted")
    rows = world.board(protocol, setting="restricted")["results"]
    assert [(row["rank"], row["name"], row["attempts"]) for row in rows] == [(2, "MyNet", 1), (3, "Other", 1)]
    assert rows[0]["submission"] == str(restricted.id)
    accuracy = world.board(protocol)["results"][0]["metrics"]["accuracy"]["value"]
    assert panel(world, protocol, "matrix")[0][2]["value"] == accuracy
    curves = world.browser().get(best.protocol.get_absolute_url() + "plots/roc.csv").text
    assert "MyNet (restricted)" in curves
    assert "MyNet (unrestricted)" in curves


def test_slice_gives_its_own_trials_and_no_marks_of_all_trials(world, protocol):
    for team in ("leader", "twin"):
        submission = world.score(team, protocol)
    assert "≈" in world.browser().get(protocol.get_absolute_url()).text
    slices = world.browser().get(f"/api/v1/submissions/{submission.id}/").json()["result"]["slices"]
    (trials,) = (part["trials"] for part in slices if (part["by"], part["value"]) == ("level", "3"))
    page = world.browser().get(protocol.get_absolute_url(), {"slice": "level=3"}).text
    assert "≈" not in page
    assert f"rest on the {trials} trials" in page
    assert [row["rank_interval"] for row in world.board(protocol, slice="level=3")["results"]] == [None] * 2


def test_papers_results_follow_the_sort_and_answer_a_search(world):
    protocol = world.ratings()
    for name, metrics in {
        "A": {"pc": 0.9, "mae": 0.3},
        "B": {"pc": 0.95},
        "C": {"pc": 0.8, "mae": 0.2},
    }.items():
        protocol.reported.create(name=f"Paper {name}", citation="Table I", metrics=metrics)
    world.score("lab", protocol)
    for sort, order in {"": "BAC", "mae": "CAB"}.items():
        assert "".join(row["name"][-1] for row in world.board(protocol, sort=sort)["reported"]) == order
    page = world.browser().get(protocol.get_absolute_url(), {"q": "paper c"}).text
    assert ("Paper C" in page, "No entry matches" in page) == (True, False)


def test_pages_follow_one_another(world, protocol, monkeypatch):
    monkeypatch.setattr(boards, "PAGE_SIZE", 2)
    for seed in range(3):
        world.score(f"lab{seed}", protocol, skill=0.9 - 0.4 * seed)
    first = world.board(protocol)
    second = world.browser().get(first["next"]).json()
    assert (first["count"], first["previous"], second["next"]) == (3, None, None)
    assert [row["rank"] for row in first["results"] + second["results"]] == [1, 2, 3]


@pytest.mark.parametrize("query", ["sort=id", "slice=level=9", "page=0", "setting=x", "q=%00"])
def test_wrong_query_is_refused_with_its_cause(world, protocol, query):
    response = world.browser().get(api(protocol, f"leaderboard/?{query}"))
    assert response.status_code == 400
    assert query.split("=")[0] in response.json()["detail"]


def test_marks_the_rows_that_cannot_be_told_from_the_leader(world, protocol):
    for team, skill in (("leader", 0.9), ("twin", 0.9), ("weak", 0.0)):
        world.score(team, protocol, skill=skill)
    rows = world.board(protocol)["results"]
    assert [(row["rank_interval"], row["level_with_leader"]) for row in rows] == [
        ([1, 2], True),
        ([1, 2], True),
        ([3, 3], False),
    ]


def test_papers_results_stand_beside_the_board_unranked(world):
    protocol = world.ratings()
    protocol.reported.create(name="From a paper", citation="Table I", metrics={"pc": 0.99})
    world.score("lab", protocol, skill=0.1)
    board = world.board(protocol)
    assert (board["count"], board["results"][0]["rank"]) == (1, 1)
    assert board["reported"][0]["metrics"] == {"pc": {"value": 0.99}}
    assert "Reported in a paper" in world.browser().get(protocol.get_absolute_url()).text


def test_export_holds_every_row_and_no_formula(world, protocol, monkeypatch):
    monkeypatch.setattr(boards, "PAGE_SIZE", 1)
    world.score("a", protocol, name="=1+1", skill=0.9)
    world.score("b", protocol, skill=0.1)
    rows = list(
        csv.DictReader(io.StringIO(world.browser().get(protocol.get_absolute_url() + "board.csv").text))
    )
    assert [row["Method"] for row in rows] == ["'=1+1", "Method"]
    assert float(rows[0]["accuracy"]) == world.board(protocol)["results"][0]["metrics"]["accuracy"]["value"]


def test_visitors_kept_page_ends_with_the_datasets_visibility(world, protocol):
    assert world.browser().get(protocol.get_absolute_url()).status_code == 200
    protocol.dataset.visibility = "entrants"
    protocol.dataset.save()
    assert world.browser().get(protocol.get_absolute_url()).status_code == 404


def panel(world, protocol, name):
    return world.browser().get(f"{protocol.dataset.get_absolute_url()}{name}.json").json()["rows"]


def test_mirror_page_gives_the_share_of_the_gain_that_mirroring_recovers(world):
    protocol = world.load(datasets.write_mirror(world.folder, subjects=4, angles=2))
    rank_1 = {}
    for gallery in protocol.dataset.protocols.all():
        world.score("lab", gallery, skill=0.2)
        rank_1[gallery.slug] = world.board(gallery)["results"][0]["metrics"]["rank_1"]["value"]
    expected = (rank_1["mirrored"] - rank_1["half"]) / (rank_1["collected"] - rank_1["half"])
    assert panel(world, protocol, "mirroring")[0][-1]["value"] == pytest.approx(expected)


def test_qlfw_page_gives_each_impairment_with_the_mean_and_the_worst(world):
    protocol = world.pairs()
    world.score("lab", protocol, skill=0.3)
    sliced = (world.board(protocol, slice=f"impairment={code}") for code in ["j2", "jp", "wn", "gb", "co"])
    accuracies = [board["results"][0]["metrics"]["accuracy"]["value"] for board in sliced]
    ((_, _, *cells),) = panel(world, protocol, "impairments-all")
    assert [cell["value"] for cell in cells] == pytest.approx(
        [*accuracies, sum(accuracies) / 5, min(accuracies)]
    )
