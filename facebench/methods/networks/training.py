"""One network being trained at one learning rate, a step at a time."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from facebench.methods.method import Floats
from facebench.methods.networks.architectures import Backbone
from facebench.methods.networks.device import Device
from facebench.methods.networks.settings import Settings
from facebench.methods.networks.squares import Pixels

WEIGHT_DECAY = 0.05
WARM_UP = 0.1
# The head starts from nothing, so it learns this many times faster than the rest.
HEAD_RATE = 10


@dataclass(frozen=True, eq=False)
class Examples:
    images: Sequence[Pixels]
    targets: Floats
    are_shares: bool

    def where(self, rows: Sequence[bool]) -> Self:
        images = list(compress(self.images, rows))
        return type(self)(images, self.targets[list(rows)], self.are_shares)


class Training:
    """Each step draws its random numbers from its own number, so a resumed run repeats an unbroken one."""

    def __init__(
        self, start: Backbone, examples: Examples, rate: float, settings: Settings, device: Device
    ) -> None:
        self.examples, self.settings, self.device = examples, settings, device
        self.steps_per_epoch = math.ceil(len(examples.images) / settings.batch_size)
        self.steps = 0
        head = nn.Linear(start.width, examples.targets.shape[1])
        # A random head's first gradients would spoil the features that the network brings.
        for values in head.parameters():
            nn.init.zeros_(values)
        self.model = device.place(nn.Sequential(copy.deepcopy(start), head))
        body = list(self.model[0].parameters())
        groups = [
            {"params": [each for each in body if each.ndim > 1], "weight_decay": WEIGHT_DECAY, "rate": rate},
            {"params": [each for each in body if each.ndim == 1], "weight_decay": 0, "rate": rate},
            {"params": list(head.parameters()), "weight_decay": 0, "rate": HEAD_RATE * rate},
        ]
        self.optimizer = torch.optim.AdamW(groups, fused=True)

    def state(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "model": self.model.state_dict(),
            "optimizer": self.optimizer.state_dict(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        self.model.load_state_dict(state["model"])
        self.optimizer.load_state_dict(state["optimizer"])

    def weights(self) -> dict[str, Tensor]:
        return {key: tensor.clone() for key, tensor in self.model.state_dict().items()}

    def step(self) -> None:
        epoch, place = divmod(self.steps, self.steps_per_epoch)
        order = np.random.default_rng([0, epoch]).permutation(len(self.examples.images))
        rows = order[place :: self.steps_per_epoch]
        corners = np.random.default_rng([1, self.steps]).random((len(rows), 2))
        torch.manual_seed(self.steps)
        if not self.model.training:
            self.model.train()
        crops = [self._crop(self.examples.images[row], *at) for row, at in zip(rows, corners, strict=True)]
        targets = self.device.tensor(self.examples.targets[rows].astype(np.float32))
        loss = nn.functional.cross_entropy if self.examples.are_shares else nn.functional.mse_loss
        loss(self._outputs(crops), targets).backward()
        for group in self.optimizer.param_groups:
            group["lr"] = group["rate"] * self._share_of_rate()
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.steps += 1

    def estimates(self, images: Sequence[Pixels]) -> Floats:
        """Of the targets, from each image's middle. No image changes the model, or another's estimate."""
        self.model.eval()
        crops, size = [self._crop(image, 0.5, 0.5) for image in images], self.settings.batch_size
        with torch.no_grad():
            outputs = torch.cat([self._outputs(crops[at : at + size]) for at in range(0, len(crops), size)])
        return np.asarray((outputs.softmax(1) if self.examples.are_shares else outputs).cpu().numpy(), float)

    def _outputs(self, crops: Sequence[Pixels]) -> Tensor:
        backbone, head = self.model
        with self.device.precision():
            features = backbone(self.device.batch(crops))
        # In bfloat16 a rating would have only three digits.
        return head(features.float())

    def _crop(self, image: Pixels, down: float, across: float) -> Pixels:
        size = self.settings.size
        top, left = (int(share * (len(image) - size + 1)) for share in (down, across))
        return image[top : top + size, left : left + size]

    def _share_of_rate(self) -> float:
        """It rises in a line, and then falls as a cosine."""
        done = (self.steps + 0.5) / (self.settings.epochs * self.steps_per_epoch)
        return min(done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)
