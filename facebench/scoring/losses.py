"""What a version of the pairs loses against the same pairs when clean, with a paired interval."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from facebench.datasets.truth import Truth
from facebench.datasets.twins import clean_rows
from facebench.metrics.estimate import Bools, Floats, Ints, mean
from facebench.metrics.inference import Interval, interval
from facebench.metrics.sampling_error import SamplingError, Sums
from facebench.scoring.curve import Curve, pairs_of
from facebench.scoring.layout import Group, per_truth
from facebench.scoring.metric import Metric
from facebench.scoring.scorer import Statistic, Statistics, statistics_of

_loss = partial(Metric, higher_is_better=False, rate=True, headline=False, low=-1, compared=False)
_RISE = "is a version's rate minus that of the same pairs when clean, at the same thresholds."
ACCURACY_LOSS = _loss(
    "accuracy_loss",
    "Accuracy loss",
    "The accuracy loss is the accuracy on the clean pairs minus that on one version of the same pairs, "
    "both at the thresholds fitted on all versions; its interval is paired.",
)
AUC_LOSS = _loss(
    "auc_loss",
    "AUC loss",
    "The AUC loss is the AUC of the clean pairs minus that of one version of the same pairs.",
    rate=False,
)
LOSSES = (
    ACCURACY_LOSS,
    _loss("fnmr_rise", "FNMR rise", f"FNMR rise {_RISE}"),
    _loss("fmr_rise", "FMR rise", f"FMR rise {_RISE}"),
    AUC_LOSS,
)
_clean_rows = per_truth(clean_rows)


def losses(truth: Truth, group: Group, curve: Curve, scores: Floats, right: Bools | None) -> Statistics:
    """For a group that has each of its pairs once, and none of them clean. `right` needs thresholds."""
    twins = _clean_rows(truth)
    if twins is None or not _is_one_version(np.arange(len(twins))[group.rows], twins[group.rows]):
        return {}
    pairs = pairs_of(truth)
    found: Statistics = {}
    if right is not None:
        genuine, impostor = (pairs.side(group, genuine=label) for label in (True, False))
        for key, part in {"accuracy_loss": group, "fnmr_rise": genuine, "fmr_rise": impostor}.items():
            if part:
                changes = right[twins[part.rows]].astype(float) - right[part.rows]
                found |= statistics_of(part, {key: mean(changes)})
    clean, own = (each.statistics()["auc"] for each in (Curve(scores[twins], pairs, group), curve))
    if isinstance(clean, Statistic) and isinstance(own, Statistic):
        # A pair that falls to chance costs the AUC of an even list as much as it costs the accuracy.
        found["auc_loss"] = Statistic(
            clean.value - own.value,
            lambda: replace(clean.sampling_error() - own.sampling_error(), trials=len(group)),
        )
    return {
        key: replace(each, interval=partial(_interval, each.value, each.sampling_error))
        for key, each in found.items()
        if isinstance(each, Statistic)
    }


def _is_one_version(rows: Ints, twins: Ints) -> bool:
    return bool((twins >= 0).all() and (twins != rows).all() and len(np.unique(twins)) == len(twins))


def _interval(value: float, sampling_error: Callable[[], SamplingError]) -> Interval | None:
    """With the variance of two more pairs, one lost and one gained, after Bonett and Price (2012).

    A mild impairment often changes no decision, and the plain interval would then be a point.
    """
    error = sampling_error()
    if not error.units:
        return None
    two_more = Sums(np.arange(2), np.full(2, 1 / error.trials))
    low, high = interval(value, replace(error, parts=error.parts._replace(fitting=two_more)))
    return max(low, -1), min(high, 1)
