"""Every task, by name."""

from facebench.datasets.truth import Brief
from facebench.scoring.all_pairs.task import ALL_PAIRS
from facebench.scoring.classification import CLASSIFICATION
from facebench.scoring.distribution import DISTRIBUTION
from facebench.scoring.identification import IDENTIFICATION
from facebench.scoring.regression import REGRESSION
from facebench.scoring.task import Task
from facebench.scoring.verification import VERIFICATION

TASKS: dict[str, Task] = {
    task.name: task
    for task in (REGRESSION, CLASSIFICATION, DISTRIBUTION, VERIFICATION, IDENTIFICATION, ALL_PAIRS)
}


def task_of(brief: Brief) -> Task:
    return TASKS[brief.task]
