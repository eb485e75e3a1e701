"""Run the small networks in vision/networks/models on OpenCV's own inference engine."""

import threading
from functools import cache
from importlib import resources

import cv2
import numpy as np

from vision.networks.planes import SIDE_MULTIPLE, STRIDE
from vision.types import Array

_ONE_AT_A_TIME = threading.Lock()
_MOST_PIXELS, _SIGHT = 180_000, 64
"""Input pixels: in one run, and how far a network sees. It holds on to the buffers of its largest input, so more is
taken in bands that overlap by its sight. Judged."""
_MOST_PEAKS = 800
"""A photo of patterned paper has some hundreds."""
_MOST_LOGIT = 30
"""Beyond it a chance is as good as 0 or 1, and the exponential may overflow."""


@cache
def _load(name: str) -> cv2.dnn.Net:
    weights = (resources.files("vision.networks") / "models" / f"{name}.onnx").read_bytes()
    return cv2.dnn.readNetFromONNX(np.frombuffer(weights, np.uint8))


def run(name: str, planes: Array) -> Array:
    """(planes, rows, columns) in; (planes, rows / 4, columns / 4) out, after padding to a multiple of eight."""
    extra = [-side % SIDE_MULTIPLE for side in planes.shape[1:]]
    if any(extra):
        planes = np.pad(planes, ((0, 0), (0, extra[0]), (0, extra[1])))
    rows, columns = planes.shape[1:]
    most_rows = _MOST_PIXELS // columns // SIDE_MULTIPLE * SIDE_MULTIPLE
    band = rows if rows * columns <= _MOST_PIXELS else max(most_rows - 2 * _SIGHT, 2 * _SIGHT)
    outs = []
    for top in range(0, rows, band):
        start = max(0, top - _SIGHT)
        with _ONE_AT_A_TIME:
            network = _load(name)
            network.setInput(np.ascontiguousarray(planes[None, :, start : top + band + _SIGHT]))
            outs.append(network.forward()[0][:, (top - start) // STRIDE :][:, : band // STRIDE].copy())
    return np.concatenate(outs, axis=1)


def run_many(name: str, batch: Array) -> Array:
    """(patches, planes, rows, columns) in; (patches, outputs) out."""
    with _ONE_AT_A_TIME:
        network = _load(name)
        network.setInput(batch)
        return np.array(network.forward()).reshape(len(batch), -1)


def chance(logits: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(logits, -_MOST_LOGIT, _MOST_LOGIT)))


def at(out: Array, xy: Array) -> Array:
    """The output planes at input pixels `xy`, as (points, planes)."""
    limit = np.array(out.shape[:0:-1]) - 1.001
    cell = np.clip((xy - (STRIDE - 1) / 2) / STRIDE, 0, limit)
    (x, y), (u, v) = cell.astype(int).T, (cell % 1).T
    upper, lower = out[:, y, x] * (1 - u) + out[:, y, x + 1] * u, out[:, y + 1, x] * (1 - u) + out[:, y + 1, x + 1] * u
    return (upper * (1 - v) + lower * v).T


def peaks(logits: Array, *, least: float, apart: float) -> tuple[Array, Array]:
    """Input pixels (x, y) and chances of the peaks of one plane, likeliest first, `apart` pixels or more apart."""
    heat = chance(logits).astype(np.float32)
    mass = cv2.GaussianBlur(heat, (3, 3), 0)
    rows, columns = np.nonzero((mass >= cv2.dilate(mass, np.ones((3, 3)))) & (heat >= least))
    padded, steps = np.pad(heat, 1), np.array([-1, 0, 1])
    kept_xy: list[Array] = []
    kept_chance = []
    for i in np.argsort(-mass[rows, columns])[:_MOST_PEAKS]:
        window = padded[rows[i] : rows[i] + 3, columns[i] : columns[i] + 3]
        shift = np.array([window.sum(axis=0) @ steps, window.sum(axis=1) @ steps]) / window.sum()
        xy = (np.array([columns[i], rows[i]]) + shift) * STRIDE + (STRIDE - 1) / 2
        if not kept_xy or np.linalg.norm(np.array(kept_xy) - xy, axis=1).min() >= apart:
            kept_xy.append(xy)
            kept_chance.append(window.max())
    return np.array(kept_xy).reshape(-1, 2), np.array(kept_chance)
