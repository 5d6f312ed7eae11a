"""Races a correction that adds a trial against a first upload: `python -m tests.services.race FOLDER ROUNDS`.

Prints for each round whether the correction was taken, the trials that the upload met, and its status.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmark.config.startup import start_and_migrate

ROWS = "id,label\na,x\nb,y\nc,x\nd,y\n"
STEP_SECONDS = 0.01


def race(folder, number):
    from django.db import connection

    from benchmark.models import Dataset
    from evaluation.truths.importing import Batch, Choices, import_dataset, save_import
    from evaluation.truths.planning import plan_import
    from facebench.tables.problems import Rejected
    from tests.world import World, drain

    world, path, dataset = World(folder), folder / "truth.csv", Dataset(slug=f"round-{number}", kind="table")
    path.write_text(ROWS)
    import_dataset(dataset, [path], Choices("classification", sealed=False))
    protocol = dataset.protocols.get()
    world.user("lab", protocol)
    path.write_text(ROWS + "e,x\n")
    plan = Batch.of(dataset, plan_import(dataset, [path], Choices()))

    def correct():
        try:
            # Later in each round, so that the upload meets every step of it.
            time.sleep(number * STEP_SECONDS)
            return bool(save_import(plan, None))
        except Rejected:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        corrected = pool.submit(correct)
        time.sleep(4 * STEP_SECONDS)
        submission = world.queue("lab", protocol, ROWS.replace("label", "class").encode())
    drain()
    submission.refresh_from_db()
    return corrected.result(), submission.truth.trials, submission.status


if __name__ == "__main__":
    start_and_migrate()
    print(json.dumps([race(Path(sys.argv[1]), number) for number in range(int(sys.argv[2]))]))
