"""A backup of format 1 opens with the answers that its own server gave. See README.md beside this file.

Only the `facebench` command and HTTP are used, so that no move of the code needs a change here.
"""

import copy
import csv
import io
import json
import random

import pytest

from tests.formats.answers import (
    READERS,
    assert_lasted,
    digest,
    read_boards,
    read_comparisons,
    read_downloads,
    read_histories,
    read_protocols,
    result_values,
)
from tests.formats.restored import BACKUP, DATASETS, ENTRIES, ORGANISER, RECORD, TWO_SETTINGS, serving
from tests.servers import Client, wait_for

BETTER, WORSE = f"{TWO_SETTINGS}: Twice, labelled", f"{TWO_SETTINGS}: Twice, restricted"


def random_answers(client, protocol, column, seed):
    trials = client.get(Client.address(protocol) + "trials.csv").raise_for_status().text
    generator = random.Random(seed)
    rows = [f"{row['id']},{generator.uniform(2, 9):.3f}" for row in csv.DictReader(io.StringIO(trials))]
    return "\n".join([f"id,{column}", *rows]).encode()


def spend_quota(client):
    """How many more uploads the running contest takes, and the status of the one that it refuses."""
    protocol = "running-ratings/main"
    for taken in range(10):
        answer = client.upload(protocol, random_answers(client, protocol, "score", taken), f"New {taken}")
        if not answer.is_success:
            return {"taken": taken, "then": answer.status_code}
        assert client.outcome(answer.json()["id"])["status"] == "scored"
    return pytest.fail("The quota has no end.")


@pytest.fixture(scope="module")
def untouched(tmp_path_factory):
    with serving(BACKUP, tmp_path_factory.mktemp("format-1")) as home:
        yield home


@pytest.fixture(scope="module")
def answers(untouched):
    return {part: read(untouched) for part, read in READERS.items()}


@pytest.fixture(scope="module")
def home(untouched, answers):
    """For tests that upload. The answers are read first, so the tests can run in any order."""
    return untouched


def test_fixture_is_the_one_that_format_1_wrote():
    assert digest(BACKUP.read_bytes()) == "88551dc683087dbce60da50b0875f52322b47df873a52f9f946be1a31d87d656"
    record = json.dumps(RECORD, sort_keys=True).encode()
    assert digest(record) == "e720f99b2c1e4de1c10ff7588300e029bebc12ee342c42cd973579c16e90d2e9"


@pytest.mark.parametrize("part", READERS)
def test_answers_are_the_recorded_ones(answers, part):
    recorded = copy.deepcopy(RECORD["answers"])
    # The next test has these two.
    del recorded["boards"][TWO_SETTINGS], recorded["submissions"][WORSE]["all"]["rank"]
    assert_lasted(recorded[part], answers[part])


def test_method_under_two_settings_is_still_led_by_its_better_entry(answers):
    rows = answers["boards"][TWO_SETTINGS]["all"]["results"]
    better = (1, ENTRIES[BETTER]["id"], "unrestricted-labelled")
    worse = (2, ENTRIES[WORSE]["id"], "restricted")
    assert [(row["rank"], row["submission"], row["setting"]) for row in rows] in ([better], [better, worse])


def test_public_split_still_shows_the_primary_metric_alone(answers):
    """The comparison with the record lets added metrics pass, but here they would give labels away."""
    shown = [found["public"] for found in answers["submissions"].values()]
    results = [outcome["result"] for outcome in shown if isinstance(outcome, dict) and outcome["result"]]
    assert {(len(one["metrics"]), len(one["folds"]), len(one["slices"])) for one in results} == {(1, 0, 0)}


@pytest.mark.parametrize("name", RECORD["accounts"])
def test_token_and_password_still_work(home, name):
    assert home.api[name].get("/api/v1/submissions/").status_code == 200
    assert name in home.browser(name).get("/account/").raise_for_status().text


@pytest.mark.parametrize("which", RECORD["dead_tokens"])
def test_dead_token_stays_dead(home, which):
    with home.site.client(RECORD["dead_tokens"][which]) as client:
        assert client.get("/api/v1/submissions/").status_code == 401


def test_pages_of_boards_and_submissions_open(home):
    addresses = [
        *(f"/{part}datasets/{slug}/" for slug in DATASETS for part in ("", "organise/")),
        *("/datasets/{}/protocols/{}/".format(*protocol.split("/")) for protocol in RECORD["protocols"]),
        *(f"/submissions/{entry['id']}/" for entry in ENTRIES.values()),
    ]
    browser = home.browser(ORGANISER)
    assert [address for address in addresses if not browser.get(address).is_success] == []


@pytest.mark.parametrize(
    "label",
    [
        "open-ratings/cv5: Ridge",
        "open-ratings/cv5-classes: Weaker",
        "open-ratings/cv5-distribution: Weaker",
        "open-pairs/view2: With a failure",
        "open-gallery/collected: Weaker",
        "opened-ratings/main: After turning open",
    ],
)
def test_old_file_sent_by_another_team_ties_with_its_old_entry(home, label):
    protocol, client = label.split(":")[0], home.api["synthetic-d"]
    old = RECORD["answers"]["submissions"][label]["all"]
    new = client.score(protocol, home.file_of(ENTRIES[label]), "Sent again")
    assert new["status"] == "scored", new["problems"]
    assert_lasted(old["result"], result_values(new["result"]))
    tied = [row["submission"] for row in client.board(protocol)["results"] if row["rank"] == old["rank"]]
    assert (tied[0], tied[-1]) == (ENTRIES[label]["id"], new["id"])
    assert_lasted(RECORD["answers"]["boards"][protocol]["private"], read_boards(home)[protocol]["private"])


def test_retry_with_an_old_idempotency_key_gets_the_old_submission(home):
    entry = ENTRIES["open-ratings/cv5: Forêt 森"]
    answer = home.api[entry["owner"]].upload(
        "open-ratings/cv5", home.file_of(entry), "Forêt 森", headers={"Idempotency-Key": "synthetic-key"}
    )
    assert answer.raise_for_status().json()["id"] == entry["id"]


def test_each_team_has_exactly_the_quota_that_it_had(home):
    assert {name: spend_quota(home.api[name]) for name in RECORD["quota_left"]} == RECORD["quota_left"]


def test_granted_close_admits_that_team_only(home):
    protocol, late = "running-pairs/view1-gb", home.api["synthetic-late"]
    content = random_answers(late, protocol, "similarity", seed=0)
    for name in ("synthetic-a", "synthetic-c"):
        assert home.api[name].upload(protocol, content).status_code == 403
    assert late.score(protocol, content)["status"] == "scored"
    attempts = {row["team"]: row["attempts"] for row in late.board(protocol)["results"]}
    assert attempts == {"synthetic-a": 2, "synthetic-c": 1, "synthetic-late": 2}


def test_protocol_with_the_later_close_takes_uploads_and_the_revealed_one_does_not(home):
    client = home.api["synthetic-c"]
    stronger = home.file_of(ENTRIES["running-pairs/view2-gb: Stronger"])
    old = RECORD["answers"]["submissions"]["running-pairs/view2-gb: Stronger"]["public"]
    new = client.score("running-pairs/view2-gb", stronger)
    assert (new["rank"], result_values(new["result"])) == (old["rank"], old["result"])

    content = random_answers(client, "revealed-pairs/main", "similarity", seed=0)
    for name in ("synthetic-c", "synthetic-late"):
        assert home.api[name].upload("revealed-pairs/main", content).status_code == 403


def test_backup_of_the_restored_home_restores_again(home, tmp_path):
    wait_for(home.is_idle)
    home.site.run("backup", tmp_path / "again.zip")
    with serving(tmp_path / "again.zip", tmp_path) as again:
        for read in (read_protocols, read_boards, read_histories, read_downloads, read_comparisons):
            assert_lasted(read(home), read(again))
