"""Pages of results with 10,000 slices beside those of results with none, and a home page of many datasets."""

from contextlib import closing
from functools import partial

from tests.servers import Site, wait_for
from tests.speed.boards import Reader, in_turn
from tests.speed.rows import at_most
from tests.speed.timing import median, program, timed
from tests.speed.uploads import UNLIMITED

FEW, MANY = 30, 300
READS = 25
GOAL = 3
BOARD = "/datasets/{}/protocols/main/"
# Each address takes the ids of two entries. Beside it is the same without slices, and what it must hold.
CARD, PAIR = "/submissions/{0}/", "/compare/?a={0}&b={1}"
PAIR_CSV = "/compare/metrics.csv?a={0}&b={1}"
PAGES = {
    "card": (CARD, CARD, b"Results by c0"),
    "card, last page of the last column": (CARD + "?by=c19&page=20", CARD, b"v499"),
    "kept ROC": (CARD + "plots/roc.svg", CARD + "plots/roc.svg", b"<svg"),
    "kept plot of a column": (CARD + "plots/by-c19.svg", CARD + "plots/folds.svg", b"<svg"),
    "comparison's page": (PAIR, PAIR, b"c0: v0"),
    "comparison's metrics as CSV": (PAIR_CSV, PAIR_CSV, b"A minus B"),
}


def rows(inputs):
    site = Site(inputs.folder / "pages", "--processes", 1, UPLOAD_RATE=UNLIMITED)
    ids = program("sliced", inputs.seed, MANY, env=site.env).printed
    with site, closing(Reader(site)) as reader:
        for slug in ("twenty", "plain"):
            address = "/api/v1" + PAIR.format(*ids[slug])
            wait_for(lambda address=address: site.client().get(address).status_code == 200, 600, 0.5)
        for name, (sliced, plain, shown) in PAGES.items():
            addresses = sliced.format(*ids["twenty"]), plain.format(*ids["plain"])
            ours, theirs = in_turn([partial(reader.get, address) for address in addresses], READS)
            assert shown in ours.result, name
            yield at_most(
                f"20 columns of 500 slices, {name}", ours.seconds, "no slices", theirs.seconds, GOAL
            )
        yield from _boards(site, reader)
        yield _home(site, reader)


def _boards(site, reader):
    def first_read(address):
        site.query("UPDATE benchmark_protocol SET revision = revision + 1")
        return timed(partial(reader.get, address))

    addresses = {
        "2 columns of 500 slices and 30 entries": BOARD.format("two") + "?slice=c1=v250",
        "20 columns of 500 slices and 2 entries": BOARD.format("twenty") + "?slice=c19=v250",
    }
    for name, address in addresses.items():
        runs = [(first_read(address), first_read(BOARD.format("plain"))) for _ in range(READS)]
        ours, theirs = map(median, zip(*runs, strict=True))
        assert b"rest on the 20 trials" in ours.result
        work = f"{name}, first read of `?slice=`"
        yield at_most(work, ours.seconds, "30 entries, no slices", theirs.seconds, GOAL)


def _home(site, reader):
    def read(datasets):
        shown = f"CASE WHEN id <= {datasets} THEN 'public' ELSE 'draft' END"
        site.query(f"UPDATE benchmark_dataset SET visibility = {shown}")
        run = timed(partial(reader.get, "/"))
        assert f"{datasets} datasets".encode() in run.result
        return run

    many, few = map(median, zip(*((read(MANY), read(FEW)) for _ in range(READS)), strict=True))
    return at_most(f"Home page, {MANY} datasets", many.seconds, f"{FEW} datasets", few.seconds, GOAL)
