"""A crowded board beside one of a hundred entries, an empty one, and a view that does nothing."""

import json
import sys
from contextlib import closing
from functools import partial
from http.client import HTTPConnection

from facebench.datasets.registry import read_dataset
from facebench.synthetic.datasets import write_lfw
from facebench.synthetic.predictions import predictions
from tests.servers import Service, Site, free_port, listens
from tests.speed.rows import alone, at_most
from tests.speed.timing import ROOT, median, program, timed
from tests.speed.uploads import UNLIMITED, ranked

FEW = 100
READS = 500
RESULTS = 15
PAGE, API = "/datasets/of-{}/protocols/view2/", "/api/v1/datasets/of-{}/protocols/view2/leaderboard/"
VIEWS = {"page": PAGE, "API": API}
FIRST_READS = VIEWS | {"API by another metric": API + "?sort=eer", "API's last page": API + "?page={}"}


class EmptyView(Service):
    def __init__(self, folder, site):
        self.port = free_port()
        command = [sys.executable, "-m", "granian", "--interface", "wsgi", "--port", self.port]
        command += ["--working-dir", ROOT, "tests.speed.programs.empty_view:application"]
        super().__init__(folder, command, env=site.env)

    def is_ready(self):
        return listens(self.port)


class PredictionFormat(HTTPConnection):
    """Lighter than httpx, whose own time would hide the server's."""

    def __init__(self, server):
        super().__init__("127.0.0.1", server.port)

    def get(self, address, **headers):
        self.request("GET", address, headers=headers)
        response = self.getresponse()
        assert response.status == 200, (address, response.status)
        return response.read()


def _in_turn(works, repeats):
    """Alternating, so that a change in the machine's pace falls on all alike."""
    return map(median, zip(*([timed(work) for work in works] for _ in range(repeats)), strict=True))


def rows(inputs):
    folder, sizes = inputs.folder / "boards", (inputs.entries, FEW)
    site = Site(folder, UPLOAD_RATE=UNLIMITED)
    account = program("crowd", inputs.seed, *sizes, 0, env=site.env).printed
    with site, closing(PredictionFormat(site)) as reader, site.client(account["token"]) as client:
        with EmptyView(folder, site) as bare, closing(PredictionFormat(bare)) as idler:
            yield from _reads(reader, partial(idler.get, "/empty"), sizes, account["cookies"])
        lists = write_lfw(folder, seed=inputs.seed)
        truth = read_dataset(lists.kind, lists.paths, lists.options).protocols[0].truth
        skills = [0.15 + 0.4 * number / RESULTS for number in range(RESULTS)]
        files = [predictions(truth, skill=skill, seed=FEW).write_csv().encode() for skill in skills]
        yield from _new_results(client, reader, sizes, files)
        export = timed(partial(reader.get, PAGE.format(sizes[0]) + "board.csv"))
        assert len(export.result.splitlines()) == 1 + sizes[0] + RESULTS
        yield alone("All its rows as CSV", export.seconds)


def _reads(reader, nothing, sizes, cookies):
    for name, address in VIEWS.items():
        for who, headers in {"a visitor": {}, "signed in": {"Cookie": cookies}}.items():
            reads = [partial(reader.get, address.format(size), **headers) for size in sizes]
            crowded, few, empty = _in_turn([*reads, nothing], READS)
            _require_board(crowded.result, address, sizes[0])
            yield at_most(
                f"{sizes[0]:,} entries, {name}, {who}", crowded.seconds, f"{FEW} entries", few.seconds, 1.5
            )
            yield at_most("The same", crowded.seconds, "empty view", empty.seconds, 4)


def _new_results(client, reader, sizes, files):
    scorings = {size: [] for size in (*sizes, 0)}
    reads = {(name, size): [] for name in FIRST_READS for size in sizes}
    for added, file in enumerate(files, 1):
        for size, runs in scorings.items():
            runs.append(timed(partial(ranked, client, f"of-{size}/view2", file)))
        assert scorings[sizes[0]][-1].result["result"] == scorings[0][-1].result["result"]
        for (name, size), runs in reads.items():
            # An edit raises the revision as a result does, so that no read gains from the one before.
            client.patch(
                f"/api/v1/submissions/{scorings[size][-1].result['id']}/", json={}
            ).raise_for_status()
            runs.append(timed(partial(reader.get, FIRST_READS[name].format(size, size // 50))))
            _require_board(runs[-1].result, FIRST_READS[name], size + added)
    crowded, _, empty = map(median, scorings.values())
    yield at_most("A new result on that board", crowded.seconds, "empty board", empty.seconds, 1.5)
    for name in FIRST_READS:
        crowded, few = (median(reads[name, size]) for size in sizes)
        yield at_most(f"The first read after it, {name}", crowded.seconds, f"{FEW} entries", few.seconds, 1.5)


def _require_board(content, address, entries):
    if address == PAGE:
        assert f"{entries:,} entries" in content.decode()
        return
    board = json.loads(content)
    key, sign = ("eer", 1) if "sort=" in address else ("accuracy", -1)
    values = [sign * round(row["metrics"][key]["value"], 12) for row in board["results"]]
    assert (board["count"], len(values), values) == (entries, 50, sorted(values))
