"""Where the spaces of an invented card lie."""

from dataclasses import dataclass

import numpy as np

from tools.studio.glyphs import KINDS
from tools.studio.paint import Array, Rng

Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""


@dataclass
class Layout:
    size: tuple[int, int]
    pitch: float
    xy: Array
    kinds: list[tuple[str, ...]]
    lower_count: int
    tiers: tuple[Box, Box]
    top: Box

    def covers(self, xy: Array, margin: float) -> bool:
        """Whether the box of a tier or of the top lies within `margin` of a point."""
        boxes = np.array([*self.tiers, self.top])
        return bool(((boxes[:, :2] - margin < xy) & (xy < boxes[:, 2:] + margin)).all(axis=1).any())


def deal_kinds(rng: Rng, count: int) -> list[tuple[str, ...]]:
    run: list[str] = ["circle"]
    while len(run) < count - 2:
        run += [KINDS[i] for i in rng.permutation(4)]
    last = [KINDS[i] for i in rng.permutation(4)]
    return [*((kind,) for kind in run[: count - 2]), tuple(last[:2]), tuple(last[2:])]


def _spiral(columns: int, rows: int) -> list[tuple[int, int]]:
    grid = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)
    cells: list[tuple[int, int]] = []
    while grid.size:
        cells += [(int(c), int(r)) for c, r in grid[0]]
        grid = np.rot90(grid[1:])
    return cells


def cake(rng: Rng, pitch: float, *, spiral: bool = False) -> Layout:
    """Two tiers of rows, on a landscape or portrait card of postcard proportions."""
    portrait = rng.random() < 0.4
    columns = int(rng.integers(6, 8) if portrait else rng.integers(8, 12))
    shapes = [
        (columns, int(rng.integers(3, 6) if portrait else rng.integers(2, 4))),
        (columns - int(rng.integers(1, 3) if portrait else rng.integers(2, 5)), int(rng.integers(2, 3 + portrait))),
    ]
    row_gap, tier_gap = pitch * rng.uniform(0.95, 1.22), pitch * rng.uniform(0.05, 0.4)
    top_height, pad = pitch * rng.uniform(1.5, 2.2), pitch * rng.uniform(0.62, 0.85)
    tall = sum(rows for _, rows in shapes) * row_gap + 2 * tier_gap + top_height
    width, height = (columns + rng.uniform(0.9, 2)) * pitch, tall + pitch * rng.uniform(0.8, 1.4)
    aspect = 1 / 1.41 if portrait else 1.41
    width, height = max(width, height * aspect), max(height, width / aspect)
    bottom = height - (height - tall) * rng.uniform(0.35, 0.6)
    wave, sag = pitch * rng.choice([0.02, 0.06, 0.13]), pitch * rng.choice([0, 0, 0.3])
    points: list[tuple[float, float]] = []
    tiers, rightwards = [], True
    for across, rows in shapes:
        left = width / 2 - (across - 1) * pitch / 2
        cells = [(c if r % 2 == 0 else across - 1 - c, r) for r in range(rows) for c in range(across)]
        phases, beat = rng.uniform(0, 7, rows), rng.uniform(0.7, 2.2)
        for column, row in _spiral(across, rows) if spiral else cells:
            x = left + pitch * (column if rightwards else across - 1 - column)
            y = bottom - tier_gap / 2 - (row + 0.5) * row_gap + wave * np.sin(phases[row] + beat * column)
            points.append((x, y - sag * ((2 * x / width - 1) ** 2 - 0.25)))
        tiers.append((left - pad, bottom - rows * row_gap - tier_gap, width - left + pad, bottom))
        bottom, rightwards = tiers[-1][1], points[-1][0] < width / 2
    xy = np.array(points) + rng.normal(0, pitch * rng.uniform(0, 0.025), (len(points), 2))
    top = (tiers[1][0], bottom - top_height, tiers[1][2], bottom)
    lower_count = shapes[0][0] * shapes[0][1]
    return Layout(
        (round(width), round(height)), pitch, xy, deal_kinds(rng, len(xy)), lower_count, (tiers[0], tiers[1]), top
    )
