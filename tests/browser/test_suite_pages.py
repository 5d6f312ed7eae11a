import pytest

from facebench.synthetic.datasets import write_qlfw
from tests.servers import Site


@pytest.fixture
def site(tmp_path, chromium):
    site = Site(tmp_path)
    site.run("import", "qlfw", *write_qlfw(tmp_path, folds=2, pairs=30).paths)
    with site:
        yield site


def test_organiser_makes_a_suite_on_a_phone_and_sees_what_a_row_lacks(site, visit):
    account = site.add_user("olga", "--organises", "qlfw")
    with site.client(account["token"]) as api:
        sample = api.get("/api/v1/datasets/qlfw/protocols/view2-al/sample.csv").content
        api.score("qlfw/view2-al", sample, name="Half done")
    olga = visit(viewport={"width": 390, "height": 800}).sign_in(**account)
    olga.page.goto("/organise/")
    for link in ("Suites", "Make a suite"):
        olga.follow(link)
    olga.page.get_by_label("Title", exact=True).fill("Two lists")
    olga.page.get_by_label("Slug").fill("two")
    olga.press("Save")
    olga.sees("Tick the suite's protocols.")
    for protocol in ("qlfw/view2-al", "qlfw/view2-gb"):
        olga.page.get_by_role("checkbox", name=protocol).check()
    olga.press("Save")
    olga.page.get_by_label("Heading of qlfw/view2-gb").fill("Blurred")
    olga.press("Save")
    olga.inspect()
    olga.follow("Its board")
    olga.sees("Lacks Blurred")
    olga.inspect()
    assert "Half done" in olga.download("CSV").read_text()
    for page in ("/", "/datasets/qlfw/"):
        olga.page.goto(page)
        olga.sees("Two lists")
        olga.inspect()
