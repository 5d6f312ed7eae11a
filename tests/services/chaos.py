"""Kills the server's processes during each kind of job, and checks the outcomes. Run it with `make chaos`."""

import math
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from threading import Event, Semaphore

import click

from tests.servers import find_program, kill, wait_for
from tests.services.contest import FORMS, OPEN, deployment, upload_until_taken
from tests.services.web_imports import POLL, Organiser, Pairs, answered

UPLOADS_PER_FAULT = 10
RECOVERY_SECONDS = 60
# Enough for a job to be hit while it runs.
LONG_LIST = 1_000_000
RESCORING, COMPARISON, IMPORT = 20, 60, 70


@dataclass(frozen=True)
class Outcome:
    kills: Counter
    # Submissions whose job was seen to start again.
    restarted: int
    recovery_seconds: float


class Saboteur:
    def __init__(self, services, chance):
        self.services, self.chance, self.site = services, chance, services["serve"]
        self.restarted = set()

    def queue_is_empty(self):
        jobs = self.site.query("SELECT submission_id, attempt FROM evaluation_job")
        self.restarted.update(job for job, attempt in jobs if attempt > 1)
        return not jobs

    def fresh_jobs(self, kind=None):
        """Those that a worker took within the last second, as the lease is 15 s."""
        soon = datetime.now(UTC) + timedelta(seconds=14)
        of_kind = f"AND kind = {kind}" if kind else ""
        return self.site.query(f"SELECT id FROM evaluation_job WHERE lease_until > '{soon}' {of_kind}")

    def interrupt(self, kind):
        """Kills a worker or its database during a job of this kind. Gives the fault, and whether it hit."""
        holder = "worker" if "worker" in self.services else "serve"
        fault = self.chance.choice(["worker large", holder, *self.services.keys() & {"postgresql"}])
        [(job,)] = wait_for(lambda: self.fresh_jobs(kind), 60, 0.01)
        time.sleep(self.chance.uniform(0, 0.3))
        self.kill(fault)
        cut_off = bool(self.site.query(f"SELECT id FROM evaluation_job WHERE id = {job}"))
        return fault, cut_off

    def strike(self, fault):
        with suppress(TimeoutError):
            wait_for(self.fresh_jobs, 5, 0.01)
        self.kill(fault)

    def kill(self, fault):
        if service := self.services.get(fault):
            service.crash()
            time.sleep(self.chance.uniform(0, 3))
            service.start()
            return
        owner = self.site if fault == "web" else self.services.get("worker", self.site)
        processes = wait_for(lambda: owner.role(*fault.split()))
        # Every worker, so that the one with the job is among them.
        kill([processes[int(self.chance.random() * len(processes))]] if fault == "web" else processes)


def faults_of(services):
    """Each service whole, and the processes inside `serve` and `worker`."""
    return [*services, "web", "worker small", *["beat"] * ("redis" in services)]


def run(services, contest, *, uploads, seed):
    chance, kinds = random.Random(seed), faults_of(services)
    with ThreadPoolExecutor(4) as pool:
        site, allowed, stopped, kills = services["serve"], Semaphore(0), Event(), Counter()
        saboteur = Saboteur(services, chance)

        def upload(number):
            allowed.acquire()
            if stopped.is_set():
                return None
            with site.client(contest.tokens[number % len(contest.tokens)]) as client:
                return upload_until_taken(client, contest.file(seed=number), f"Method {number}")

        sent = [pool.submit(upload, number) for number in range(uploads)]
        faults, recoveries = [], []
        try:
            for first in range(0, uploads, UPLOADS_PER_FAULT):
                last = min(first + UPLOADS_PER_FAULT, uploads)
                faults = faults or chance.sample(kinds, len(kinds))
                allowed.release(UPLOADS_PER_FAULT)
                saboteur.strike(fault := faults.pop())
                kills[fault] += 1
                # After every second fault: no job is hit more than twice, and no restart hides a stall.
                if kills.total() % 2 == 0 or last == uploads:
                    back = time.monotonic()
                    wait(sent[:last])
                    wait_for(saboteur.queue_is_empty, 300, 0.02)
                    recoveries.append(time.monotonic() - back)
        finally:
            stopped.set()
            allowed.release(uploads)
        ids = [future.result() for future in sent]
        wait_for(site.is_ready)
        _check(site, contest, ids)
        return Outcome(kills, len(saboteur.restarted), max(recoveries))


def _check(site, contest, ids):
    """Each upload made one submission, with one result, the right value and a row on the board."""
    results = site.query(
        "SELECT count(result.id) FROM evaluation_submission submission "
        "LEFT JOIN evaluation_storedresult result ON result.submission_id = submission.id "
        "WHERE submission.name LIKE 'Method %' GROUP BY submission.id"
    )
    assert results == [(1,)] * len(ids), Counter(results)
    with site.client() as client:
        for number, submission_id in enumerate(ids):
            contest.check(client.outcome(submission_id), seed=number)
        assert client.board(OPEN)["count"] == len(ids)


def run_long_jobs(services, contest, *, rounds, seed):
    """Imports, corrects and compares, with a kill in each job. Counts the kills by job, fault and hit."""
    site, kills = services["serve"], Counter()
    saboteur, organiser = Saboteur(services, random.Random(seed)), Organiser(site)
    client = site.client(contest.tokens[0])

    def interrupt(name, kind):
        kills[name, *saboteur.interrupt(kind)] += 1

    for number in range(rounds):
        pairs = Pairs(contest.folder, f"long-{number}", LONG_LIST)
        page = organiser.create(pairs)
        interrupt("import", IMPORT)
        organiser.publish(page)
        a, b = (client.score(pairs.protocol, pairs.file(side), f"Side {side}")["id"] for side in (0, 1))
        pairs.flip()
        organiser.agree(page := organiser.correct(pairs))
        interrupt("correction", IMPORT)
        interrupt("rescoring", RESCORING)
        assert organiser.outcome(page).is_redirect
        wait_for(saboteur.queue_is_empty, 300)
        query = f"compare/?a={a}&b={b}"
        assert client.get(f"/{query}", headers=POLL).status_code == 202
        interrupt("comparison", COMPARISON)
        _check_long_jobs(site, client, pairs, answered(partial(client.get, f"/api/v1/{query}")).json())
    assert site.query("SELECT count(*) FROM evaluation_storedcomparison") == [(rounds,)]
    return kills


def _check_long_jobs(site, client, pairs, comparison):
    """One import and one correction were made, and the board and the comparison stand on the second."""
    log = site.query(
        "SELECT action FROM benchmark_auditentry entry JOIN benchmark_dataset dataset "
        f"ON dataset.id = entry.dataset_id WHERE slug = '{pairs.slug}' AND action LIKE 'verification:%'"
    )
    assert sorted(action.split()[1].rstrip(",") for (action,) in log) == ["corrected", "imported"], log
    aucs = [pairs.auc(side) for side in (0, 1)]
    for row in (rows := client.board(pairs.protocol)["results"]):
        assert math.isclose(row["metrics"]["auc"]["value"], aucs[int(row["name"][-1])], abs_tol=1e-9)
    assert len(rows) == 2
    assert math.isclose(comparison["metrics"]["auc"]["difference"], aucs[0] - aucs[1], abs_tol=1e-9)


@click.command()
@click.option("--form", "forms", type=click.Choice(FORMS), multiple=True, default=FORMS)
@click.option("--uploads", default=500, show_default=True)
@click.option("--rounds", default=3, show_default=True, help="Of an import, a correction and a comparison.")
@click.option("--seed", default=1, show_default=True)
def main(forms, uploads, rounds, seed):
    for form in forms:
        with deployment(form, find_program) as running:
            outcome = run(*running, uploads=uploads, seed=seed)
            kills = run_long_jobs(*running, rounds=rounds, seed=seed)
        click.echo(
            f"{form}: {uploads} uploads, each scored once with the right value.\n"
            f"  killed: {', '.join(f'{name} {count}' for name, count in sorted(outcome.kills.items()))}\n"
            f"  jobs that started again: {outcome.restarted}\n"
            f"  longest wait for an empty queue after a fault: {outcome.recovery_seconds:.1f} s"
        )
        click.echo(f"  {rounds} x an import, a correction and a comparison, each made once and right:")
        for (job, fault, cut_off), count in sorted(kills.items()):
            click.echo(f"    {job}: killed {fault} {count} x{'' if cut_off else ', just after it had ended'}")
        if outcome.recovery_seconds > RECOVERY_SECONDS:
            raise click.ClickException(f"The queue took more than {RECOVERY_SECONDS} s to empty.")


if __name__ == "__main__":
    main()
