"""What must last of each answer. Intervals, p-values, series and the server's own wording may change."""

import csv
import hashlib
import io
import json
import math
import re
import zipfile
from datetime import datetime

from tests.formats.restored import DATASETS, ENTRIES, ORGANISER, RECORD, SPLITS, VIEWERS, VISITOR
from tests.servers import Client, wait_for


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
