import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from facebench.synthetic.datasets import write_table
from tests.servers import Site

UPLOADS = 40


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else ""
    site = Site(tmp_path, DATABASE_URL=url)
    site.run("import", "table", *write_table(tmp_path).paths, "--task", "regression", "--scale", 1, 10)
    with site:
        yield site


def test_forty_simultaneous_uploads_against_a_quota_of_five_accept_five(site):
    token = site.add_user("lab", "--enter", "table")["token"]
    sample = site.client().get("/api/v1/datasets/table/protocols/main/sample.csv").content
    together = threading.Barrier(UPLOADS)

    def upload(_):
        with site.client(token) as api:
            together.wait()
            return api.upload("table/main", sample)

    with ThreadPoolExecutor(UPLOADS) as pool:
        answers = list(pool.map(upload, range(UPLOADS)))
    assert Counter(answer.status_code for answer in answers) == {202: 5, 429: 35}
    accepted = [site.client(token).outcome(answer.json()["id"]) for answer in answers if answer.is_success]
    assert [submission["status"] for submission in accepted] == ["scored"] * 5
    assert site.client().board("table/main")["results"][0]["attempts"] == 5
    assert len(list(site.home.glob("files/uploads/*"))) == 5
