"""The last minute before a deadline: `python -m tests.services.rush`."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from threading import Event

import click
import numpy as np

from tests.servers import Client, find_program, wait_for
from tests.services.contest import FORMS, SEALED, deployment

READERS = 50
PAGES = ["/", "/datasets/sealed/protocols/view2/", Client.address(SEALED) + "leaderboard/"]


@dataclass(frozen=True)
class Outcome:
    # The status and the seconds of each request.
    uploads: list
    reads: list
    seconds: float
    # From the last upload's answer until the queue was empty.
    draining_seconds: float


def timed(request):
    started = time.monotonic()
    return request(), time.monotonic() - started


def run(services, contest, *, uploads, seconds, grace, pause=1.0):
    """The protocol closes `grace` seconds after the last upload is due. Readers `pause` between pages."""
    site, chance, done = services["serve"], random.Random(1), Event()
    teams = [site.client(token) for token in contest.tokens]
    files = [contest.file(SEALED, seed) for seed in range(uploads)]
    moments = sorted(chance.uniform(0, seconds) for _ in files)
    closes = datetime.now(UTC) + timedelta(seconds=seconds + grace)
    site.query(f"UPDATE benchmark_phase SET closes_at = '{closes}'")
    started = time.monotonic()

    def upload(number):
        time.sleep(max(started + moments[number] - time.monotonic(), 0))
        return timed(lambda: teams[number % len(teams)].upload(SEALED, files[number]).status_code)

    def read(number):
        """Every other reader sends a token, which no cached page answers."""
        headers = {"Authorization": f"Bearer {contest.tokens[number]}"} if number % 2 else {}
        connection, reads = HTTPConnection("127.0.0.1", site.port, timeout=120), []

        def get():
            connection.request("GET", PAGES[(number + len(reads)) % len(PAGES)], headers=headers)
            with connection.getresponse() as response:
                response.read()
                return response.status

        done.wait(pause * number / READERS)
        while not reads or not done.wait(pause):
            reads.append(timed(get))
        connection.close()
        return reads

    with ThreadPoolExecutor(READERS + len(teams)) as pool:
        readers = [pool.submit(read, number) for number in range(READERS)]
        try:
            sent = list(pool.map(upload, range(uploads)))
            ended = time.monotonic()
        finally:
            done.set()
    wait_for(lambda: not site.query("SELECT id FROM evaluation_job"), 600)
    reads = [read for reader in readers for read in reader.result()]
    outcome = Outcome(sent, reads, ended - started, time.monotonic() - ended)
    assert Counter(status for status, _ in sent) == {202: uploads}
    assert {status for status, _ in reads} == {200}
    statuses = site.query(
        "SELECT status, count(*) FROM evaluation_submission WHERE NOT private GROUP BY status"
    )
    assert statuses == [("scored", uploads)]
    assert teams[0].board(SEALED)["count"] == min(uploads, len(teams))
    for name in services.keys() & {"serve", "worker"}:
        log = services[name].log.read_text()
        assert not any(word in log for word in ("locked", "ERROR")), log
    return outcome


def spread(requests):
    median, tail = np.percentile([1000 * seconds for _, seconds in requests], [50, 99])
    return f"{len(requests):,}, median {median:.0f} ms, 99th percentile {tail:.0f} ms"


@click.command()
@click.option("--form", "forms", type=click.Choice(FORMS), multiple=True, default=FORMS)
@click.option("--uploads", type=click.IntRange(1, 250), default=200, show_default=True)
@click.option("--seconds", default=58, show_default=True)
@click.option("--pause", default=1.0, show_default=True, help="Seconds between a reader's pages.")
@click.option("--grace", default=2, show_default=True, help="Seconds from the last upload to the deadline.")
def main(forms, **options):
    for form in forms:
        with deployment(form, find_program) as running:
            outcome = run(*running, **options)
        click.echo(
            f"{form}: no error in {outcome.seconds:.1f} s\n"
            f"  uploads: {spread(outcome.uploads)}\n"
            f"  reads: {spread(outcome.reads)}\n"
            f"  queue empty {outcome.draining_seconds:.1f} s after the last upload"
        )


if __name__ == "__main__":
    main()
