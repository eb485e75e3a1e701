"""Tracks on round cakes: curved rows, waves and columns, with a ledge between the tiers."""

from dataclasses import dataclass

import numpy as np

from tools.studio.layouts import Layout, deal_kinds
from tools.studio.paint import Array, Rng


@dataclass
class Drum:
    """A round tier seen from a little above. `top` and `bottom` are the heights of its rims' middles."""

    middle: float
    radius: float
    top: float
    bottom: float
    squash: float

    def sag(self, x: Array) -> Array:
        """How far the front of a rim hangs below its middle."""
        return self.squash * self.radius * np.sqrt(np.maximum(1 - ((x - self.middle) / self.radius) ** 2, 0))

    def covers(self, xy: Array, margin: float) -> bool:
        sag = float(self.sag(xy[0])) + margin
        return bool(abs(xy[0] - self.middle) < self.radius + margin and self.top - sag < xy[1] < self.bottom + sag)


def _rows(rng: Rng, across: int, rows: int) -> Array:
    gap, points = rng.uniform(0.9, 1.35), []
    for row in range(rows):
        x = np.linspace(0, across - 1, across - (rng.random() < 0.15))[:: 1 - 2 * (row % 2)]
        points += [(at, row * gap) for at in x]
    return np.array(points)


def _columns(rng: Rng, across: int, rows: int) -> Array:
    gap = rng.uniform(1, 1.3)
    return np.array(
        [(c * gap, r) for c in range(max(3, int(across / gap))) for r in range(rows)[:: 1 - 2 * (c % 2)]], float
    )


def _wave(rng: Rng, across: int, rows: int) -> Array:
    x = np.linspace(0, across - 1, 600)
    height, period = rng.uniform(0.5, 1.15), rng.uniform(2.5, 4.5)
    band = np.stack([x, height * (1 - np.cos(2 * np.pi * x / period + rng.uniform(0, 1)))], axis=1)
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(band, axis=0), axis=1))])
    band = band[np.searchsorted(along, np.arange(0, along[-1], 1.13))]
    return band if rows < 4 else np.vstack([band, band[::-1] + (0, 2 * height + 0.7)])


def round_cake(rng: Rng, pitch: float) -> tuple[Layout, tuple[Drum, Drum]]:
    u, portrait = rng.uniform, rng.random() < 0.55
    trace = (_rows, _rows, _columns, _wave)[rng.integers(4)]
    across = int(rng.integers(7, 11) if portrait else rng.integers(10, 15))
    rows = int(rng.integers(3, 6) if portrait else rng.integers(2 + (trace is _columns), 4))
    shapes = ((across, rows), (max(5, round(across * u(0.55, 0.8))), int(rng.integers(2, min(rows, 3) + 1))))
    squash, follow, wrap = u(0.04, 0.22), u(0.3, 1), rng.choice([0, u(0, 1)])
    tiers, drums, floor, rightwards = [], [], 0.0, True
    for shape in shapes:
        x, y = trace(rng, *shape).T
        half = np.ptp(x) / 2
        x = (x - half) * (1 if rightwards else -1)
        x = np.sin(x / half * wrap) / np.sin(wrap) * half * (1 + 0.1 * wrap) if wrap else x
        radius, lift = np.abs(x).max() + u(0.4, 1.1), u(0.55, 1) + (1 - follow) * squash * half * 0.5
        drum = Drum(0, radius, floor - np.ptp(y) - lift - u(0.7, 1.2), floor, squash)
        curve = follow * drum.sag(x) + (1 - follow) * squash * radius
        tiers.append(np.stack([x, floor - lift - y + curve], axis=1))
        drums.append(drum)
        floor, rightwards = drum.top, x[-1] < 0
    high = floor - squash * drums[1].radius - u(1.2, 3.2)
    low = squash * drums[0].radius + u(0.4, 1.1)
    # A board that shares a postcard with its deck may be of any shape.
    aspect = rng.choice([1.41, u(1, 1.41)]) ** (-1 if portrait else 1)
    width = max(2 * drums[0].radius + u(0.3, 2), (low - high) * aspect * u(0.85, 1))
    height = max(low - high, width / aspect * u(0.85, 1))
    shift = np.array([width / 2, height - low - (height - low + high) * u(0, 0.4)])
    xy = np.vstack(tiers)
    xy = (xy + rng.normal(0, u(0, 0.05), xy.shape) + shift) * pitch
    lower, upper = (
        Drum(shift[0] * pitch, d.radius * pitch, (d.top + shift[1]) * pitch, (d.bottom + shift[1]) * pitch, squash)
        for d in drums
    )
    first, second = ((d.middle - d.radius, d.top, d.middle + d.radius, d.bottom) for d in (lower, upper))
    reach = max(squash * upper.radius, 0.6 * pitch)
    top = (second[0], upper.top - reach - 0.6 * pitch, second[2], upper.top + reach)
    size = round(width * pitch), round(height * pitch)
    return Layout(size, pitch, xy, deal_kinds(rng, len(xy)), len(tiers[0]), (first, second), top), (lower, upper)
