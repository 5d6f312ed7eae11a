"""The sampling errors of EER and of TAR at FAR, by the delta method.

A sample moves such a value in two ways: its genuine pairs pass the threshold more or less often, and its
impostor pairs move the threshold, which the ROC's slope turns into a change of the accept rate.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facebench.metrics.estimate import Floats
from facebench.metrics.inference import Interval, effective_size, rate_interval, rate_quantile, wilson
from facebench.metrics.sampling_error import SamplingError


def accept_influence(scores: Floats, ascending: Floats, rate: float) -> Floats:
    """Each score's influence on the accept rate, at the threshold that accepts `rate` of `ascending`.

    Scores that tie with the threshold are accepted in part, as on the ROC's straight lines.
    """
    count = len(ascending)
    threshold = ascending[max(count - 1 - int(rate * count), 0)]
    first, end = ascending.searchsorted(threshold, "left"), ascending.searchsorted(threshold, "right")
    part = (rate * count - (count - end)) / (end - first)
    accepted: Floats = np.where(scores == threshold, part, scores > threshold)
    return (accepted - rate) / count


@dataclass(frozen=True, eq=False)
class OperatingPoint:
    far: float
    tar: float
    # Of the impostor and of the genuine pairs' accept rates, with the threshold held fixed.
    impostor: SamplingError
    genuine: SamplingError
    # The ROC: the TAR at any FAR from 0 to 1.
    tar_at: Callable[[float], float]

    @cached_property
    def _impostors(self) -> float:
        """How many independent impostor pairs would tell the FAR as well."""
        return effective_size(self.far, self.impostor)

    @cached_property
    def fars(self) -> Interval:
        """The interval of the FAR at this threshold."""
        return wilson(self.far, self._impostors, rate_quantile(self.impostor))

    @cached_property
    def slope(self) -> float:
        """Across the FAR's interval, on a log axis, where the ROC is nearly straight."""
        if self.far <= 0:
            return 0.0
        low, high = self.fars
        return (self.tar_at(high) - self.tar_at(low)) / (self.far * math.log(high / low))

    def tar_error(self) -> SamplingError:
        # With k false accepts the slope rests on about 4 root k scores, so it has 2 root k degrees of
        # freedom. This factor is the first-order ratio of that t quantile to the normal one.
        caution = 1 + 0.6 / math.sqrt(self.far * self._impostors)
        return self.genuine - self.impostor.scaled(caution * self.slope)

    def eer_error(self) -> SamplingError:
        return (self.impostor.scaled(self.slope) - self.genuine).scaled(1 / (1 + self.slope))

    def tar_interval(self, step: float = 0) -> Interval:
        """Each margin joins the genuine pairs' and the threshold's (Zou and Donner's MOVER, 2008).

        Tied scores can move TAR by one `step` at once. That is no normal error, so it is added whole.
        """
        reach = rate_quantile(self.impostor) * math.sqrt(self.far * (1 - self.far) / self._impostors)
        fars = max(self.far - reach, 0), min(self.far + reach + 1 / self.impostor.trials, 1)
        x = np.abs(np.subtract(rate_interval(self.tar, self.genuine), self.tar))
        y = np.abs([self.tar_at(far) - self.tar for far in fars])
        steps = np.minimum(y, step)
        y -= steps
        squares = np.maximum(x**2 + y**2 + 2 * self._correlation() * x * y, 0)
        below, above = (np.sqrt(squares) + steps).tolist()
        return max(self.tar - below, 0.0), min(self.tar + above, 1.0)

    def _correlation(self) -> float:
        """Of the genuine pairs' error and the negated impostor pairs'."""
        genuine, impostor = self.genuine.standard_error(), self.impostor.standard_error()
        if not (genuine and impostor):
            return 0.0
        both = self.genuine.scaled(1 / genuine) - self.impostor.scaled(1 / impostor)
        return min(both.standard_error() ** 2 / 2 - 1, 1)
