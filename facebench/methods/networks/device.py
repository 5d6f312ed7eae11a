"""Where a network runs, and the memory layout and number format that are quickest there."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor, nn

from facebench.methods.networks.squares import Pixels
from facebench.tables.problems import Problem, Rejected, counted

# Of ImageNet's red, green and blue.
MEANS = (123.675, 116.28, 103.53)
DEVIATIONS = (58.395, 57.12, 57.375)


class Device:
    def __init__(self, *, cpu: bool) -> None:
        if torch.cuda.is_available() and not cpu:
            self.kind, self.name = "cuda", torch.cuda.get_device_name()
            self.bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        elif torch.backends.mps.is_available() and not cpu:
            self.kind, self.name, self.bfloat16 = "mps", "Apple's GPU", False
        else:
            self.kind, self.name = "cpu", f"the CPU with {counted(torch.get_num_threads(), 'thread')}"
            # Without instructions of its own, bfloat16 is many times slower than float32.
            self.bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        self.layout = torch.contiguous_format if self.kind == "mps" else torch.channels_last
        self.means, self.deviations = (
            torch.tensor(values, device=self.kind)[:, None, None] for values in (MEANS, DEVIATIONS)
        )

    def __str__(self) -> str:
        return f"{self.name}, in {'bfloat16' if self.bfloat16 else 'float32'}"

    def place(self, model: nn.Module) -> Any:
        return model.to(self.kind, memory_format=self.layout)

    def tensor(self, values: npt.NDArray[Any]) -> Tensor:
        tensor = torch.from_numpy(values)
        # From pinned memory, the copy does not wait for the GPU's earlier work.
        return tensor.pin_memory().cuda(non_blocking=True) if self.kind == "cuda" else tensor.to(self.kind)

    def batch(self, images: Sequence[Pixels]) -> Tensor:
        pixels = self.tensor(np.stack(images)).permute(0, 3, 1, 2)
        return ((pixels - self.means) / self.deviations).contiguous(memory_format=self.layout)

    def precision(self) -> Any:
        return torch.autocast(self.kind, torch.bfloat16, enabled=self.bfloat16)

    @contextmanager
    def within_memory(self) -> Iterator[None]:
        try:
            yield
        except torch.OutOfMemoryError as error:
            raise Rejected(Problem(f"{self.name} has too little memory. Lower --batch-size.")) from error
