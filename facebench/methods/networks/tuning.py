"""Fine-tunes a network on a fold. A tenth of the training images chooses the epoch and the learning rate."""

import hashlib
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor

from facebench.datasets.columns import shuffled
from facebench.methods.method import Floats, Fold, require_training
from facebench.methods.networks.checkpoints import Checkpoint, stop_requests
from facebench.methods.networks.device import Device
from facebench.methods.networks.settings import NETWORKS, Settings
from facebench.methods.networks.squares import Pixels, read_squares
from facebench.methods.networks.targets import TARGETS
from facebench.methods.networks.training import Examples, Training
from facebench.methods.networks.weights import starting_network
from facebench.methods.progress import tracked
from facebench.methods.regressors import FEWEST_FACES
from facebench.tables.problems import Problem, Rejected

VALIDATION_SHARE = 0.1
# The side of the image that a crop is cut from, over the crop's.
MARGIN = 256 / 224
SAVE_EVERY_SECONDS = 300


class Best(TypedDict, total=False):
    """The epoch with the least validation error, of one learning rate."""

    error: float
    epoch: int
    weights: dict[str, Tensor]
    # For the test rows. They replace the weights when the training ends.
    estimates: Tensor


class FineTuned:
    def __init__(self, name: str, settings: Settings) -> None:
        self.settings, self.device = settings, Device(cpu=settings.cpu)
        self.start = starting_network(name, settings)
        self.rates = settings.learning_rates or (NETWORKS[name].learning_rate,)
        settings.say(f"Training {name} on {self.device}.")

    def measure(self, paths: Mapping[str, Path]) -> dict[str, Pixels]:
        return read_squares(paths, round(self.settings.size * MARGIN))

    def predict(self, fold: Fold) -> npt.NDArray[Any]:
        names = shuffled(set(fold.train["image"]), seed="validation")
        require_training(len(names), FEWEST_FACES, "faces")
        targets = TARGETS[fold.brief.task](fold)
        images, test = ([fold.measured[name] for name in rows["image"]] for rows in (fold.train, fold.test))
        held = fold.train["image"].is_in(names[: math.ceil(VALIDATION_SHARE * len(names))])
        examples = Examples(images, targets.values, targets.are_shares)
        train, validation = (examples.where(rows.to_list()) for rows in (~held, held))
        digest, bests = self._digest(train, validation, test), {}
        for rate in self.rates:
            title = f"{fold.title}, learning rate {rate:g}"
            checkpoint = Checkpoint(self.settings.checkpoints, f"{digest}-{rate!r}")
            with self.device.within_memory():
                training = Training(self.start, train, rate, self.settings, self.device)
                bests[rate] = self._fit(training, validation, test, checkpoint, title, targets.unit)
        rate, best = min(bests.items(), key=lambda item: item[1]["error"])
        if "estimates" not in best:
            raise Rejected(Problem("The training gave no finite values. Lower --learning-rate."))
        self.settings.say(
            f"{fold.title}: kept epoch {best['epoch']} of learning rate {rate:g}, with an RMSE of "
            f"{best['error']:.4f} on {len(validation.images):,} training rows held out for validation."
        )
        return targets.answers(best["estimates"].numpy())

    def _fit(
        self,
        training: Training,
        validation: Examples,
        test: Sequence[Pixels],
        checkpoint: Checkpoint,
        title: str,
        unit: float,
    ) -> Best:
        best: Best = {"error": math.inf}
        if saved := checkpoint.load():
            best.update(saved["best"])
            if "training" not in saved:
                return best
            training.restore(saved["training"])
            self.settings.say(f"{title}: resuming after step {training.steps:,}.")
        saved_at = time.monotonic()
        with stop_requests() as stop:
            for _ in self._steps(training, validation, best, title, unit):
                if stop.is_set() or time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                    checkpoint.save({"best": best, "training": training.state()})
                    saved_at = time.monotonic()
                if stop.is_set():
                    self.settings.say(f"\nStopped after step {training.steps:,}. The same command resumes.")
                    raise KeyboardInterrupt
            if "weights" in best:
                training.model.load_state_dict(best.pop("weights"))
                best["estimates"] = torch.from_numpy(training.estimates(test))
            checkpoint.save({"best": best})
        return best

    def _steps(
        self, training: Training, validation: Examples, best: Best, title: str, unit: float
    ) -> Iterator[None]:
        """Trains and updates `best`. It yields between steps, where the state is whole."""
        epochs, length = self.settings.epochs, training.steps_per_epoch
        for epoch in range(training.steps // length + 1, epochs + 1):
            label, left = f"{title}, epoch {epoch} of {epochs}", range(training.steps, epoch * length)
            for _ in tracked(left, len(left), label):
                yield
                training.step()
            error = unit * _rmse(training.estimates(validation.images), validation.targets)
            if error < best["error"]:
                best.update({"error": error, "epoch": epoch, "weights": training.weights()})
            self.settings.say(f"{label}: validation RMSE {error:.4f}")

    def _digest(self, train: Examples, validation: Examples, test: Sequence[Pixels]) -> str:
        """Changes with any weight, pixel, label or setting, so that no other run's checkpoint is resumed."""
        settings = self.settings
        sizes = settings.epochs, settings.batch_size, settings.size, len(train.images), train.are_shares
        sha = hashlib.sha256(repr(sizes).encode())
        weights = (tensor.numpy() for tensor in self.start.state_dict().values())
        for values in (*weights, train.targets, validation.targets, *train.images, *validation.images, *test):
            sha.update(np.ascontiguousarray(values).data)
        return sha.hexdigest()[:16]


def _rmse(estimates: Floats, targets: Floats) -> float:
    return float(np.sqrt(np.mean((estimates - targets) ** 2)))
