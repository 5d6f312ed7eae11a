"""Predicted classes against true ones."""

import numpy as np

from facebench.datasets.table import values as cells
from facebench.datasets.truth import Truth
from facebench.metrics.classification import macro_f1, quadratic_kappa
from facebench.metrics.estimate import Undefined, rate
from facebench.predictions.classes import CLASSES
from facebench.scoring.layout import Group, class_labels
from facebench.scoring.metric import Metric
from facebench.scoring.result import Series
from facebench.scoring.scorer import Estimates, GroupStatistics, Scorer, statistics_of
from facebench.scoring.series import table, trial_table, worst_rows
from facebench.scoring.task import TableImport, Task

METRICS = (
    Metric("accuracy", "Accuracy", "Accuracy is the share of right classes among all trials.", rate=True),
    Metric(
        "macro_f1",
        "Macro F1",
        "Macro F1 is the mean F1, on all trials, of the classes that occur in the truth or the predictions.",
    ),
    Metric("kappa", "Kappa", "Kappa is Cohen's, with quadratic weights, on all trials.", low=-1),
)
UNORDERED = Undefined("The classes have no order, which quadratic kappa needs.")
MOST_CLASSES_SHOWN = 25


class _Scorer(Scorer):
    def measure(self, group: Group) -> GroupStatistics:
        true, predicted = class_labels(self.truth)[group.rows], self.values[group.rows]
        estimates: Estimates = {
            "accuracy": rate(true == predicted),
            "macro_f1": macro_f1(true, predicted),
            "kappa": quadratic_kappa(true, predicted) if self.truth.brief.ordered else UNORDERED,
        }
        return GroupStatistics(statistics_of(group, estimates))

    def series(self) -> dict[str, Series]:
        true, predicted = class_labels(self.truth), self.values
        names = np.array(self.truth.brief.classes, object)
        sizes = np.bincount(true, minlength=len(names))
        shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_CLASSES_SHOWN])
        counts = [np.bincount(predicted[true == place], minlength=len(names))[shown] for place in shown]
        distances = np.abs(true - predicted)
        worst = worst_rows(self.layout.whole, distances if self.truth.brief.ordered else distances.clip(0, 1))
        worst = worst[distances[worst] > 0]
        return {
            "confusion": table(
                true=names[shown].repeat(len(shown)),
                predicted=np.tile(names[shown], len(shown)),
                trials=np.concatenate(counts),
            ),
            "worst": trial_table(
                self.truth, worst, true=names[true[worst]], predicted=names[predicted[worst]]
            ),
        }


def _rankable(truth: Truth) -> list[str]:
    has_kappa = truth.brief.ordered and truth.table["label"].n_unique() > 1
    return [metric.key for metric in METRICS if len(truth.table) and (has_kappa or metric.key != "kappa")]


CLASSIFICATION = Task(
    name="classification",
    metrics=METRICS,
    scorer=_Scorer,
    file_format=CLASSES,
    rankable=_rankable,
    table_import=TableImport(
        "Predict one class for each trial.", lambda table, _: cells.categories(table.frame["label"])
    ),
    has_classes=True,
)
