"""The values of a group of pairs that need no threshold: AUC, EER and TAR at FAR."""

import hashlib
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from facebench.datasets.truth import Truth
from facebench.metrics import bootstrap, hashing
from facebench.metrics.estimate import Bools, Floats, Ints, Undefined
from facebench.metrics.roc import Roc, placements
from facebench.metrics.sampling_error import SamplingError
from facebench.scoring.layout import Group, Units, layout_of, per_truth
from facebench.scoring.scorer import Statistic, Statistics

FARS = {f"tar_at_far_1e-{digits}": Fraction(1, 10**digits) for digits in range(1, 7)}
# How many false accepts a FAR must allow, for its TAR to be given and to be well supported.
SUPPORTED = 3
WELL_SUPPORTED = 30


def supported_fars(impostors: int, accepts: int = SUPPORTED) -> dict[str, Fraction]:
    return {key: far for key, far in FARS.items() if impostors >= accepts * far.denominator}


@dataclass(frozen=True, eq=False)
class Pairs:
    """A truth's labels, and the random choices that all its submissions share."""

    genuine: Bools
    units: Units
    _sides: dict[tuple[Group, bool], Group] = field(default_factory=dict)

    def side(self, group: Group, *, genuine: bool) -> Group:
        """The genuine or the impostor pairs of one of the truth's own groups."""
        if (group, genuine) not in self._sides:
            self._sides[group, genuine] = group.where(self.genuine[group.rows] == genuine)
        return self._sides[group, genuine]

    @cached_property
    def weights(self) -> Ints:
        # Truth.digest would change with the order of the rows, and takes seconds on a long list.
        keys = np.append(np.sort(self.units.trials[self.genuine]).astype("<i8"), len(self.genuine))
        return bootstrap.draw_weights(
            int.from_bytes(hashlib.sha256(keys.tobytes()).digest()), self.units.count
        )

    @cached_property
    def levels(self) -> Ints:
        return hashing.levels(self.units.trials)


@per_truth
def pairs_of(truth: Truth) -> Pairs:
    return Pairs(truth.table["label"].to_numpy(), layout_of(truth).whole.units)


class Sample(NamedTuple):
    """The pairs that intervals rest on: all of them, unless the list is long."""

    both: Group
    genuine: Group
    impostor: Group
    # How many impostor pairs each one stands for, where they were thinned.
    counts: Ints | None = None


class Curve:
    def __init__(self, values: Floats, pairs: Pairs, group: Group) -> None:
        self._values, self._pairs, self._group = values, pairs, group
        self._scores, self._labels = values[group.rows], pairs.genuine[group.rows]
        self.genuine, self.impostor = self._scores[self._labels], self._scores[~self._labels]
        self.genuine.sort()
        self.impostor.sort()
        self.fars = supported_fars(len(self.impostor)) if len(self.genuine) else {}
        self.roc = Roc.of(self.genuine, self.impostor) if len(self.genuine) and len(self.impostor) else None

    def statistics(self) -> Statistics:
        """AUC, EER and the TARs that the pairs support."""
        if self.roc is None:
            return dict.fromkeys(("auc", "eer"), self._one_sided())
        impostors, well_supported = len(self.impostor), supported_fars(len(self.impostor), WELL_SUPPORTED)
        statistics: Statistics = {
            "auc": Statistic(self.roc.auc(), partial(self._auc_sampling_error, self.roc.auc())),
            "eer": Statistic(
                float(self.roc.eer()), partial(self._sampling_error, "eer", len(self.genuine) + impostors)
            ),
        }
        for key, far in self.fars.items():
            sampling_error = partial(self._sampling_error, key, len(self.genuine))
            statistics[key] = Statistic(
                float(self.roc.tar(far)), sampling_error, weak=key not in well_supported
            )
        return statistics

    def unsupported(self) -> Statistics:
        have = f"there are {len(self.impostor):,}"
        return {
            key: Undefined(f"It needs {SUPPORTED * far.denominator:,} impostor pairs; {have}.")
            if len(self.genuine)
            else self._one_sided()
            for key, far in FARS.items()
            if key not in self.fars
        }

    def _one_sided(self) -> Undefined:
        return Undefined(f"There are no {'impostor' if len(self.genuine) else 'genuine'} pairs.")

    @cached_property
    def sample(self) -> Sample:
        genuine = self._pairs.side(self._group, genuine=True)
        if not bootstrap.halvings(len(self.impostor), len(self.genuine)):
            return Sample(self._group, genuine, self._pairs.side(self._group, genuine=False))
        levels = self._pairs.levels[self._group.rows]
        places, counts = bootstrap.thin(self._scores, self._labels, levels, self.impostor)
        labels, kept = self._labels[places], self._group.take(places)
        return Sample(kept, genuine, kept.where(~labels), counts[~labels])

    def _auc_sampling_error(self, auc: float) -> SamplingError:
        both, genuine, impostor, counts = self.sample
        above = (placements(self._values[genuine.rows], self.impostor) - auc) / len(self.genuine)
        below = (1 - placements(self._values[impostor.rows], self.genuine) - auc) / len(self.impostor)
        labels, influence = self._pairs.genuine[both.rows], np.empty(len(both))
        influence[labels], influence[~labels] = above, below if counts is None else below * counts
        return replace(
            both.clusters.sampling_error(influence), trials=min(len(self.genuine), len(self.impostor))
        )

    def _sampling_error(self, key: str, trials: int) -> SamplingError:
        replicates, units = self._replicates
        return SamplingError.of_replicates(replicates[key], units=units, trials=trials)

    @cached_property
    def _replicates(self) -> tuple[dict[str, Floats], int]:
        _, genuine, impostor, counts = self.sample
        sides = (
            bootstrap.Side(self._values[genuine.rows], genuine.subjects[:1] or [genuine.trials]),
            bootstrap.Side(self._values[impostor.rows], impostor.subjects or [impostor.trials], counts),
        )
        batches = [
            [roc.eer(), *map(roc.tar, self.fars.values())]
            for roc in bootstrap.resampled(*sides, self._pairs.weights)
        ]
        replicates = dict(zip(["eer", *self.fars], np.concatenate(batches, axis=1), strict=True))
        return replicates, min(genuine.clusters.units, impostor.clusters.units)
