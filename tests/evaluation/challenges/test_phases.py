import io

import numpy as np
import polars as pl
import pytest
from django.utils import timezone
from PIL import Image

from benchmark.accounts.models import Team
from benchmark.errors.refusals import Refused
from evaluation.results.disclosure import NO_FEEDBACK
from facebench.api.results import ServerResult
from facebench.scoring.result import Result
from facebench.sealing.kit import unpack_phases
from facebench.sealing.release import write_packages
from tests.evaluation.challenges.ages import DAY, NOW, table
from tests.world import api, drain


def test_lists_are_held_back_until_their_phase_opens(ages):
    rows = pl.concat(
        [table("adults").with_columns(role=pl.lit("test")), table("x").with_columns(role=pl.lit("train"))]
    )
    ages.write("adults", rows)
    ages.apply()
    world, protocol = ages.world, ages["adults"]
    ada, first = world.user("ada", protocol), protocol.truth.load().table["id"][0]
    lists = [api(protocol, name) for name in ("trials.csv", "sample.csv", "materials/train.csv")]
    pages = [protocol.get_absolute_url(), protocol.get_absolute_url() + "submit/", api(protocol)]
    for client in world.browser(), world.script(ada):
        assert [client.get(address).status_code for address in lists] == [403] * 3
    assert not any(first in world.browser(ada).get(page).text for page in pages)
    assert "check a file" not in world.browser(ada).get(pages[1]).text
    for ending in "checks/", "submissions/":
        assert "opens at" in world.post(ada, protocol, b"id,score\nx,1", ending=ending).json()["detail"]
    assert [world.script(ages.olga).get(address).status_code for address in lists] == [200] * 3
    ages.open_final()
    assert [world.script(ada).get(address).status_code for address in lists] == [200] * 3
    assert first in world.browser(ada).get(pages[0]).text


def test_one_entry_and_one_team_serve_every_protocol_with_each_phases_quota(ages):
    ages.open_final()
    for slug, allowed in ("dev", 4), ("adults", 3), ("children", 3):
        for _ in range(allowed):
            ages.world.queue("ada", ages[slug])
        with pytest.raises(Refused, match=f"its {allowed} submissions"):
            ages.world.queue("ada", ages[slug])
    assert ages.dataset.teams.count() == 1


def test_phase_without_feedback_shows_no_value_and_no_order_before_its_reveal(ages):
    ages.open_final()
    world = ages.world
    for slug in "adults", "children":
        world.score("bob", ages[slug], skill=0.1)
        best = world.score("ada", ages[slug], skill=1)
    own = world.script(world.user("ada")).get(f"/api/v1/submissions/{best.id}/").json()
    assert (own["status"], own["rank"], own["unranked"]) == ("scored", None, NO_FEEDBACK)
    assert own["result"]["metrics"] == {"pc": {"value": None, "reason": NO_FEEDBACK}}
    assert world.rows(ages["adults"]) == []
    assert world.browser().get("/api/v1/suites/ages-overall/leaderboard/").json()["results"] == []
    for page in best.get_absolute_url(), ages["adults"].get_absolute_url(), "/suites/ages-overall/":
        assert NO_FEEDBACK in world.browser(world.user("ada")).get(page).text
    card = world.browser(world.user("ada")).get(best.get_absolute_url()).text
    assert not any(words in card for words in ("cannot be computed", "the value is for", "Paper bundle"))
    assert world.browser().get("/datasets/ages/").text.count('<td class="num">0</td>') == 1
    place = {key: own[key] for key in ("id", "url", "rank", "unranked", "decimals")}
    printed = str(ServerResult(**vars(Result.from_json(own["result"])), **place))
    assert (printed.count(NO_FEEDBACK), "Metric" in printed) == (1, False)
    ages.close("final")
    assert ages.call("phases/final/reveal/").status_code == 200
    assert [team for _, team, _ in world.rows(ages["adults"])] == ["ada", "bob"]
    overall = world.browser().get("/api/v1/suites/ages-overall/leaderboard/").json()["results"]
    assert [row["team"] for row in overall] == ["ada", "bob"]


def test_each_phase_is_revealed_on_its_own(ages):
    ages.open_final()
    assert "takes uploads until" in ages.call("phases/development/reveal/").json()["detail"]
    ages.close("development")
    assert ages.call("phases/development/reveal/").json()["revealed_at"]
    assert "nothing left" in ages.call("phases/development/reveal/").json()["detail"]
    assert (ages["dev"].hidden, ages["adults"].hidden) == (False, True)
    assert ages.world.score("ada", ages["adults"]).status == "scored"
    assert ages.world.browser().get(api(ages["adults"], "leaderboard/?split=private")).status_code == 403
    assert ages.call("protocols/adults/open/").status_code == 403


def test_later_close_holds_in_its_own_phase_and_the_reveal_names_the_team(ages):
    ages.open_final()
    ages.world.score("ada", ages["dev"])
    ages.close("development")
    Team.objects.update(closes_at=NOW + 9 * DAY, late_phase=ages["adults"].phase)
    with pytest.raises(Refused, match="has closed"):
        ages.world.queue("ada", ages["dev"])
    assert ages.call("phases/development/reveal/").status_code == 200
    ages.close("final")
    assert ages.world.score("ada", ages["adults"]).status == "scored"
    assert "Team ada was granted a later close" in ages.call("phases/final/reveal/").json()["detail"]
    Team.objects.update(ban_reason="Two accounts")
    assert ages.call("phases/final/reveal/").status_code == 200


def test_close_after_the_reveal_is_refused_on_the_page_and_in_the_api(ages):
    ages.close("development")
    ages.call("phases/development/reveal/")
    closed = ages["dev"].phase.closes_at
    answer = ages.call("phases/development/", "patch", closes_at=(NOW + DAY).isoformat())
    assert (answer.status_code, "cannot be reopened" in answer.json()["detail"]) == (400, True)
    page, browser = "/organise/datasets/ages/phases/development/edit/", ages.world.browser(ages.olga)
    assert "closes_at" not in browser.get(page).text
    stale = browser.post(page, {"slug": "development", "closes_at": "2031-01-01T00:00", "zone": "UTC"})
    assert (stale.status_code, "cannot be reopened" in stale.text) == (400, True)
    assert ages["dev"].phase.closes_at == closed


def test_protocol_that_is_turned_open_takes_uploads_again(ages):
    ages.apply()
    ages.world.score("ada", ages["dev"], skill=0.2)
    ages.close("development")
    ages.call("phases/development/reveal/")
    assert ages.call("protocols/dev/open/").status_code == 200
    drain()
    ages.world.score("bob", ages["dev"], skill=1)
    assert [team for _, team, _ in ages.world.rows(ages["dev"])] == ["bob", "ada"]
    assert [team for _, team, _ in ages.world.rows(ages["dev"], split="private")] == ["ada"]
    assert ages.world.browser().get(api(ages["dev"])).json()["closes_at"] is None
    assert ages["dev"].get_absolute_url() + "submit/" in ages.world.browser().get("/datasets/ages/").text


def test_page_shows_the_timeline_the_time_left_and_what_to_do(ages):
    ages.set("approval", True)
    ages.set("phases.development.closes", timezone.now() + 3.1 * DAY)
    ages.set("phases.final.opens", timezone.now() + 2.1 * DAY)
    ages.apply()
    world = ages.world

    def page(user=None):
        return world.browser(user).get("/datasets/ages/").text.replace("\xa0", " ")

    assert "3 days, 2 hours left" in page()
    assert "opens in 2 days, 2 hours" in page()
    assert "to take part" in page()
    assert "by approval" in page(world.user("ada"))
    world.score("ada", ages["dev"])
    assert "3 submissions left now, 49 in all" in page(world.user("ada"))
    ages.close("development")
    assert "Come back when <bdi>Final</bdi> opens" in page()
    ages.open_final()
    ages.close("final")
    assert "Wait for the organisers" in page()
    for phase in "development", "final":
        ages.call(f"phases/{phase}/reveal/")
    assert "It is over" in page()


def test_release_writes_a_package_for_each_phase(ages):
    ages.set("protocols.dev.keep_ids", None)
    ages.apply()
    photos, out = ages.world.folder / "photos", ages.world.folder / "out"
    photos.mkdir()
    for shade, name in enumerate(("dev", "adults", "children")):
        for image in table(name)["id"]:
            Image.new("L", (4, 4), 100 * shade).save(photos / image)
    kits = unpack_phases(io.BytesIO(ages.call("kit.zip", "get").getvalue()), name="kit")
    write_packages(kits, photos, out, advance=lambda: None)
    for phase, slugs, shades in ("development", {"dev"}, {0}), ("final", {"adults", "children"}, {100, 200}):
        assert {path.name for path in (out / phase).iterdir()} == {*slugs, "images"}
        listed = {name for slug in slugs for name in pl.read_csv(out / phase / slug / "trials.csv")["id"]}
        images = list((out / phase / "images").iterdir())
        assert {path.stem for path in images} == listed
        assert {int(np.asarray(Image.open(path))[0, 0, 0]) for path in images} == shades


def test_phase_and_protocol_are_added_and_corrected_through_the_api(ages):
    ages.apply()
    script, opens = ages.world.script(ages.olga), (NOW + 9 * DAY).isoformat()
    assert ages.call("phases/", slug="extra", opens_at=opens).status_code == 201
    assert ages.call("phases/", slug="extra").json()["slug"] == ["Another phase has this slug."]

    def send(address, rows, **fields):
        ages.write("elders", rows)
        with (ages.world.folder / "elders.csv").open("rb") as file:
            started = script.post(f"/api/v1/{address}", {"lists": file, "protocol": "elders", **fields})
        assert started.status_code == 202, started.text
        drain()
        return script.get(f"/api/v1/imports/{started.json()['id']}/").json()

    how = {"kind": "table", "task": "regression", "low": 0, "high": 100}
    assert (
        send("datasets/ages/protocols/", table("elders"), phase="extra", **how, keep_ids=0)["status"]
        == "done"
    )
    assert not ages["elders"].imported.options["keep_ids"]
    assert ages["elders"].phase.slug == "extra"
    asked = send("datasets/ages/corrections/", table("elders").with_columns(pl.col("label") + 1))
    assert (asked["status"], "28 labels changed" in asked["changes"][0]) == ("asking", True)
    assert script.post(f"/api/v1/imports/{asked['id']}/").status_code == 202
    drain()
    assert [ages[slug].versions.count() for slug in ("elders", "dev")] == [2, 1]
    assert script.post(f"/api/v1/imports/{asked['id']}/").status_code == 409
    assert send("imports/", table("elders"), title="Elders", slug="elders", **how)["dataset"] == "elders"


def test_mistyped_field_of_a_call_is_refused_and_changes_nothing(ages):
    ages.apply()
    script, logged = ages.world.script(ages.olga), ages.dataset.audit_log.count()
    moved = ages.call("phases/final/", "patch", closes=(NOW + 9 * DAY).isoformat())
    assert (moved.status_code, "Did you mean `closes_at`?" in moved.text) == (400, True)
    assert "Give the time's zone" in ages.call("phases/final/", "patch", closes_at="2090-01-01T23:59").text
    ages.set("title", "Another")
    with ages.save().open("rb") as file:
        tried = script.post("/api/v1/challenges/", {"challenge": file, "dry-run": "true"})
    assert "Did you mean `dry_run`?" in tried.json()["detail"]
    added = script.post("/api/v1/datasets/ages/protocols/", {"protocol": "x", "embeddings-only": "true"})
    assert "Did you mean `embeddings_only`?" in added.json()["detail"]
    drain()
    assert ages.dataset.audit_log.count() == logged
