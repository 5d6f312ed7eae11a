"""A crowded suite's board beside the board of one of its protocols."""

import json
from contextlib import closing
from functools import partial

from facebench.datasets.registry import read_dataset
from facebench.synthetic.datasets import write_lfw
from facebench.synthetic.predictions import predictions
from tests.servers import Site
from tests.speed.rows import at_most
from tests.speed.timing import median, program, timed
from tests.speed.uploads import UNLIMITED

PROTOCOLS, METHODS = 10, 1000
READS, RESULTS = 100, 7
BOARDS = "/suites/all/", "/datasets/list-0/protocols/view2/"
VIEWS = {"page": BOARDS, "API": [f"/api/v1{each}leaderboard/" for each in BOARDS]}


def rows(inputs):
    folder = inputs.folder / "suite"
    site = Site(folder, UPLOAD_RATE=UNLIMITED)
    account = program("suite_crowd", inputs.seed, PROTOCOLS, METHODS, env=site.env).printed
    lists = write_lfw(folder, seed=inputs.seed)
    truth = read_dataset(lists.kind, lists.paths, lists.options).protocols[0].truth

    def file(skill):
        return predictions(truth, skill=skill, seed=inputs.seed).write_csv().encode()

    with site, closing(site.client()) as reader, site.client(account["token"]) as client:

        def read(address):
            return reader.get(address).raise_for_status().content

        def row(work, addresses, repeats, goal, before=lambda turn: None):
            runs = []
            for turn in range(repeats):
                before(turn)
                runs.append([timed(partial(read, address)) for address in addresses])
            suite, board = map(median, zip(*runs, strict=True))
            return at_most(work, suite.seconds, "one board", board.seconds, goal)

        def upload(name, skill):
            return lambda turn: client.score("list-0/view2", file(skill + turn / 100), name=name)

        size = f"{METHODS:,} methods by {PROTOCOLS} protocols"
        yield row(f"A suite of {size}, the first read after a start", VIEWS["API"], 1, None)
        board = json.loads(read(VIEWS["API"][0]))
        assert (board["ranked"], len(board["results"][0]["protocols"])) == (METHODS, PROTOCOLS)
        assert board["results"][0]["rank_interval"]
        assert len(board["baselines"][0]["protocols"]) == PROTOCOLS
        for name, addresses in VIEWS.items():
            yield row(f"The suite's {name}", addresses, READS, 3)
            yield row("The same after a new result", addresses, RESULTS, 3, upload("Method 0", 0.2))
            work = "The same after a new result of its leader"
            yield row(work, addresses, RESULTS, 3, upload(account["leader"], 0.8))
        track = "/suites/track/?max.parameters=50", BOARDS[1]
        work = f"A track of {METHODS:,} methods, filtered by a declared number, after a new result"
        yield row(work, track, RESULTS, 3, upload("Method 0", 0.3))
