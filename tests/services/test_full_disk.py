import errno
import re
import subprocess
from pathlib import Path

import pytest

from tests.services.contest import OPEN

# In a mount namespace of its own, so the small disk goes when the server does.
ON_SMALL_DISK = (
    'mv home seed && mkdir home && mount -t tmpfs -o size=40m none home && cp -R seed/. home && exec "$@"'
)


def fill(path):
    with path.open("wb", 0) as file, pytest.raises(OSError, match=f"Errno {errno.ENOSPC}"):  # noqa: PT012
        while True:
            file.write(bytes(1 << 16))


def test_full_disk_gives_a_clear_error_and_no_half_made_submission(seeded, contest, program):
    unshare = [program("unshare"), "--mount", "--map-root-user"]
    if subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("This system lets no user make a mount namespace")
    site = seeded()
    site.command = [*unshare, "sh", "-c", ON_SMALL_DISK, "sh", *site.command]
    site.env["TMPDIR"] = str(site.home)
    with site:
        home = Path(f"/proc/{site.process.pid}/root{site.home}")
        client, content = site.client(contest.tokens[0]), contest.file()
        contest.check(client.score(OPEN, content))
        stored = set(home.glob("files/uploads/*"))

        fill(home / "ballast")
        # No room for the file, nor for the temporary copy of a large one; then room for all but its row.
        answers = [client.upload(OPEN, content), client.upload(OPEN, content * 40), client.upload(OPEN, b"")]
        assert [answer.status_code for answer in answers] == [507] * 3
        assert "disk is full" in answers[0].json()["detail"]
        assert set(home.glob("files/uploads/*")) == stored
        assert client.get("/api/v1/submissions/").json()["count"] == client.board(OPEN)["count"] == 1
        # As a page sends it, and with the cookie's token, which goes straight to the count of sign-ins.
        browser = site.client()
        page = browser.get("/account/login/").text
        for token in (re.search(r'token" value="(\w+)', page)[1], browser.cookies["csrftoken"]):
            fields = {"login": "nobody", "password": "secret", "csrfmiddlewaretoken": token}
            answer = browser.post("/account/login/", data=fields)
            assert (answer.status_code, "disk is full" in answer.text) == (507, True)

        (home / "ballast").unlink()
        contest.check(client.score(OPEN, content))
