"""What an entrant's pages do in a browser, on a phone: files, slips, waiting and times."""

import json
import re
import uuid

import pytest
from playwright.sync_api import expect

from facebench.synthetic import datasets
from tests.servers import Site

PHONE = {"viewport": {"width": 390, "height": 800}}
OPEN, SEALED = "lfw/view2", "table/main"
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    const drop = new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true});
    document.querySelector("h1").dispatchEvent(drop);
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, chromium):
    folder = tmp_path_factory.mktemp("taking-part")
    site = Site(folder, "--processes", 1)
    site.run("import", "lfw", *datasets.write_lfw(folder, folds=2, pairs=20).paths)
    table = datasets.write_table(folder, subjects=150)
    site.run("import", "table", *table.paths, "--task", table.options.task, "--scale", *table.options.scale)
    with site:
        site.query("UPDATE benchmark_dataset SET needs_approval = false")
        yield site


@pytest.fixture
def entrant(visit):
    visitor = visit(**PHONE, timezone_id="Asia/Kolkata").sign_up(f"lab-{uuid.uuid4().hex[:6]}")
    yield visitor
    # The browser logs the status of a form with errors.
    visitor.errors[:] = [error for error in visitor.errors if "status of 4" not in error]


def page_of(protocol):
    return "/datasets/{}/protocols/{}/".format(*protocol.split("/"))


def sample(site, protocol, folder):
    path = folder / "sample.csv"
    path.write_bytes(site.client().get(f"/api/v1{page_of(protocol)}sample.csv").content)
    return path


def click(visitor, button):
    visitor.page.get_by_role("button", name=button, exact=True).first.click()


def test_dropped_file_is_checked_then_submitted_with_all_that_was_said(site, entrant, tmp_path):
    page = entrant.page
    page.goto(page_of(OPEN) + "submit/")
    page.evaluate(DROP, ["dropped.csv", sample(site, OPEN, tmp_path).read_text()])
    page.get_by_label("Method name").fill("MyNet")
    page.get_by_label("Training setting").select_option("restricted")
    page.get_by_label("Private").check()
    entrant.inspect()
    entrant.press("Check only")
    entrant.sees("The format is right")
    entrant.follow("Go on to submit it")
    entrant.sees("dropped.csv is still here")
    entrant.inspect()
    entrant.press("Submit")
    entrant.sees("It is private")
    entrant.sees("Image-restricted, no outside data")


def test_upload_shows_progress_and_can_be_cancelled(entrant, tmp_path):
    page, large = entrant.page, tmp_path / "large.csv"
    large.write_bytes(b"0.5\n" * 2_000_000)
    page.goto(page_of(OPEN) + "submit/")
    page.get_by_label("Prediction file").set_input_files(large)
    page.get_by_label("Method name").fill("Large")
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 100_000}
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", slow)
    click(entrant, "Submit")
    expect(page.locator("main")).to_contain_text(re.compile(r"Sent 0\.[1-9] MB of 8\.0 MB"))
    entrant.inspect()
    click(entrant, "Cancel")
    expect(page.get_by_role("progressbar")).to_have_count(0)
    expect(page.get_by_label("Method name")).to_have_value("Large")


def test_slips_keep_the_file_and_what_was_typed(site, entrant, tmp_path):
    page, huge = entrant.page, tmp_path / "huge.csv"
    huge.write_bytes(bytes(20_000_000))
    page.goto(page_of(OPEN) + "submit/")
    page.get_by_label("Method name").fill("Kept")
    page.get_by_label("Prediction file").set_input_files(huge)
    entrant.sees("over the limit of 16 MB")
    # The server's own refusal ends in the same place.
    page.get_by_label("Prediction file").evaluate("field => delete field.dataset.limit")
    page.get_by_role("alert").evaluate("alert => alert.remove()")
    click(entrant, "Submit")
    entrant.sees("over the limit of 16 MB")
    entrant.inspect()
    page.get_by_label("Prediction file").set_input_files(sample(site, OPEN, tmp_path))
    page.get_by_label("Link to the code").fill("ftp://example.org/code")
    click(entrant, "Submit")
    expect(page.locator(".errorlist")).to_be_focused()
    page.get_by_label("Link to the code").fill("")
    entrant.press("Submit")
    expect(page.get_by_role("heading", level=1)).to_have_text("Kept")


def test_signed_out_upload_leads_to_signing_in(site, entrant, tmp_path):
    entrant.page.goto(page_of(OPEN) + "submit/")
    entrant.page.get_by_label("Prediction file").set_input_files(sample(site, OPEN, tmp_path))
    entrant.page.context.clear_cookies(name="sessionid")
    entrant.press("Check only")
    entrant.sees("You are signed out, so nothing was uploaded")
    entrant.follow("Forgot your password?")
    expect(entrant.page.get_by_role("alert")).to_contain_text("ask the organiser")
    expect(entrant.page.get_by_label("Password")).to_be_visible()
    entrant.inspect()


def test_spent_quota_is_told_in_the_viewers_time_alone_and_picks_are_explained(site, entrant, tmp_path):
    page, file = entrant.page, sample(site, SEALED, tmp_path)
    page.goto(page_of(SEALED) + "submit/")
    page.get_by_label("Prediction file").set_input_files(file)
    page.get_by_label("Method name").fill("Sixth")
    entrant.page = page.context.new_page()
    for number in range(5):
        entrant.upload(SEALED, file, f"Try {number}")
        entrant.sees("This protocol is sealed")
    entrant.page = page
    click(entrant, "Submit")
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"next slot opens at [\d :-]+ GMT\+5:30"))
    expect(page.get_by_role("button", name="Submit")).to_be_disabled()
    assert "UTC" not in page.locator("main").inner_text()
    entrant.inspect()
    entrant.follow("My submissions")
    entrant.press("Pick as final")
    entrant.sees("You have picked Try 4.")
    entrant.inspect()


def test_waiting_page_keeps_the_keyboards_place(site, entrant, tmp_path):
    page = entrant.page
    entrant.upload(OPEN, sample(site, OPEN, tmp_path), "Waiting")
    entrant.sees("Paper bundle")

    def becomes(status):
        site.query(f"UPDATE evaluation_submission SET status = '{status}' WHERE name = 'Waiting'")

    becomes("queued")
    page.reload()
    edit = page.get_by_role("link", name="Edit", exact=True)
    edit.focus()
    for status, words in (
        ("queued", "Waiting for a worker"),
        ("running", "Scoring."),
        ("scored", "Paper bundle"),
    ):
        becomes(status)
        if status == "queued":
            for _ in range(2):
                page.wait_for_event("response")
        entrant.sees(words)
        expect(edit).to_be_focused()


def try_out(page, method, path, file=None, **parameters):
    """Fills in only what the page leaves empty."""
    block = page.locator(f'.opblock-{method}:has([data-path="/api/v1{path}"])').first
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Try it out").click()
    for name, value in parameters.items():
        block.get_by_placeholder(name, exact=True).fill(value)
    if file:
        block.locator("input[type=file]").set_input_files(file)
    with page.expect_response(re.compile("/api/v1/")) as answered:
        block.get_by_role("button", name="Execute").click()
    assert answered.value.ok, answered.value.text()
    return json.loads(answered.value.text())


def test_api_page_works_with_its_prefilled_values(site, entrant, tmp_path):
    page, file, place = entrant.page, sample(site, OPEN, tmp_path), {"dataset": "lfw", "protocol": "view2"}
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto("/api/docs/")
    protocol = "/datasets/{dataset}/protocols/{protocol}/"
    checked = try_out(page, "post", protocol + "checks/", file, **place)
    sent = try_out(page, "post", protocol + "submissions/", file, **place)
    assert try_out(page, "get", protocol + "leaderboard/", **place)
    changed = try_out(page, "patch", "/submissions/{id}/", id=sent["id"])
    assert (changed["name"], changed["private"]) == (sent["name"], False)
    images = site.client().get("/api/v1/datasets/lfw/images.csv").text.split()[1:]
    file.write_text(
        "image,e0,e1\n" + "".join(f"{name},{n % 7 + 1},{n % 11}\n" for n, name in enumerate(images))
    )
    accepted = try_out(page, "post", "/datasets/{dataset}/embeddings/", file, dataset="lfw")
    embedded = next(each for each in accepted["submissions"] if each["protocol"] == "view2")
    for each in checked, sent, embedded:
        page.goto(f"/submissions/{each['id']}/")
        expect(page.locator("main")).to_contain_text(re.compile("The format is right|Paper bundle"))
    assert site.query(
        f"SELECT setting FROM evaluation_submission WHERE id = '{uuid.UUID(sent['id']).hex}'"
    ) == [("unrestricted-labelled",)]
