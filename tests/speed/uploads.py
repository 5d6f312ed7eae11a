"""From the upload's first byte to its rank, over REST, on either worker."""

from contextlib import contextmanager
from functools import partial
from itertools import count

from tests.servers import Redis, Site, find_program
from tests.speed.rows import faster, require_same, unmeasured, values_of
from tests.speed.timing import call, in_turns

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


def post_form(browser, address, **fields):
    """With the cookie's own token, so that no page has to be fetched first."""
    fields["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
    return browser.post(address, data=fields).headers["Location"]


def checked_then_ranked(client, browser, protocol, content):
    """The form submits the file that the check has left on the server."""
    check = (
        client.post(client.address(protocol) + "checks/", files={"file": content}).raise_for_status().json()
    )
    client.outcome(check["id"], POLL_SECONDS)
    form = client.address(protocol).removeprefix("/api/v1") + f"submit/?like={check['id']}"
    page = post_form(browser, form, name=f"Upload {next(_numbers)}")
    submission = client.outcome(page.split("/")[-2], POLL_SECONDS)
    assert submission["rank"], submission
    return submission


def _beside_script(work, upload, case, goal):
    ours, theirs = in_turns(partial(call, upload, 5), case.run_usual, rounds=7)
    require_same(values_of(ours.result["result"]), theirs.printed)
    return faster(work, ours.seconds, "script", theirs.seconds, goal)


def _check_row(site, client, protocol, case):
    with site.client() as browser:
        browser.get("/account/login/")
        post_form(browser, "/account/login/", login="speed", password=site.user["password"])
        upload = partial(checked_then_ranked, client, browser, protocol, case.file.read_bytes())
        return _beside_script(f"Check, then submit it, {case.title}", upload, case, 2.5)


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
            protocol = import_case(site, case)
            upload = partial(ranked, client, protocol, case.file.read_bytes())
            yield _beside_script(f"Upload to ranked, {case.title}, {worker}", upload, case, 5)
            if case is inputs.lfw and not settings:
                yield _check_row(site, client, protocol, case)
