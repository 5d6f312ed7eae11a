import io

import polars as pl
from django.core.management import call_command

from tests.world import api


def table(response):
    return pl.read_csv(io.BytesIO(response.getvalue()), infer_schema=False)


def test_catalogue_needs_no_token(world):
    protocol = world.pairs()
    (dataset,) = world.browser().get("/api/v1/datasets/").json()
    assert [entry["slug"] for entry in dataset["protocols"]] == ["view2-al", "view1-al"]
    described = world.browser().get(api(protocol)).json()
    assert (described["task"], described["primary"], described["trials"]) == ("verification", "accuracy", 360)


def test_open_trials_have_folds_and_no_label(world):
    response = world.browser().get(api(world.pairs(), "trials.csv"), headers={"Accept": "text/csv"})
    assert table(response).columns == ["id", "image_a", "image_b", "fold"]


def test_sealed_trials_have_ids_alone(world):
    trials = table(world.browser().get(api(world.challenge(), "trials.csv")))
    assert set(trials.columns) <= {"id", "image"}
    assert not trials["id"].str.contains("photo").any()


def test_sample_is_a_file_that_scores(world):
    for protocol in (world.pairs(), world.ratings(), world.challenge()):
        sample = world.browser().get(api(protocol, "sample.csv")).getvalue()
        assert world.score("lab", protocol, sample).status == "scored"


def test_sealed_training_rows_are_for_entrants(world):
    protocol = world.challenge()
    address = api(protocol, "materials/train.csv")
    assert world.browser().get(address).status_code == 403
    assert world.script(world.user("stranger")).get(address).status_code == 403
    assert "label" in table(world.script(world.user("lab", protocol)).get(address))


def test_unknown_address_answers_in_json(world):
    for address in ("/api/v1/datasets/none/protocols/none/", "/api/v1/submissions/1/"):
        response = world.browser().get(address)
        assert (response.status_code, list(response.json())) == (404, ["detail"])


def test_openapi_schema_is_valid_and_complete(db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/protocols/{protocol}/leaderboard/" in (tmp_path / "schema.yaml").read_text()
