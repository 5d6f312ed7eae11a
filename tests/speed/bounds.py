"""What one user, visitor or organiser can cost the server, through a real one."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.servers import paused, wait_for
from tests.services.test_expanding_files import workbook_with_one_long_text_in_48_000_cells
from tests.services.web_imports import Organiser, Pairs
from tests.speed.rows import alone, at_most, megabytes, require_same, values_of
from tests.speed.timing import timed
from tests.speed.uploads import POLL_SECONDS, import_case, ranked, serving
from tests.speed.usage import usage

CORRECTED_PAIRS = 4_000_000
VISITORS = 8
JUNK = b"\x89PNG" + bytes(16_000_000)


def rows(inputs):
    with serving(inputs.folder / "bounds") as (site, client):
        protocol = import_case(site, inputs.lfw)
        yield _turns(site, client, protocol, inputs.lfw.file.read_bytes())
        yield from _junk(site, client, protocol)
        yield from _course(site, inputs)
    for size in sorted({min(CORRECTED_PAIRS, inputs.pairs), inputs.pairs}):
        with serving(inputs.folder / f"bounds-{size}") as (site, client):
            pairs = Pairs(inputs.folder, f"long-{size}", size)
            yield from _correction(site, client, pairs)
            if size == inputs.pairs:
                yield from _comparison(site, client, pairs)


def _turns(site, client, protocol, content):
    other = site.client(site.add_user("other")["token"])
    ranked(other, protocol, content)
    with paused(site.role("worker", "small")):
        for number in range(100):
            client.upload(protocol, content, f"Queued {number}").raise_for_status()
        other.upload(protocol, content, "Behind").raise_for_status()
    wait_for(lambda: not site.query("SELECT id FROM evaluation_job"), 600)
    scored = site.query(
        "SELECT name FROM evaluation_storedresult result "
        "JOIN evaluation_submission submission ON submission.id = result.submission_id ORDER BY result.id"
    )
    ahead = scored.index(("Behind",)) - 1
    work = "Jobs that one upload waits for, behind another team's 100"
    return at_most(work, ahead, "the running job", 1, 1, str)


def _junk(site, client, protocol):
    def stored():
        return sum(path.stat().st_size for path in (site.home / "files/uploads").iterdir()) / 1e6

    before = stored()
    assert {client.score(protocol, JUNK)["status"] for _ in range(20)} == {"rejected"}
    yield at_most(
        "Kept of 20 rejected files", stored() - before, "sent", 20 * len(JUNK) / 1e6, 0.16, megabytes
    )
    expanding = timed(partial(client.score, protocol, workbook_with_one_long_text_in_48_000_cells()))
    assert expanding.result["status"] == "rejected"
    yield alone("Reject a workbook that expands to 1.5 GB", expanding.seconds)


def _course(site, inputs):
    organiser = Organiser(site)
    organiser.publish(organiser.create(Pairs(inputs.folder, "course", 6000)))
    roster = {"roster": ("roster.csv", "\n".join(["username", *(f"s{n}" for n in range(300))]).encode())}
    sent = timed(partial(organiser.post, "/organise/datasets/course/roster/", roster))
    assert sent.result.text.count(",new") == 300
    yield alone("A roster of 300 new accounts", sent.seconds)
    sent = timed(partial(organiser.post, "/organise/datasets/course/announcements/", text="Welcome."))
    assert site.query("SELECT count(*) FROM benchmark_notice") == [(300,)]
    yield alone("An announcement to those 300", sent.seconds)


def _correction(site, client, pairs):
    organiser, content, requests = Organiser(site), pairs.file(0), []

    def values():
        return values_of(client.board(pairs.protocol)["results"][0])

    def first():
        requests.append(timed(partial(organiser.create, pairs)))
        organiser.publish(requests[0].result)
        return ranked(client, pairs.protocol, content)

    def correct():
        organiser.agree(organiser.correct(pairs))
        wait_for(lambda: values() != before, 600, 5 * POLL_SECONDS)

    # The worker is up, and has loaded its code.
    organiser.outcome(organiser.create(Pairs(site.log.parent, "warm", 6000)))
    scored = usage(site.role("worker", "large"), first)
    before = values()
    pairs.flip()
    corrected = usage(site.role("worker", "large"), correct)
    require_same(values(), {"auc": pairs.auc(0)})
    work, peer = f"Correct one label of {len(pairs.rows):,} pairs on the web", "first import and scoring"
    yield at_most(f"{work}, from the files to the board", corrected.seconds, peer, scored.seconds, 1.3)
    yield at_most(
        "The same, the worker's processor time",
        corrected.processor_seconds,
        peer,
        scored.processor_seconds,
        1.3,
    )
    yield at_most("The same, its peak memory", corrected.megabytes, peer, scored.megabytes, 1.3, megabytes)
    yield at_most("The request that starts that import", requests[0].seconds, peer, scored.seconds)


def _comparison(site, client, pairs):
    a = client.board(pairs.protocol)["results"][0]["submission"]
    b = ranked(client, pairs.protocol, pairs.file(1))["id"]

    def visit(a, b):
        with site.client() as visitor:
            visitor.timeout = 600
            return visitor.get("/api/v1/compare/", params={"a": a, "b": b}).raise_for_status().json()

    def crowd():
        with ThreadPoolExecutor(VISITORS) as pool:
            return list(pool.map(visit, [a] * VISITORS, [b] * VISITORS))

    worker = site.role("worker", "large")
    web = usage(site.role("web"), lambda: (usage(worker, partial(visit, b, a)), usage(worker, crowd)))
    one, many = web.result
    assert many.result == many.result[:1] * VISITORS
    require_same(many.result[0]["metrics"]["auc"], {"difference": pairs.auc(0) - pairs.auc(1)})
    work = f"{VISITORS} visitors open one new comparison of {len(pairs.rows):,} pairs"
    yield at_most(work, many.seconds, "one visitor", one.seconds)
    spent = many.processor_seconds
    yield at_most("The same, the worker's processor time", spent, "one visitor", one.processor_seconds, 1.3)
    growth = web.megabytes - web.megabytes_before
    yield at_most("The same, growth of the web processes", growth, "allowed", 100, 1, megabytes)
