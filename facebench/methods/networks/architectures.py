"""AlexNet, ResNet-18 and ResNeXt-50 without their last layer. Parameters have torchvision's and timm's names.

Those libraries each need a build that matches torch's own, and these few layers need none.
"""

import torch
from torch import Tensor, nn


class Backbone(nn.Module):
    # The length of the vector that it gives for an image.
    width: int
    # How the names of ImageNet's last layer begin in a file of weights.
    head: str

    def maps(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The feature maps of its last two stages."""
        raise NotImplementedError


class AlexNet(Backbone):
    """The one-tower form of Krizhevsky, 2014."""

    width, head = 4096, "classifier.6."

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            *(nn.Conv2d(3, 64, 11, stride=4, padding=2), nn.ReLU(), nn.MaxPool2d(3, 2)),
            *(nn.Conv2d(64, 192, 5, padding=2), nn.ReLU(), nn.MaxPool2d(3, 2)),
            *(nn.Conv2d(192, 384, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(384, 256, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(256, 256, 3, padding=1), nn.ReLU(), nn.MaxPool2d(3, 2)),
        )
        self.classifier = nn.Sequential(
            *(nn.Dropout(), nn.Linear(256 * 6 * 6, self.width), nn.ReLU()),
            *(nn.Dropout(), nn.Linear(self.width, self.width), nn.ReLU()),
        )

    def maps(self, images: Tensor) -> tuple[Tensor, Tensor]:
        fourth = self.features[:10](images)
        return fourth, self.features[10:](fourth)

    def forward(self, images: Tensor) -> Tensor:
        return self.classifier(nn.functional.adaptive_avg_pool2d(self.features(images), 6).flatten(1))


class Block(nn.Module):
    """Convolutions, each with batch normalisation, and a shortcut past them."""

    def __init__(self, stride: int, *convolutions: nn.Conv2d) -> None:
        super().__init__()
        self.depth = len(convolutions)
        for number, convolution in enumerate(convolutions, 1):
            self.add_module(f"conv{number}", convolution)
            self.add_module(f"bn{number}", nn.BatchNorm2d(convolution.out_channels))
        inputs, outputs = convolutions[0].in_channels, convolutions[-1].out_channels
        self.downsample = nn.Sequential()
        if inputs != outputs:
            self.downsample.extend([_convolution(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs)])

    def forward(self, inputs: Tensor) -> Tensor:
        maps = inputs
        for number in range(1, self.depth + 1):
            maps = getattr(self, f"bn{number}")(getattr(self, f"conv{number}")(maps))
            if number == self.depth:
                maps += self.downsample(inputs)
            maps = maps.relu_()
        return maps


class Residual(Backbone):
    head = "fc."
    # The blocks of each of the four stages.
    depths: tuple[int, ...]

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = _convolution(3, 64, 7, 2), nn.BatchNorm2d(64)
        inputs, stages = 64, []
        for stage, depth in enumerate(self.depths):
            outputs = self.width // 8 * 2**stage
            first = self.block(inputs, outputs, 2 if stage else 1)
            stages.append(nn.Sequential(first, *(self.block(outputs, outputs, 1) for _ in range(depth - 1))))
            inputs = outputs
        self.layer1, self.layer2, self.layer3, self.layer4 = stages

    def block(self, inputs: int, outputs: int, stride: int) -> Block:
        raise NotImplementedError

    def maps(self, images: Tensor) -> tuple[Tensor, Tensor]:
        stem = nn.functional.max_pool2d(self.bn1(self.conv1(images)).relu_(), 3, 2, 1)
        third = self.layer3(self.layer2(self.layer1(stem)))
        return third, self.layer4(third)

    def forward(self, images: Tensor) -> Tensor:
        return self.maps(images)[1].mean((2, 3), dtype=torch.float32)


class ResNet18(Residual):
    """He, Zhang, Ren and Sun, 2016."""

    width, depths = 512, (2, 2, 2, 2)

    def block(self, inputs: int, outputs: int, stride: int) -> Block:
        return Block(stride, _convolution(inputs, outputs, 3, stride), _convolution(outputs, outputs, 3))


class ResNeXt50(Residual):
    """Xie, Girshick, Dollár, Tu and He, 2017, with 32 groups of 4 channels."""

    width, depths = 2048, (3, 4, 6, 3)

    def block(self, inputs: int, outputs: int, stride: int) -> Block:
        inner = outputs // 2
        grouped = _convolution(inner, inner, 3, stride, groups=32)
        return Block(stride, _convolution(inputs, inner, 1), grouped, _convolution(inner, outputs, 1))


def _convolution(inputs: int, outputs: int, side: int, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, side, stride, side // 2, groups=groups, bias=False)


ARCHITECTURES: dict[str, type[Backbone]] = {"alexnet": AlexNet, "resnet18": ResNet18, "resnext50": ResNeXt50}
