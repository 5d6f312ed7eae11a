"""A backup of format 1 opens with the answers that its own server gave. See README.md beside this file.

Only the `facebench` command and HTTP are used, so that no move of the code needs a change here.
"""

import copy
import csv
import hashlib
import io
import json
import math
import random
import re
import zipfile
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

import pytest

from tests.servers import Client, Site, wait_for

BACKUP = Path(__file__).with_name("format-1.zip")
ANSWERS = Path(__file__).with_name("format-1.json")
RECORD = json.loads(ANSWERS.read_text(encoding="utf-8"))
ENTRIES = RECORD["entries"]

VISITOR, ORGANISER = "visitor", "synthetic-organiser"
VIEWERS = [VISITOR, *RECORD["accounts"]]
DATASETS = list(dict.fromkeys(protocol.split("/")[0] for protocol in RECORD["protocols"]))
SPLITS = ("default", "all", "public", "private")
METRICS_TOKEN = "synthetic-metrics-token"
# Format 1 gives one method name one row, whatever its training settings. A row for each is right too.
TWO_SETTINGS = "open-pairs/view1"
BETTER, WORSE = f"{TWO_SETTINGS}: Twice, labelled", f"{TWO_SETTINGS}: Twice, restricted"


class Restored:
    """A running site, with a client for each viewer."""

    def __init__(self, site, stack):
        self.site, self.stack, self.browsers = site, stack, {}
        self.api = {
            name: stack.enter_context(site.client(RECORD["accounts"].get(name, {}).get("token")))
            for name in VIEWERS
        }

    def browser(self, name):
        """Signed in with the account's password."""
        if name not in self.browsers:
            browser = self.stack.enter_context(self.site.client())
            page = browser.get("/account/login/").text
            form = dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page))
            form |= {"login": name, "password": RECORD["accounts"][name]["password"]}
            assert browser.post("/account/login/", data=form).is_redirect, f"{name} cannot sign in"
            self.browsers[name] = browser
        return self.browsers[name]

    def file_of(self, entry):
        address = f"/submissions/{entry['id']}/file"
        return self.browser(entry["owner"]).get(address).raise_for_status().content

    def is_idle(self):
        with self.site.client(METRICS_TOKEN) as client:
            text = client.get("/metrics").raise_for_status().text
        depths = re.findall(r"^facebench_queue_depth\S* (\S+)$", text, re.MULTILINE)
        assert depths, text
        return not any(map(float, depths))


@contextmanager
def serving(backup, folder):
    site = Site(folder, "--processes", 1, METRICS_TOKEN=METRICS_TOKEN)
    site.run("restore", backup)
    with site, ExitStack() as stack:
        home = Restored(site, stack)
        # For the backup's own jobs, and for any rescoring that the upgrade starts.
        wait_for(home.is_idle, 300, pause=0.2)
        yield home


# What must last of each answer. Intervals, p-values, series and the server's own wording may change.


def pick(answer, fields):
    return {field: answer[field] for field in fields.split()}


def digest(content):
    return hashlib.sha256(content).hexdigest()


def values(metrics, field="value"):
    return {key: metric[field] for key, metric in metrics.items()}


def slice_values(slices, field="value"):
    return {
        f"{part['by']}={part['value']}": {"trials": part["trials"], **values(part["metrics"], field)}
        for part in slices
    }


def result_values(result):
    return result and pick(result, "task trials failures complete") | {
        "metrics": values(result["metrics"]),
        "folds": {str(fold["fold"]): values(fold["metrics"]) for fold in result["folds"]},
        "slices": slice_values(result["slices"]),
    }


def ask(client, address, keep, **query):
    """What `keep` takes from the answer, or the status of a refusal."""
    params = {name: value for name, value in query.items() if value != "default"}
    # 202 means that a worker is still making the answer.
    answer = wait_for(lambda: (got := client.get(address, params=params)).status_code != 202 and got)
    return keep(answer.json()) if answer.is_success else answer.status_code


def address_of(entry):
    return f"/api/v1/submissions/{entry['id']}/"


def viewers_of(home, address):
    statuses = {name: home.api[name].get(address).status_code for name in VIEWERS}
    assert set(statuses.values()) <= {200, 401, 403, 404}, (address, statuses)
    return " ".join(name for name, status in statuses.items() if status == 200)


def read_datasets(home):
    def keep(dataset):
        protocols = [protocol["slug"] for protocol in dataset["protocols"]]
        return pick(dataset, "kind title description needs_approval") | {"protocols": protocols}

    addresses = {slug: f"/api/v1/datasets/{slug}/" for slug in DATASETS}
    return {
        slug: {"seen_by": viewers_of(home, address), "answer": ask(home.api[ORGANISER], address, keep)}
        for slug, address in addresses.items()
    }


def read_protocols(home):
    def read(address):
        protocol = client.get(address).raise_for_status().json()
        files = ["trials.csv", *(f"materials/{name}" for name in protocol["materials"])]
        return pick(protocol, "title own task trials primary sealed training_settings") | {
            "times": pick(protocol, "opens_at closes_at revealed_at"),
            "quota": protocol["quota"] and pick(protocol["quota"], "daily_limit total_limit"),
            "files": {name: digest(client.get(address + name).raise_for_status().content) for name in files},
        }

    client = home.api[ORGANISER]
    return {protocol: read(Client.address(protocol)) for protocol in RECORD["protocols"]}


def board_values(board):
    fields = "rank public_rank name team submission submitted_at attempts setting paper_url code_url"
    return pick(board, "count split primary") | {
        "results": [pick(row, fields) | {"metrics": values(row["metrics"])} for row in board["results"]],
        "reported": [
            pick(row, "name citation url note") | {"metrics": values(row["metrics"])}
            for row in board["reported"]
        ],
    }


def read_boards(home):
    def read(protocol):
        address = Client.address(protocol) + "leaderboard/"
        client = home.api[ORGANISER if protocol in ("course/main", "draft/main") else VISITOR]
        return {split: ask(client, address, board_values, split=split) for split in SPLITS}

    return {protocol: read(protocol) for protocol in RECORD["protocols"]}


def read_submissions(home):
    def facts(submission):
        flags = "status check_only private withdrawn final"
        return pick(submission, f"id dataset protocol name team created_at split notes {flags}") | {
            "problems": [pick(problem, "line message") for problem in submission["problems"]]
        }

    def outcome(submission):
        return pick(submission, "rank decimals") | {"result": result_values(submission["result"])}

    def read(entry):
        client, address = home.api[entry["owner"] or ORGANISER], address_of(entry)
        return {
            "seen_by": viewers_of(home, address),
            "facts": ask(client, address, facts),
            **{split: ask(client, address, outcome, split=split) for split in SPLITS[1:]},
        }

    return {label: read(entry) for label, entry in ENTRIES.items()}


def read_histories(home):
    def keep(page):
        return [submission["id"] for submission in page["results"]]

    return {name: ask(home.api[name], "/api/v1/submissions/", keep) for name in VIEWERS}


def read_downloads(home):
    """A rejected file is left out, as a server need not keep it."""
    return {
        label: digest(home.file_of(entry))
        for label, entry in ENTRIES.items()
        if entry["owner"] and not label.endswith(("Rejected", "Format check"))
    }


def read_comparisons(home):
    def keep(comparison):
        return {
            "metrics": values(comparison["metrics"], "difference"),
            "slices": slice_values(comparison["slices"], "difference"),
        }

    return {
        f"{a} minus {b}": ask(
            home.api["synthetic-a"], "/api/v1/compare/", keep, a=ENTRIES[a]["id"], b=ENTRIES[b]["id"]
        )
        for a, b in RECORD["compared"]
    }


def read_slots_and_grants(home):
    """From the upload page, since the API does not tell them."""
    patterns = {
        "now": r"(\d+) now\b",
        "in_all": r"(\d+) in all\b",
        "extra": r"(\d+) granted\b",
        "later_close": r'has until <time datetime="([^"]+)"',
    }

    def read(protocol, name):
        address = "/datasets/{}/protocols/{}/submit/".format(*protocol.split("/"))
        page = home.browser(name).get(address).raise_for_status().text
        return {key: (found := re.search(pattern, page)) and found[1] for key, pattern in patterns.items()}

    running = [protocol for protocol in RECORD["protocols"] if protocol.startswith("running-")]
    return {protocol: {name: read(protocol, name) for name in RECORD["accounts"]} for protocol in running}


def read_exports(home):
    """What only the organiser sees: members, rulings, the log, and a running contest's private split."""

    def cell(text):
        return float(text) if re.fullmatch(r"-?\d+\.\d+(e-?\d+)?", text) else text

    def read(slug):
        answer = home.browser(ORGANISER).get(f"/organise/datasets/{slug}/everything.zip").raise_for_status()
        with zipfile.ZipFile(io.BytesIO(answer.content)) as archive:

            def table(name):
                rows = csv.DictReader(io.StringIO(archive.read(name).decode("utf-8-sig")))
                return [{heading: cell(text) for heading, text in row.items()} for row in rows]

            until = datetime.fromisoformat(RECORD["written_until"] + "T00:00Z")
            return {
                "people": {row.pop("username"): row for row in table("people.csv")},
                "submissions": {
                    row["id"]: pick(row, "user setting polarity final hidden_reason file_digest")
                    for row in table("submissions.csv")
                },
                "log": [
                    f"{row['time']} {row['actor']}: {row['action']}"
                    for row in table("audit-log.csv")
                    if datetime.fromisoformat(row["time"]) < until
                ],
                "sealed_results": {
                    name: values(json.loads(archive.read(name))["metrics"])
                    for name in archive.namelist()
                    if name.endswith(("-public.json", "-private.json"))
                },
            }

    return {slug: read(slug) for slug in DATASETS}


READERS = {
    "datasets": read_datasets,
    "protocols": read_protocols,
    "boards": read_boards,
    "submissions": read_submissions,
    "histories": read_histories,
    "downloads": read_downloads,
    "comparisons": read_comparisons,
    "slots_and_grants": read_slots_and_grants,
    "exports": read_exports,
}


def differences(recorded, found, place=""):
    """Where `found` departs from `recorded`. It may have more keys, but no more rows."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        for key, value in recorded.items():
            yield from differences(value, found.get(key, "(missing)"), f"{place}[{key}]")
    elif isinstance(recorded, list) and isinstance(found, list) and len(recorded) == len(found):
        for number, pair in enumerate(zip(recorded, found, strict=True)):
            yield from differences(*pair, f"{place}[{number}]")
    elif isinstance(recorded, float) and isinstance(found, int | float):
        # Another machine may add the same numbers in another order.
        if not math.isclose(recorded, found, rel_tol=1e-9, abs_tol=1e-12):
            yield f"{place}: was {recorded!r}, is {found!r}"
    elif recorded != found:
        yield f"{place}: was {recorded!r:.300}, is {found!r:.300}"


def assert_lasted(recorded, found):
    changes = list(differences(recorded, found))
    assert not changes, "\n".join([f"{len(changes)} changed:", *changes[:30]])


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
