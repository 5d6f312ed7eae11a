"""95% intervals and p-values from standard errors, by Student's t with one degree fewer than units."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np
import numpy.typing as npt

from facebench.metrics.estimate import Floats
from facebench.metrics.sampling_error import SamplingError

ALPHA = 0.05
# Values this close, relative to their size, differ by rounding alone.
_ROUNDING = 1e-12
# Where the last term of the quantile's series is no larger, the rest is under 1e-6.
_LAST_TERM = 1e-5

Interval = tuple[float, float]


@lru_cache(maxsize=1024)
def quantile(degrees: float, alpha: float = ALPHA) -> float:
    """Two-sided, by Fisher's series in powers of 1 / degrees (Fisher and Cornish, 1960).

    Only few degrees need scipy, whose import takes longer than scoring LFW.
    """
    z = NormalDist().inv_cdf(1 - alpha / 2)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        (27 * z**11 + 339 * z**9 + 930 * z**7 - 1782 * z**5 - 765 * z**3 + 17955 * z) / 368640,
    )
    if terms[-1] > _LAST_TERM * degrees**5:
        from scipy.special import stdtrit

        return float(stdtrit(degrees, 1 - alpha / 2))
    return sum(term / degrees**power for power, term in enumerate(terms))


def finite(ci: Interval) -> Interval | None:
    return ci if all(map(math.isfinite, ci)) else None


def rate_degrees(sampling_error: SamplingError) -> float:
    """Subjects' rates are skewed: a few subjects make most errors. So their variance is less sure than
    that of normal values, and gets half the degrees of freedom (Satterthwaite's, for a kurtosis of 5).
    """
    units = sampling_error.units
    return (units - 1) / 2 if 2 < units < sampling_error.trials else units - 1


def rate_quantile(sampling_error: SamplingError) -> float:
    return quantile(rate_degrees(sampling_error))


def effective_size(value: float, sampling_error: SamplingError) -> float:
    """How many independent trials give a rate this variance; with no variation to go by, the units."""
    variance = sampling_error.standard_error() ** 2
    size = value * (1 - value) / variance if 0 < value < 1 and variance else sampling_error.units
    return min(size, sampling_error.trials)


def rate_interval(value: float, sampling_error: SamplingError) -> Interval:
    """Wilson's interval on the effective sample size."""
    t = rate_quantile(sampling_error) if 0 < value < 1 else quantile(sampling_error.units - 1)
    return wilson(value, effective_size(value, sampling_error), t)


def wilson(value: float, size: float, t: float) -> Interval:
    pull = t**2 / size
    centre, reach = value + pull / 2, (pull * value * (1 - value) + pull**2 / 4) ** 0.5
    low, high = (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
    return min(max(low, 0.0), value), max(min(high, 1.0), value)


def interval(
    value: float, sampling_error: SamplingError, low: float | None = None, high: float | None = None
) -> Interval:
    """On the logit scale between two bounds (Fisher's z for a correlation), on the log scale above one."""
    t = quantile(sampling_error.units - 1)
    reach = t * sampling_error.standard_error() * np.array([-1, 1])
    if low is None or (high is None and value <= low):
        ends = value + reach
    elif high is None:
        ends = low + (value - low) * np.exp(reach / (value - low))
    else:
        width = high - low
        share = min(max((value - low) / width, 0), 1)
        if 0 < share < 1 and reach[1]:
            ends = low + width / (1 + (1 - share) / share * np.exp(-reach / (width * share * (1 - share))))
        else:
            size = min(sampling_error.units, sampling_error.trials)
            ends = low + width * np.array(wilson(share, size, t))
    return min(float(ends[0]), value), max(float(ends[1]), value)


def differences(a: npt.ArrayLike, b: npt.ArrayLike) -> Floats:
    gaps = np.subtract(a, b)
    return np.where(np.abs(gaps) <= _ROUNDING * np.maximum(np.abs(a), np.abs(b)), 0.0, gaps)


def p_values(gaps: npt.ArrayLike, errors: npt.ArrayLike, units: npt.ArrayLike) -> Floats:
    """Two-sided. Where every unit shows the same gap there is no variance, and the sign test stands in."""
    from scipy.special import stdtr

    gaps, errors, degrees = np.abs(gaps), np.asarray(errors), np.subtract(units, 1)
    steady = errors <= _ROUNDING * gaps
    student = 2 * stdtr(np.maximum(degrees, 1), -gaps / np.where(steady, np.inf, errors))
    return np.where((gaps == 0) | (degrees < 1), 1.0, np.where(steady, 0.5**degrees, student))


def holm(p: Floats) -> Floats:
    """Corrected for the number of tests along the last axis."""
    order = np.argsort(p)
    steps = np.take_along_axis(p, order, -1) * np.arange(p.shape[-1], 0, -1)
    adjusted = np.empty(p.shape)
    np.put_along_axis(adjusted, order, np.maximum.accumulate(steps, axis=-1), -1)
    return np.minimum(adjusted, 1)
