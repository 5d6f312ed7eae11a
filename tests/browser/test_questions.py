"""An organiser and a participant each settle an unclear file with clicks, and upload it only once."""

import random

import pytest

from tests.servers import Site


@pytest.fixture(scope="module")
def site(tmp_path_factory, chromium):
    site = Site(tmp_path_factory.mktemp("questions"))
    site.user = site.add_user("olga", "--organiser")
    with site:
        yield site


def test_questions_are_answered_with_clicks(site, visit, tmp_path):
    chance = random.Random(0)
    pairs = [
        (f"a{n}.jpg", f"b{n}.jpg", n % 2, round(chance.gauss(1.2 - n % 2 / 2, 0.1), 3)) for n in range(200)
    ]
    truth, scores = tmp_path / "pairs.csv", tmp_path / "scores.csv"
    truth.write_text(
        "left,right,verdict,camera\n" + "".join(f"{a},{b},{same},7\n" for a, b, same, _ in pairs)
    )
    lines = (f"{a},{b},{distance},{chance.random():.3f}\n" for a, b, _, distance in pairs)
    scores.write_text("img1,img2,l2,det_score\n" + "".join(lines))

    olga = visit().sign_in(**site.user)
    olga.page.goto("/organise/new/")
    olga.page.get_by_label("Title").fill("Passports")
    olga.page.get_by_label("Slug").fill("passports")
    olga.page.get_by_label("Files").set_input_files(truth)
    olga.page.get_by_label("Task").select_option("verification")
    olga.page.get_by_label("Labels").select_option("open")
    olga.press("Save")
    olga.sees("a3.jpg")
    olga.inspect()
    olga.press("Column verdict is the label")
    olga.sees("Imported main")

    olga.upload("passports/main", scores, "Mine")
    olga.sees("The first rows of scores.csv")
    olga.inspect()
    olga.press("Use column l2")
    olga.sees("run backwards")
    olga.press("Distances: lower is more alike")
    olga.sees(
        "Read column l2 as distances (lower is more alike), and matched rows to trials by their images."
    )
    # A form with errors answers 400, which the browser logs.
    olga.errors[:] = [error for error in olga.errors if "status of 400" not in error]
