"""Predicted classes against true ones."""

import numpy as np

from benchmark.datasets.truth import Truth
from evaluation.metrics.classification import macro_f1, quadratic_kappa
from evaluation.metrics.estimate import Undefined, rate
from evaluation.predictions.classes import CLASSES
from evaluation.scoring.layout import Group, class_labels
from evaluation.scoring.result import Series
from evaluation.scoring.scorer import Estimates, Measures, Scorer, read
from evaluation.scoring.scoring import Scoring
from evaluation.scoring.series import table, trial_table, worst_rows
from evaluation.scoring.task import Metric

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
    def measure(self, group: Group) -> Measures:
        true, predicted = class_labels(self.truth)[group.rows], self.values[group.rows]
        estimates: Estimates = {
            "accuracy": rate(true == predicted),
            "macro_f1": macro_f1(true, predicted),
            "kappa": quadratic_kappa(true, predicted) if self.truth.brief.ordered else UNORDERED,
        }
        return Measures(read(group, estimates))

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


CLASSIFICATION = Scoring("classification", METRICS, _Scorer).as_task(CLASSES, _rankable)
