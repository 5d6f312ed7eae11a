"""The ROC and the values read from it, counted in integers."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np

from facebench.metrics.estimate import Floats, Ints


@dataclass(frozen=True, eq=False)
class Roc:
    """Accepted impostor and genuine pairs at each corner, from none to all, with tied scores grouped.

    The corners run along the last axis, so one object also holds the many curves of a bootstrap.
    """

    false: Ints
    true: Ints

    @classmethod
    def of(cls, genuine: Floats, impostor: Floats) -> Self:
        """From ascending scores, at least one of each kind."""
        firsts = np.flatnonzero(np.concatenate([[True], genuine[1:] != genuine[:-1]]))
        # The curve can turn only just before and just after a genuine score.
        false, true = np.zeros((2, 2 * len(firsts) + 2), np.int64)
        distinct = genuine[firsts]
        false[1:-1:2] = impostor.searchsorted(distinct, side="left")
        false[2:-1:2] = impostor.searchsorted(distinct, side="right")
        true[1:-1:2] = firsts
        true[2:-2:2] = firsts[1:]
        false[-1], true[-2:] = len(impostor), len(genuine)
        corners = np.concatenate([[True], false[2:] != false[:-2], [True]])
        return cls(len(impostor) - false[corners][::-1], len(genuine) - true[corners][::-1])

    def auc(self) -> float:
        twice = int((np.diff(self.false) * (self.true[1:] + self.true[:-1])).sum())
        return twice / (2 * int(self.false[-1]) * int(self.true[-1]))

    def eer(self) -> Floats:
        """Where the straight lines between the corners cross FAR = 1 - TAR."""
        impostors, genuines = self.false[..., -1:].astype(np.float64), self.true[..., -1:].astype(np.float64)
        gaps = self.false * genuines - (genuines - self.true) * impostors
        after = (gaps >= 0).argmax(axis=-1, keepdims=True)
        ends = np.concatenate([after - 1, after], axis=-1)
        gap, false = np.take_along_axis(gaps, ends, -1).T, np.take_along_axis(self.false, ends, -1).T
        return np.asarray((false[0] * gap[1] - false[1] * gap[0]) / ((gap[1] - gap[0]) * impostors[..., 0]))

    def tar(self, far: Fraction) -> Floats:
        """The TAR at the last corner whose FAR does not exceed `far`, which is below 1."""
        allowed = self.false[..., -1:] * far.numerator // far.denominator
        return np.asarray(self.true.max(axis=-1, where=self.false <= allowed, initial=0) / self.true[..., -1])

    def interpolated_tar(self, far: float) -> float:
        """On the straight lines between the corners, as for EER."""
        return float(np.interp(far * self.false[-1], self.false, self.true) / self.true[-1])

    def nearest_tar(self, far: Fraction) -> float:
        """What common scripts report instead: the best TAR at the corner nearest to `far`, on either side."""
        distances = np.abs(self.false * far.denominator - self.false[-1] * far.numerator)
        return float(self.true[distances == distances.min()].max() / self.true[-1])

    def outline(self, steps: int, fars: Iterable[Fraction] = ()) -> tuple[Floats, Floats]:
        """FAR and TAR at about 2 x `steps` corners, close together on linear, log and DET axes.

        The line through them is exact at the EER and at each of `fars`.
        """
        far, tar = self.false / self.false[-1], self.true / self.true[-1]
        logits = sum(np.log((side + 0.5) / (side[-1] - side + 0.5)) for side in (self.false, self.true))
        length = logits + 8 * (far + tar)
        moves = np.diff((length - length[0]) // ((length[-1] - length[0]) / steps)) > 0
        kept = np.concatenate([[True], moves[1:] | moves[:-1], [True]])
        allowed = np.array([int(each * int(self.false[-1])) for each in fars], np.int64)
        ends = np.append(self.false.searchsorted(allowed, "right"), (far + tar >= 1).argmax())
        kept[ends - 1] = kept[ends] = True
        # A logarithmic axis starts at the lowest FAR above 0, so a FAR on a flat stretch gets a point.
        flat = (self.true[ends[:-1] - 1] == self.true[ends[:-1]]) & (self.false[ends[:-1] - 1] < allowed)
        far = np.append(far[kept], allowed[flat] / self.false[-1])
        tar = np.append(tar[kept], tar[ends[:-1][flat]])
        order = np.lexsort((tar, far))
        return far[order], tar[order]


def placements(scores: Floats, ascending: Floats) -> Floats:
    """The share of `ascending` that lies below each score, with equal ones counting half."""
    twice = ascending.searchsorted(scores, side="left") + ascending.searchsorted(scores, side="right")
    return twice / (2 * len(ascending))
