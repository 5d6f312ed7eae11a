"""95% intervals and p-values from standard errors, by Student's t with one degree fewer than units."""

from functools import lru_cache

import numpy as np
import numpy.typing as npt

from evaluation.metrics.estimate import Floats
from evaluation.metrics.spread import Spread

ALPHA = 0.05
# Figures this close, relative to their size, differ by rounding alone.
_ROUNDING = 1e-12

Interval = tuple[float, float]


@lru_cache(maxsize=1024)
def _quantile(units: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(units - 1, 1 - ALPHA / 2))


def rate_interval(value: float, spread: Spread) -> Interval:
    """Wilson's interval on the effective sample size; with no variation to go by, on the units."""
    variance = spread.error() ** 2
    size = value * (1 - value) / variance if 0 < value < 1 and variance else spread.units
    return _wilson(value, min(size, spread.trials), spread.units)


def _wilson(value: float, size: float, units: int) -> Interval:
    pull = _quantile(units) ** 2 / size
    centre, reach = value + pull / 2, (pull * value * (1 - value) + pull**2 / 4) ** 0.5
    low, high = (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
    return min(max(low, 0.0), value), max(min(high, 1.0), value)


def interval(value: float, spread: Spread, low: float | None = None, high: float | None = None) -> Interval:
    """On the logit scale between two bounds (Fisher's z for a correlation), on the log scale above one."""
    reach = _quantile(spread.units) * spread.error() * np.array([-1, 1])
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
            ends = low + width * np.array(_wilson(share, min(spread.units, spread.trials), spread.units))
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
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
