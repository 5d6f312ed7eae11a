import statistics

import pytest

from facebench.tables.problems import Rejected
from tests.leaderboard.suites.scene import make, reveal, rows, table

KEY = "mean_minus_deviation_by_group"


def erring(protocol, errors):
    """Scores with this many errors in each group."""
    truth, left = protocol.truth.load().table, dict(errors)
    lines = ["id,score"]
    for trial, label, group in truth.select("id", "label", "slice_group").iter_rows():
        left[group] = left.get(group, 0) - 1
        lines.append(f"{trial},{0.9 if label != (left[group] >= 0) else 0.1}")
    return "\n".join(lines).encode()


def test_even_method_beats_a_more_accurate_uneven_one(world):
    protocol = table(world, "a", "verification", primary=KEY)
    uneven = world.score("uneven", protocol, erring(protocol, {"east": 16}))
    even = world.score(
        "even", protocol, erring(protocol, dict.fromkeys(["east", "west", "north", "south"], 6))
    )
    first, second = world.board(protocol)["results"]
    assert (first["team"], first["metrics"][KEY]["value"]) == ("even", pytest.approx(0.9))
    assert second["metrics"]["accuracy"]["value"] > first["metrics"]["accuracy"]["value"]
    accuracies = [44 / 60, 1, 1, 1]
    expected = statistics.mean(accuracies) - statistics.stdev(accuracies)
    assert second["metrics"][KEY]["value"] == pytest.approx(expected)
    assert second["metrics"][KEY]["ci"][0] < expected < second["metrics"][KEY]["ci"][1]
    assert first["rank_interval"]
    make(protocol)
    assert rows(world)[0]["overall"]["value"] == pytest.approx(0.9)

    browser, board = world.browser(), protocol.get_absolute_url()
    for address in (board, uneven.get_absolute_url()):
        assert "Mean minus deviation by group" in browser.get(address).text
    others = [
        "/",
        "/datasets/a/",
        f"{board}?slice=group=east",
        f"{board}board.tex",
        f"{board}plots/progress.csv",
    ]
    for address in (*others, f"/compare/?a={even.id}&b={uneven.id}"):
        assert browser.get(address).status_code == 200, address


@pytest.mark.slow
def test_bundle_of_such_a_protocol(world):
    submission = world.score("lab", table(world, "a", "verification", primary=KEY))
    assert world.browser().get(f"{submission.get_absolute_url()}bundle.zip").status_code == 200


def test_sealed_board_shows_that_value_alone_until_the_reveal(world):
    protocol = table(world, "a", "verification", sealed=True, primary=KEY)
    world.score("lab", protocol)
    ((key, shown),) = world.board(protocol)["results"][0]["metrics"].items()
    assert (key, shown["value"], shown.get("ci")) == (KEY, round(shown["value"], 3), None)
    reveal(world, protocol)
    assert world.board(protocol)["results"][0]["metrics"][KEY]["ci"]


def test_slicing_that_is_not_there_is_refused_with_those_that_are(world):
    with pytest.raises(Rejected, match=KEY):
        table(world, "a", "verification", primary="mean_minus_deviation_by_race")
