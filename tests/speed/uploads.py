"""From the upload's first byte to its rank, over REST, on either worker."""

from contextlib import contextmanager
from functools import partial
from itertools import count

from tests.servers import Redis, Site, find_program
from tests.speed.rows import faster, require_same, unmeasured, values_of
from tests.speed.timing import call

POLL_SECONDS = 0.01
UNLIMITED = "1000000/hour"
_numbers = count()


@contextmanager
def serving(folder, **settings):
    """A running site, and a participant's client."""
    with Site(folder, UPLOAD_RATE=UNLIMITED, **settings) as site:
        site.user = site.add_user("speed")
        with site.client(site.user["token"]) as client:
            yield site, client


def import_case(site, case):
    """Gives the first protocol's name."""
    printed = site.run("import", *case.source, "--slug", case.folder.name, "--open").stdout
    return printed.partition(":")[0]


def ranked(client, protocol, content):
    sent = client.upload(protocol, content, name=f"Upload {next(_numbers)}").raise_for_status().json()
    submission = client.outcome(sent["id"], POLL_SECONDS)
    assert submission["rank"], submission
    return submission


def rows(inputs):
    yield from _rows(inputs, "built-in worker")
    if not find_program("redis-server"):
        yield unmeasured("Upload to ranked, Celery", "Redis is not installed")
        return
    with Redis(inputs.folder / "redis", find_program) as redis:
        yield from _rows(inputs, "Celery", BROKER_URL=redis.url)


def _rows(inputs, worker, **settings):
    with serving(inputs.folder / worker, **settings) as (site, client):
        for case in inputs.lfw, inputs.scut:
            ours = call(partial(ranked, client, import_case(site, case), case.file.read_bytes()), 21)
            require_same(values_of(ours.result["result"]), case.usual.printed)
            work = f"Upload to ranked, {case.title}, {worker}"
            yield faster(work, ours.seconds, "script", case.usual.seconds, 5)
