"""Our own drawings of the four kinds, for the stand-in board and the printed deck."""

from functools import cache

import numpy as np

from vision.types import Array

Shape = tuple[Array, str]
"""An outline within -1 to 1, y downwards, and its fill."""
INK = "#46283c"
_TURN = np.linspace(0, 2 * np.pi, 48, endpoint=False)


def _oval(x: float, y: float, wide: float, high: float, tilt: float = 0) -> Array:
    points = (wide * np.cos(_TURN) + 1j * high * np.sin(_TURN)) * np.exp(1j * tilt)
    return np.stack([points.real + x, points.imag + y], axis=1)


@cache
def shapes(kind: str) -> list[Shape]:
    """Return the drawing from back to front."""
    if kind == "circle":
        return [(_oval(0, 0, 0.85, 0.85), "#2aa7b8"), (_oval(0, 0, 0.42, 0.42), "#c9f1f2")]
    if kind == "flower":
        petals = [(_oval(0.6 * np.cos(a), 0.6 * np.sin(a), 0.4, 0.3, a), "#f7a823") for a in _TURN[::8] + np.pi / 6]
        return [*petals, (_oval(0, 0, 0.3, 0.3), "#fff4d6")]
    if kind == "heart":
        y = -(13 * np.cos(_TURN) - 5 * np.cos(2 * _TURN) - 2 * np.cos(3 * _TURN) - np.cos(4 * _TURN)) / 16 - 0.12
        return [(np.stack([0.97 * np.sin(_TURN) ** 3, y], axis=1), "#e8527a")]
    half = [
        (_oval(0.4, 0.42, 0.42, 0.3, 0.8), "#b79bea"),
        (_oval(0.5, -0.3, 0.55, 0.38, -0.7), "#8a63d2"),
        (_oval(0.58, -0.38, 0.13, 0.13), "#fff4d6"),
    ]
    return [*half, *((outline * (-1, 1), fill) for outline, fill in half), (_oval(0, 0, 0.1, 0.58), INK)]
