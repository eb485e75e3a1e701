"""Train a network on one core: python -m tools.training.train reader SHARDS OUT.onnx --steps 20000.

The same shards, seed and steps give the same network on the same kind of processor.
"""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import torch

from tools.studio.paint import Array, Rng
from tools.training import losses
from tools.training.muon import Muon
from tools.training.network import Matcher, Network
from vision.networks.planes import DetectorPlane, MatcherPlane, PinchPlane, ReaderPlane

_JOBS: dict[str, tuple[Any, ...]] = {
    "reader": (Network, 9, ReaderPlane.COUNT, 24, losses.reader_input, losses.reader_loss),
    "detector": (Network, 3, DetectorPlane.COUNT, 24, losses.detector_input, losses.detector_loss),
    "matcher": (Matcher, 3, MatcherPlane.COUNT, 8, losses.matcher_input, losses.matcher_loss),
    "pinch": (
        partial(Network, widths=(16, 24, 32, 16)),
        8,
        PinchPlane.COUNT,
        16,
        losses.pinch_input,
        losses.pinch_loss,
    ),
}
"""The architecture, its planes in and out, the size of a batch, and how to make and score one."""
_WARM_UP, _REPORT_EVERY = 150, 500
"""Steps."""
_COOL_DOWN = 0.85
"""The share of the steps over which the rate falls to nothing."""


def _shards(folder: Path) -> list[Array]:
    return [np.load(file, mmap_mode="r") for file in sorted(folder.glob("shard-*.npy"))]


def _batch(rng: Rng, shards: list[Array], size: int, name: str) -> Array:
    """The detector and the matcher share their shards, in which an example holds several views of one card."""
    examples = [shards[s][rng.integers(len(shards[s]))] for s in rng.integers(len(shards), size=size)]
    return np.stack([rng.choice(e["views"]) for e in examples] if name == "detector" else examples)


def _resume(network: torch.nn.Module, file: Path, planes: torch.Tensor) -> None:
    """Load an exported network. Exporting folds each normalisation into its kernel; `planes` part them again."""
    graph = onnx.load(file).graph
    stored = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    layers = [[stored[name] for name in node.input[1:]] for node in graph.node if node.op_type == "Conv"]
    kernels = [module for module in network.modules() if isinstance(module, torch.nn.Conv2d)]
    norms = [module for module in network.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    with torch.no_grad():
        for kernel, (weight, _) in zip(kernels, layers, strict=True):
            kernel.weight[: len(weight)].copy_(weight)
        kernels[-1].bias.fill_(-3)[: len(layers[-1][1])].copy_(layers[-1][1])
        for kernel, norm, (_, bias) in zip(kernels, norms, layers, strict=False):
            seen: list[torch.Tensor] = []
            with kernel.register_forward_hook(lambda _module, _planes, out, seen=seen: seen.append(out)):
                network(planes)
            norm.weight.copy_(seen[0].std(dim=(0, 2, 3)))
            norm.bias.copy_(seen[0].mean(dim=(0, 2, 3)) + bias)
            kernel.weight.div_(kernel.weight.flatten(1).norm(dim=1)[:, None, None, None] + 1e-8)


def _export(network: torch.nn.Module, inputs: int, out: Path) -> None:
    axes = {0: "batch", 2: "rows", 3: "columns"}
    example = (torch.zeros(1, inputs, 128, 128),)
    torch.onnx.export(network.eval(), example, out, input_names=["planes"], dynamic_axes={"planes": axes}, dynamo=False)
    network.train()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=_JOBS)
    parser.add_argument("shards", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rate", type=float, default=3e-3)
    parser.add_argument("--resume", type=Path, help="an .onnx file to go on from, such as the shipped one")
    parser.add_argument("--bfloat16", action="store_true", help="faster where the processor has it, else far slower")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(args.seed)
    cv2.setNumThreads(1)
    architecture, inputs, outputs, size, make_input, loss_of = _JOBS[args.network]
    network = architecture(inputs, outputs).to(memory_format=torch.channels_last)
    rng, shards = np.random.default_rng(args.seed), _shards(args.shards)
    if args.resume:
        _resume(network, args.resume, make_input(_batch(rng, shards, 8 * size, args.network), losses.Shuffle(rng)))
    muon = Muon(p for p in network.parameters() if p.shape[2:] > (1, 1))
    others = [p for p in network.parameters() if p.shape[2:] <= (1, 1)]
    optimiser = torch.optim.AdamW(others, args.rate, betas=(0.9, 0.98), weight_decay=0.04, fused=True)
    history = defaultdict(list)
    for step in range(1, args.steps + 1):
        rate = args.rate * min(step / _WARM_UP, 1, (1 - (step - 1) / args.steps) / _COOL_DOWN)
        optimiser.param_groups[0]["lr"] = rate
        batch, shuffle = _batch(rng, shards, size, args.network), losses.Shuffle(rng)
        with torch.autocast("cpu", enabled=args.bfloat16):
            out = network(make_input(batch, shuffle).contiguous(memory_format=torch.channels_last))
        parts = loss_of(out.float(), batch, shuffle)
        network.zero_grad()
        torch.stack(list(parts.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3)
        optimiser.step()
        muon.step(rate)
        for name, value in parts.items():
            history[name].append(value.item())
        if step % _REPORT_EVERY == 0 or step == args.steps:
            print(step, *(f"{name} {np.mean(values):.3f}" for name, values in history.items()), flush=True)
            history.clear()
            _export(network, inputs, args.out)


if __name__ == "__main__":
    main()
