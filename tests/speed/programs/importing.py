"""An import, timed once Django has started: `importing TABLE TASK SLUG [sealed]`."""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

from benchmark.config.startup import start_and_migrate
from facebench.datasets.registry import KINDS

if __name__ == "__main__":
    start_and_migrate()
    from benchmark.models import Dataset
    from evaluation.truths.importing import Choices, import_dataset

    import_module(KINDS["table"])
    table, task, slug, *sealed = sys.argv[1:]
    dataset = Dataset(slug=slug, kind="table")
    scale = (1, 5) if sealed and task == "regression" else None
    started = time.perf_counter()
    import_dataset(dataset, [Path(table)], Choices(task, scale, sealed=bool(sealed)))
    print(json.dumps([time.perf_counter() - started, dataset.protocols.get().truth.trials]))
