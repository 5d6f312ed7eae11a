"""Ridge regression on the features of a network that stays as it is."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import torch

from facebench.methods.method import Fold, require_training
from facebench.methods.networks.device import Device
from facebench.methods.networks.ridge import ridge
from facebench.methods.networks.settings import Settings
from facebench.methods.networks.squares import Pixels, read_squares
from facebench.methods.networks.targets import TARGETS
from facebench.methods.networks.weights import starting_network
from facebench.methods.progress import tracked
from facebench.methods.regressors import FEWEST_FACES, standardised

GRID = 3


class Frozen:
    def __init__(self, name: str, settings: Settings) -> None:
        self.settings, self.device = settings, Device(cpu=settings.cpu)
        self.backbone = self.device.place(starting_network(name, settings)).eval()
        settings.say(f"Running {name} on {self.device}.")

    def measure(self, paths: Mapping[str, Path]) -> dict[str, npt.NDArray[np.float32]]:
        squares, size = list(read_squares(paths, self.settings.size).values()), self.settings.batch_size
        starts = range(0, len(squares), size)
        with self.device.within_memory(), torch.inference_mode():
            batches = [
                self._features(squares[at : at + size]) for at in tracked(starts, len(starts), "Batches")
            ]
        return dict(zip(paths, (row for batch in batches for row in batch), strict=True))

    def _features(self, squares: list[Pixels]) -> npt.NDArray[np.float32]:
        """The last stage knows objects, and the one before it still knows where a face's parts are."""
        with self.device.precision():
            maps = self.backbone.maps(self.device.batch(squares))
        # Apple's GPU pools only to a size that divides the map's.
        earlier, last = (each.float().cpu() for each in maps)
        grid = torch.nn.functional.adaptive_avg_pool2d(earlier, GRID)
        return np.asarray(torch.cat([grid.flatten(1), last.mean((2, 3))], dim=1).numpy())

    def predict(self, fold: Fold) -> npt.NDArray[Any]:
        require_training(len(fold.train), FEWEST_FACES, "faces")
        targets = TARGETS[fold.brief.task](fold)
        train, test = standardised(
            *(fold.features(rows["image"]).astype(float) for rows in (fold.train, fold.test))
        )
        return targets.answers(ridge(train, targets.values, test))
