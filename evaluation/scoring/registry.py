"""Every task, by name."""

from evaluation.scoring.classification import CLASSIFICATION
from evaluation.scoring.distribution import DISTRIBUTION
from evaluation.scoring.identification import IDENTIFICATION
from evaluation.scoring.regression import REGRESSION
from evaluation.scoring.task import Task
from evaluation.scoring.verification import VERIFICATION

TASKS: dict[str, Task] = {
    task.name: task for task in (REGRESSION, CLASSIFICATION, DISTRIBUTION, VERIFICATION, IDENTIFICATION)
}
