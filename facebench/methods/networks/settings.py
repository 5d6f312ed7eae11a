"""The networks by name, and what a user may choose about a run."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

EPOCHS = 20
BATCH_SIZE = 32
SIZE = 224
# AlexNet's last pooling has no input below 63 pixels.
SMALLEST_SIZE = 64


@dataclass(frozen=True)
class Network:
    # The model hub's repository of its ImageNet weights.
    repository: str | None
    learning_rate: float


NETWORKS = {
    "alexnet": Network(None, 3e-4),
    "resnet18": Network("timm/resnet18.tv_in1k", 3e-4),
    "resnext50": Network("timm/resnext50_32x4d.a1h_in1k", 1e-3),
}


@dataclass(frozen=True)
class Settings:
    weights: Path | None = None
    random_weights: bool = False
    frozen: bool = False
    epochs: int = EPOCHS
    # Each is tried. Without any, the network's own.
    learning_rates: tuple[float, ...] = ()
    batch_size: int = BATCH_SIZE
    size: int = SIZE
    cpu: bool = False
    # Where an unfinished run keeps its state. Without it, none is kept.
    checkpoints: Path | None = None
    # Takes a line of progress.
    say: Callable[[str], None] = lambda line: None
