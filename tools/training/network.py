"""The architectures: a fully convolutional encoder that gives planes, and a smaller one for patches."""

import torch
from torch import Tensor, nn


def _block(inputs: int, outputs: int, *, size: int = 3, stride: int = 1, spread: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, size, stride, spread * (size - 1) // 2, spread, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):
    """Gives `outputs` planes at a quarter of the input's size. Each cell sees about 130 pixels across."""

    def __init__(self, inputs: int, outputs: int, widths: tuple[int, ...] = (32, 48, 80, 64)) -> None:
        super().__init__()
        first, fine, coarse, last = widths
        self.fine = nn.Sequential(_block(inputs, first, size=4, stride=2), _block(first, fine, stride=2))
        self.detail = _block(fine, fine)
        self.down = _block(fine, coarse, stride=2)
        self.context = nn.ModuleList(_block(coarse, coarse, spread=spread) for spread in (1, 2, 2, 1))
        self.up = nn.Sequential(_block(coarse, fine, size=1), nn.Upsample(scale_factor=2))
        self.head = nn.Sequential(_block(fine, last), nn.Conv2d(last, outputs, 1))

    def forward(self, planes: Tensor) -> Tensor:
        fine = self.fine(planes)
        fine = fine + self.detail(fine)
        coarse = self.down(fine)
        for block in self.context:
            coarse = coarse + block(coarse)
        return torch.as_tensor(self.head(fine + self.up(coarse)))


class Matcher(nn.Module):
    """Gives `outputs` numbers for a patch around one decoration."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.fine = nn.Sequential(_block(inputs, 32, size=4, stride=2), _block(32, 56, stride=2))
        self.detail = _block(56, 56)
        self.down = _block(56, 96, stride=2)
        self.context = _block(96, 96)
        self.head = nn.Sequential(
            _block(96, 192, size=1), nn.AdaptiveAvgPool2d(1), _block(192, 192, size=1), nn.Conv2d(192, outputs, 1)
        )

    def forward(self, planes: Tensor) -> Tensor:
        fine = self.fine(planes)
        coarse = self.down(fine + self.detail(fine))
        return torch.as_tensor(self.head(coarse + self.context(coarse)))
