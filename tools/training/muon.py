"""Muon for convolution kernels, which torch's own version does not take."""

from collections.abc import Iterable

import torch
from torch import Tensor


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps that bring all singular values near 1."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.775 * gram + 2.0315 * gram @ gram) @ matrix
    return matrix


class Muon:
    def __init__(self, kernels: Iterable[Tensor]) -> None:
        self._momenta = [(kernel, torch.zeros_like(kernel)) for kernel in kernels]

    def step(self, rate: float) -> None:
        with torch.no_grad():
            for kernel, momentum in self._momenta:
                assert kernel.grad is not None
                update = kernel.grad.lerp(momentum.lerp_(kernel.grad, 0.05), 0.95).flatten(1)
                size = 0.2 * max(update.shape) ** 0.5
                kernel.mul_(1 - 0.04 * rate).sub_(_orthogonal(update).view(kernel.shape), alpha=rate * size)
