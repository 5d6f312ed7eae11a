"""A crowded board beside one of a hundred entries, an empty one, and a view that does nothing."""

import json
import sys
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlsplit

import numpy as np
import polars as pl

from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions
from facebench.synthetic.datasets import DemoDataset
from facebench.synthetic.predictions import predictions
from tests.servers import Service, Site, free_port, listens
from tests.speed.rows import alone, at_most
from tests.speed.timing import ROOT, median, program, timed
from tests.speed.uploads import UNLIMITED, ranked

FEW = 100
READS = 500
RESULTS = 15
PAGE, API = "/datasets/of-{}/protocols/main/", "/api/v1/datasets/of-{}/protocols/main/leaderboard/"
VIEWS = {"page": PAGE, "API": API}
FIRST_READS = VIEWS | {
    "API by another metric": API + "?sort=eer",
    "API by a slice": API + "?slice=site=1",
    "API by another metric on a slice": API + "?sort=eer&slice=site=1",
    "API by a differential": API + "?sort=ser/site",
    "API's last page": API + "?page={}",
}


def write_pairs(folder, seed):
    """1,200 pairs in ten folds, from three sites."""
    rows = np.arange(1200)
    sites = np.random.default_rng(seed).integers(3, size=len(rows))
    table = {"id": rows, "label": rows % 2, "fold": 1 + rows // 120, "slice_site": sites}
    pl.DataFrame(table).write_csv(path := folder / "pairs.csv")
    return DemoDataset("table", "pairs", "Pairs", (path,), ImportOptions(task="verification"))


class EmptyView(Service):
    def __init__(self, folder, site):
        self.port = free_port()
        command = [sys.executable, "-m", "granian", "--interface", "wsgi", "--port", self.port]
        command += ["--working-dir", ROOT, "tests.speed.programs.empty_view:application"]
        super().__init__(folder, command, env=site.env)

    def is_ready(self):
        return listens(self.port)


class Reader(HTTPConnection):
    """Lighter than httpx, whose own time would hide the server's."""

    def __init__(self, server):
        super().__init__("127.0.0.1", server.port)

    def get(self, address, **headers):
        self.request("GET", address, headers=headers)
        response = self.getresponse()
        assert response.status == 200, (address, response.status)
        return response.read()


def in_turn(works, repeats):
    """Alternating, so that a change in the machine's pace falls on all alike."""
    return map(median, zip(*([timed(work) for work in works] for _ in range(repeats)), strict=True))


def rows(inputs):
    folder, sizes = inputs.folder / "boards", (inputs.entries, FEW)
    site = Site(folder, UPLOAD_RATE=UNLIMITED)
    account = program("crowd", inputs.seed, *sizes, 0, env=site.env).printed
    with site, closing(Reader(site)) as reader, site.client(account["token"]) as client:
        with EmptyView(folder, site) as bare, closing(Reader(bare)) as idler:
            yield from _reads(reader, partial(idler.get, "/empty"), sizes, account)
        lists = write_pairs(folder, inputs.seed)
        truth = read_dataset(lists.kind, lists.paths, lists.options).protocols[0].truth
        skills = [0.15 + 0.4 * number / RESULTS for number in range(RESULTS)]
        files = [predictions(truth, skill=skill, seed=FEW).write_csv().encode() for skill in skills]
        yield from _new_results(client, reader, sizes, files)
        export = timed(partial(reader.get, PAGE.format(sizes[0]) + "board.csv"))
        assert len(export.result.splitlines()) == 1 + sizes[0] + RESULTS
        yield alone("All its rows as CSV", export.seconds)


def _reads(reader, nothing, sizes, account):
    for name, address in VIEWS.items():
        readers = {"a visitor": {}, "signed in": {"Cookie": account["cookies"]}}
        if address == API:
            readers["with a token"] = {"Authorization": f"Bearer {account['token']}"}
        for who, headers in readers.items():
            reads = [partial(reader.get, address.format(size), **headers) for size in sizes]
            crowded, few, empty = in_turn([*reads, nothing], READS)
            _require_board(crowded.result, address, sizes[0])
            yield at_most(
                f"{sizes[0]:,} entries, {name}, {who}", crowded.seconds, f"{FEW} entries", few.seconds, 1.5
            )
            yield at_most("The same", crowded.seconds, "empty view", empty.seconds, 5 if headers else 4)


def _new_results(client, reader, sizes, files):
    scorings = {size: [] for size in (*sizes, 0)}
    reads = {(name, size): [] for name in FIRST_READS for size in sizes}
    for added, file in enumerate(files, 1):
        for size, runs in scorings.items():
            runs.append(timed(partial(ranked, client, f"of-{size}/main", file)))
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
    sort = parse_qs(urlsplit(address).query).get("sort")
    key, sign = (sort[0], 1) if sort else ("accuracy", -1)
    values = [sign * round(row["metrics"][key]["value"], 12) for row in board["results"]]
    assert (board["count"], len(values), values) == (entries, 50, sorted(values))
