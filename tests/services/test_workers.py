"""The built-in worker and its supervisor, with jobs that hang, swell or kill it."""

import os
import re
import signal

import numpy as np

from tests.servers import is_gone, kill, paused, wait_for
from tests.services.contest import LARGE, OPEN

LARGE_LEASE = "SELECT lease_until FROM evaluation_job WHERE queue = 'large'"


def upload_that_hangs(site, contest, protocol=OPEN):
    """Its stored file is a pipe that no one writes to. Gives the id once a worker has it."""
    queue = "small" if protocol == OPEN else "large"
    client = site.client(contest.tokens[0])
    # A worker that is paused as it starts may hold the database's lock.
    client.score(protocol, b"")
    with paused(site.role("worker", queue)):
        answer = client.upload(protocol, b"").raise_for_status().json()
        (stored := site.home / "files/uploads" / answer["id"]).unlink()
        os.mkfifo(stored)
    wait_for(lambda: site.query("SELECT id FROM evaluation_job WHERE attempt = 1"))
    return answer["id"]


def test_file_that_kills_its_worker_fails_after_three_tries_while_the_queue_moves(seeded, contest):
    with seeded() as site:
        client, poison = site.client(contest.tokens[0]), upload_that_hangs(site, contest)
        for attempt in (1, 2, 3):
            # Saves waiting for each lease to run out; the fault run does wait.
            wait_for(
                lambda attempt=attempt: site.query(f"SELECT id FROM evaluation_job WHERE attempt = {attempt}")
            )
            kill(site.role("worker", "small"))
            site.query("UPDATE evaluation_job SET lease_until = '2999-01-01'")
            contest.check(client.score(OPEN, contest.file()))
            site.query("UPDATE evaluation_job SET lease_until = '2000-01-01'")
        failed = client.outcome(poison)
    assert failed["status"] == "failed"
    assert "3 attempts" in failed["problems"][0]["message"]
    assert site.log.read_text().count("`worker small` ended with -9") == 3


def test_job_past_the_time_cap_fails(seeded, contest):
    with seeded(JOB_SECONDS=1) as site:
        hung = upload_that_hangs(site, contest)
        assert site.client(contest.tokens[0]).outcome(hung)["status"] == "failed"
    assert site.log.read_text().count(f"{hung} passed FACEBENCH_JOB_SECONDS") == 3


def test_job_past_the_memory_cap_while_scoring_fails_and_a_small_one_does_not(seeded, contest):
    with seeded(JOB_MEGABYTES=500) as site:
        client = site.client(contest.tokens[0])
        client.score(LARGE, b"")
        with paused(site.role("worker", "large")):
            sent = client.upload(LARGE, b"").json()["id"]
            # As if it had been read, into answers of 1 GB that are a hole in their file.
            np.lib.format.open_memmap(site.home / "files/swollen.npy", "w+", shape=(125_000_000,))
            site.query("UPDATE evaluation_submission SET values_file = 'swollen.npy' WHERE status = 'queued'")
        assert client.outcome(sent)["status"] == "failed"
        contest.check(client.score(OPEN, contest.file()))
    assert site.log.read_text().count(f"{sent} passed FACEBENCH_JOB_MEGABYTES") == 3


def test_large_job_holds_up_no_small_one_and_ctrl_c_hands_it_back(seeded, contest):
    with seeded() as site:
        client, large = site.client(contest.tokens[0]), upload_that_hangs(site, contest, LARGE)
        first_lease = site.query(LARGE_LEASE)
        contest.check(client.score(OPEN, contest.file()))
        wait_for(lambda: site.query(LARGE_LEASE) > first_lease)
        assert client.get(f"/api/v1/submissions/{large}/").json()["status"] == "running"
        family = site.family()
        site.stop(signal.SIGINT)
    assert site.process.returncode == 0
    wait_for(lambda: all(map(is_gone, family)))
    assert not re.search("Traceback|ERROR|WARNING", site.log.read_text())
    assert site.query("SELECT attempt - excused FROM evaluation_job") == [(0,)]

    (stored := site.home / "files/uploads" / large).unlink()
    stored.write_bytes(contest.file(LARGE))
    with site:
        contest.check(client.outcome(large), LARGE)


def test_supervisor_that_is_killed_with_the_web_server_leaves_no_process(seeded):
    with seeded() as site:
        family = site.family()
        web = site.role("web")[0]
        web.suspend()
        site.stop(signal.SIGKILL)
        kill([web])
    assert len(family) > 4
    wait_for(lambda: all(map(is_gone, family)))
