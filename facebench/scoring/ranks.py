"""Which ranks a board's row could hold, from its paired differences with the other rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facebench.metrics.inference import ALPHA, differences, p_values
from facebench.metrics.sampling_error import Packed, paired_errors


@dataclass(frozen=True)
class RankInterval:
    low: int
    high: int
    # True where the paired test cannot tell the row from the first one, and for the first itself.
    level_with_leader: bool


@np.errstate(all="ignore")
def rank_intervals(
    points: Sequence[float], sampling_errors: Sequence[Packed], *, higher_is_better: bool
) -> list[RankInterval]:
    """For rows sorted best first, with each one's `Assessment.sampling_error` for the same truth and metric.

    A row ranks below all that are significantly better and above all that are significantly worse.
    """
    if not len(points):
        return []
    merits = np.array(points, np.float64) * (1 if higher_is_better else -1)
    gaps = differences(merits[:, None], merits)
    ahead = gaps > 0
    errors, units = paired_errors(sampling_errors)
    beats = np.zeros_like(ahead)
    beats[ahead] = p_values(gaps[ahead], errors[ahead], units[ahead]) < ALPHA
    return [
        RankInterval(1 + int(beaten_by.sum()), len(points) - int(beaten.sum()), not beaten_by[0])
        for beaten, beaten_by in zip(beats, beats.T, strict=True)
    ]
