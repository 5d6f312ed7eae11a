"""A ROC curve that a paper published as a file of points."""

from pathlib import Path

import numpy as np
import numpy.typing as npt

from facebench.datasets.cells import reject_cells
from facebench.datasets.sources import find_sources, only_one
from facebench.tables.cells import to_numbers
from facebench.tables.problems import Problem, Rejected
from facebench.tables.table import Table

Rates = npt.NDArray[np.float64]

FAR_NAMES = {"far", "fpr", "fmr", "false_accept_rate", "false_positive_rate"}
TAR_NAMES = {"tar", "tpr", "tmr", "true_accept_rate", "true_positive_rate"}
MOST_POINTS = 300
# How far from the diagonal a curve must rise, and may dip, for its shape to tell the columns apart.
MARGIN = 0.05
# A mean over folds, printed to a few decimals, can step back a little.
WOBBLE = 0.01


def read_roc(path: Path) -> dict[str, list[float]]:
    """`far` and `tar`, in rising order and thinned."""
    source = only_one(find_sources([path]), r".*\.(txt|csv)", "a file of ROC points")
    table = source.table()
    with source.blamed():
        far, tar = _far_and_tar(table)
        order = np.lexsort((tar, far))
        far, tar = far[order], tar[order]
        if (np.maximum.accumulate(tar) - tar).max() > WOBBLE:
            raise Rejected(Problem("The true accept rate falls as false accepts rise, so this is no ROC."))
    kept = _thinned(far, tar)
    return {"far": far[kept].tolist(), "tar": tar[kept].tolist()}


def _far_and_tar(table: Table) -> tuple[Rates, Rates]:
    if table.frame.height < 2:
        raise Rejected(Problem("A curve needs two points or more."))
    named = [name for names in (FAR_NAMES, TAR_NAMES) for name in table.frame.columns if name in names]
    if len(named) == 2 and named[0] in FAR_NAMES and named[1] in TAR_NAMES:
        return _rates(table, named[0]), _rates(table, named[1])
    if table.frame.width == 2:
        first, second = (_rates(table, name) for name in table.frame.columns)
        for far, tar in ((first, second), (second, first)):
            if (tar - far).max() > MARGIN > (far - tar).max():
                return far, tar
    raise Rejected(Problem("Cannot tell which column is which. Head two of them `far` and `tar`."))


def _rates(table: Table, column: str) -> Rates:
    rates = to_numbers(table.frame[column])
    reject_cells(table, column, ~rates.is_between(0, 1).fill_null(False), "is not a fraction from 0 to 1")
    return rates.to_numpy()


def _thinned(far: Rates, tar: Rates) -> npt.NDArray[np.intp]:
    """Evenly spaced along the curve, on a linear and on a logarithmic axis of false accepts."""
    if len(far) <= MOST_POINTS:
        return np.arange(len(far))
    along = np.maximum.accumulate(far + tar + np.log10(far.clip(1e-7)) / 7)
    return np.unique(np.searchsorted(along, np.linspace(along[0], along[-1], MOST_POINTS)))
