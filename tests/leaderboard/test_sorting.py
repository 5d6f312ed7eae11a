"""Boards in the order of an indexed value."""

import re

import numpy as np
import polars as pl
import pytest
from django.utils import timezone

from benchmark.models import Phase
from evaluation.organiser import reveals
from evaluation.results.standings import change_own
from facebench.datasets.spec import ImportOptions
from facebench.synthetic.datasets import DemoDataset
from leaderboard.boards import board as boards
from tests.world import api, scores


def load(world, task="verification", **options):
    rows = np.arange(600)
    columns = {
        "id": rows,
        "label": rows % 2 if task == "verification" else rows % 7,
        "fold": rows // 200 + 1,
        "slice_site": np.where(rows % 4 < 2, "north", "south"),
        "slice_camera": np.where(rows < 40, "rare", "usual"),
    }
    pl.DataFrame(columns).write_csv(path := world.folder / "sites.csv")
    return world.load(DemoDataset("table", "sites", "Sites", (path,), ImportOptions(task=task)), **options)


def result_of(world, submission):
    return world.browser().get(f"/api/v1/submissions/{submission.id}/").json()["result"]


def test_sorts_by_a_differential_and_shows_it(world):
    protocol = load(world)
    submissions = [world.score(f"lab{seed}", protocol, skill=0.3, seed=seed) for seed in range(5)]
    ser = {
        each.team.name: part["metrics"]["ser"]["value"]
        for each in submissions
        for part in result_of(world, each)["differentials"]
        if part["by"] == "site"
    }
    for query in ({}, {"slice": "camera=rare"}):
        rows = world.board(protocol, sort="ser/site", **query)["results"]
        assert [(row["metrics"]["ser/site"]["value"], row["team"]) for row in rows] == sorted(
            (value, team) for team, value in ser.items()
        )
    page = world.browser().get(protocol.get_absolute_url(), {"sort": "ser/site"}).text
    assert '<option value="ser/site" selected>By SER across site' in page
    assert "ser/site" in world.browser().get(protocol.get_absolute_url() + "board.csv?sort=ser/site").text


def test_slice_of_a_board_that_ranks_across_groups_shows_accuracy(world):
    protocol = load(world, primary="mean_minus_deviation_by_site")
    submissions = [world.score(f"lab{seed}", protocol, skill=0.3, seed=seed) for seed in range(4)]
    for sort in ("", protocol.truth.primary):
        rows = world.board(protocol, slice="camera=rare", sort=sort)["results"]
        values = [row["metrics"]["accuracy"]["value"] for row in rows]
        assert values == sorted(values, reverse=True) != values[::-1]
    assert "Worst slice" in world.browser().get(submissions[0].get_absolute_url()).text


def test_differential_that_is_withheld_gives_no_order(world):
    olga = world.user("olga", is_organiser=True)
    protocol = load(world, sealed=True, organiser=olga)
    world.score("lab", protocol, skill=0.2)

    def statuses():
        address = api(protocol, "leaderboard/")
        return [world.browser().get(address, {"sort": f"ser/{by}"}).status_code for by in ("site", "camera")]

    assert statuses() == [400, 400]
    Phase.objects.update(closes_at=timezone.now())
    reveals.reveal(protocol.phase, olga)
    assert statuses() == [200, 400]


@pytest.mark.parametrize("size", [1, 2, 3, 50])
def test_rows_without_the_value_follow_by_rank_on_any_page(world, monkeypatch, size):
    monkeypatch.setattr(boards, "PAGE_SIZE", size)
    protocol = load(world, "regression", primary="mae")
    for team, constant in (("far", 5.5), ("near", 3.0), ("between", 4.5)):
        world.score(
            team, protocol, pl.read_csv(scores(protocol)).with_columns(score=constant).write_csv().encode()
        )
    for team, skill in (("weak", 0.2), ("twin", 0.9), ("strong", 0.9)):
        world.score(team, protocol, skill=skill)
    world.score("weak", protocol, skill=0.1)
    change_own(world.score("withdrawn", protocol, skill=1), withdrawn=True)
    ranks = {team: rank for rank, team, _ in world.rows(protocol, page=1)}
    for query in ({}, {"slice": "site=north"}):
        rows = [row for page in range(1, 8) for row in world.rows(protocol, sort="pc", page=page, **query)]
        assert [team for _, team, _ in rows] == ["twin", "strong", "weak", "near", "between", "far"]
        assert ranks.items() <= {team: rank for rank, team, _ in rows}.items()
    found = [row for page in range(1, 5) for row in world.rows(protocol, sort="pc", q="ea", page=page)]
    assert [team for _, team, _ in found] == ["weak", "near"]


@pytest.mark.parametrize(("sort", "heading"), [("", "Accuracy"), ("eer", "EER"), ("ser/site", "SER across")])
def test_sorted_value_stands_beside_the_name(world, sort, heading):
    protocol = load(world)
    protocol.reported.create(name="Paper", citation="Table I", metrics={"accuracy": 0.9, "eer": 0.1})
    world.score("lab", protocol, skill=0.3)
    page = world.browser().get(protocol.get_absolute_url(), {"sort": sort}).text
    assert re.search(rf"Method</th>\s*<th [^>]*aria-sort[^>]*><a [^>]*>{heading}", page)
    value = world.board(protocol, sort=sort)["results"][0]["metrics"][sort or "accuracy"]["value"]
    own, paper = re.findall(r'</th>\s*<td class="num[^>]*>([^< ]+)', page)
    assert float(own) == pytest.approx(value if "/" in sort else 100 * value, abs=0.005)
    assert paper == {"": "90.00", "eer": "10.00"}.get(sort, "\N{EN DASH}")
