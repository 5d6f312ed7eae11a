"""Which ranks a board's row could hold, from its paired differences with the other rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facebench.metrics.estimate import Floats, Ints
from facebench.metrics.inference import ALPHA, differences, holm, p_values
from facebench.metrics.sampling_error import Packed, paired_errors, version_of


@dataclass(frozen=True)
class RankInterval:
    low: int
    high: int
    # True where the row's corrected tests cannot tell the row from the first one, and for the first itself.
    level_with_leader: bool


@np.errstate(all="ignore")
def rank_intervals(
    points: Sequence[float], sampling_errors: Sequence[Packed], *, higher_is_better: bool
) -> list[RankInterval | None]:
    """For rows sorted best first, with each one's `Assessment.sampling_error` for the same truth and metric.

    A row ranks below all that are significantly better and above all that are significantly worse, after
    Holm's correction over its tests against the other rows. While the sampling errors come from different
    versions of the scoring they cannot be paired, and no row has an interval.
    """
    if len(set(map(version_of, sampling_errors))) != 1:
        return [None] * len(points)
    merits = np.array(points, np.float64) * (1 if higher_is_better else -1)
    return list(rank_intervals_of(merits, *paired_errors(sampling_errors)))


def rank_intervals_of(merits: Floats, errors: Floats, units: Ints) -> list[RankInterval]:
    """From merits, highest first, and the standard error and the units of every two rows' difference."""
    count = len(merits)
    gaps = differences(merits[:, None], merits)
    ahead, others = gaps > 0, ~np.eye(count, dtype=np.bool_)
    p = np.ones((count, count))
    p[ahead] = p_values(gaps[ahead], errors[ahead], units[ahead])
    apart = np.zeros_like(ahead)
    apart[others] = holm(np.minimum(p, p.T)[others].reshape(count, count - 1)).ravel() < ALPHA
    return [
        RankInterval(1 + int(beaten_by.sum()), count - int(beaten.sum()), not beaten_by[0])
        for beaten, beaten_by in zip(apart & ahead, apart & ahead.T, strict=True)
    ]
