"""The four decorations in many drawing styles, and things that are none of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from tools.studio.paint import Array, Rng, heading, ink, stroke, turned, vivid

KINDS = ("circle", "flower", "heart", "butterfly")
SIDE = 96
Part = tuple[Array, str]
"""An outline around (0, 0), y downwards, and its role: body, accent, dark or hole."""
Glyph = Callable[[Array], Array]
"""Turns a colour into a BGRA sprite."""
_TURN = np.linspace(0, 2 * np.pi, 64, endpoint=False)


def _oval(x: float, y: float, wide: float, high: float, angle: float = 0) -> Array:
    return turned(heading(_TURN) * (wide, high), angle) + np.array([x, y])


def _circle(rng: Rng) -> list[Part]:
    parts = [(_oval(0, 0, 1, rng.uniform(0.96, 1.04)), "body")]
    inner = rng.uniform(0.25, 0.8)
    if rng.random() < 0.45:
        parts.append((_oval(0, 0, inner, inner), str(rng.choice(["hole", "hole", "accent"]))))
        if rng.random() < 0.3:
            parts.append((_oval(0, 0, inner / 2, inner / 2), "body"))
    elif rng.random() < 0.25:
        parts.append((_oval(-0.35, -0.4, 0.28, 0.16, -0.7), "accent"))
    return parts


def _flower(rng: Rng) -> list[Part]:
    petals, reach = int(rng.choice([4, 5, 5, 5, 5, 6, 6, 6, 7, 8, 8, 10, 12])), rng.uniform(0.5, 0.68)
    phase = -np.pi / 2 + rng.choice([0, np.pi / petals])
    if rng.random() < 0.3:
        fine = np.linspace(0, 2 * np.pi, 200)
        lobes = np.abs(np.cos(petals * fine / 2)) ** rng.uniform(0.4, 1.3)
        parts = [(heading(fine + phase) * (1 - rng.uniform(0.3, 0.6) * (1 - lobes))[:, None], "body")]
    else:
        wide = min(0.45, reach * np.pi / petals * rng.uniform(0.7, 1.25))
        angles = phase + np.arange(petals) * 2 * np.pi / petals
        parts = [(turned(_oval(reach, 0, 1 - reach, wide), a), "body") for a in angles]
    eye = rng.uniform(0.17, 0.4)
    parts.append((_oval(0, 0, eye, eye), str(rng.choice(["accent", "accent", "hole", "dark", "body"]))))
    if rng.random() < 0.18:
        leaves = [(_oval(side * 0.55, 1.6, 0.6, 0.24, -side * 0.7), "body") for side in (-1, 1)]
        parts = [(_oval(0, 1.4, 0.08, 0.7), "body"), *leaves, *parts]
    return parts


def _heart(rng: Rng) -> list[Part]:
    if rng.random() < 0.5:
        x = np.sign(np.sin(_TURN)) * np.abs(np.sin(_TURN)) ** rng.uniform(1.8, 3.2)
        y = -(13 * np.cos(_TURN) - 5 * np.cos(2 * _TURN) - 2 * np.cos(3 * _TURN) - np.cos(4 * _TURN)) / 16
        outline = np.stack([x, y], axis=1)
    else:
        lobe = rng.uniform(0.5, 0.6)
        arc = heading(np.linspace(np.pi + np.arccos((1 - lobe) / lobe), 2.25 * np.pi, 24)) * lobe + (1 - lobe, -0.35)
        half = np.vstack([arc, [0, rng.uniform(0.8, 1.15)]])
        outline = np.vstack([half, half[::-1] * (-1, 1)])
    outline = outline * (1, rng.uniform(0.85, 1.2))
    outline[:, 0] += rng.normal(0, 0.06) * outline[:, 1] ** 2
    inner = [(outline * rng.uniform(0.4, 0.7), str(rng.choice(["accent", "hole"])))] if rng.random() < 0.2 else []
    return [(outline, "body"), *inner]


def _butterfly(rng: Rng) -> list[Part]:
    u = rng.uniform
    upper = (u(0.42, 0.58), -u(0.25, 0.42), u(0.45, 0.6), u(0.28, 0.45), -u(0.4, 1))
    lower = (u(0.3, 0.48), u(0.3, 0.48), u(0.3, 0.46), u(0.22, 0.36), u(0.5, 1.1))
    half = [(_oval(*lower), str(rng.choice(["body", "body", "body", "accent"]))), (_oval(*upper), "body")]
    if rng.random() < 0.25:
        corners = [[0, 0], [0.5, -0.7], [1, -u(0.6, 0.9)], [0.85, -0.1], [0.45, 0.08], [0.75, 0.4], [0.45, 0.8]]
        half = [(np.array([*corners, [0, 0.3]]), "body")]
    if rng.random() < 0.55:
        spot, role = u(0.08, 0.2), str(rng.choice(["accent", "hole"]))
        half += [(_oval(w[0] * 1.15, w[1] * 1.1, spot, spot), role) for w in (upper, lower)[: rng.integers(1, 3)]]
    trunk = str(rng.choice(["dark", "dark", "body", "hole"]))
    if rng.random() < 0.75:
        half.append((_oval(0.15, -0.68, 0.3, 0.03, -1.1), "body" if trunk == "hole" else trunk))
    parts = half + [(outline * (-1, 1), role) for outline, role in half]
    return [*parts, (_oval(0, 0, u(0.06, 0.15), u(0.4, 0.65)), trunk)]


def _ornament(rng: Rng) -> list[Part]:
    choice = rng.integers(4)
    if choice == 0:
        points = int(rng.choice([4, 5, 5]))
        radii = np.tile([1, rng.uniform(0.3, 0.48)], points)[:, None]
        return [(heading(np.arange(2 * points) * np.pi / points - np.pi / 2) * radii, "body")]
    if choice == 1:
        return [(_oval(0, 0.9, 0.03, 0.9), "dark"), (_oval(0, -0.5, 0.55, 0.72), "body")]
    corners = int(rng.choice([3, 4]))
    return [(heading(np.arange(corners) * 2 * np.pi / corners + np.pi / 4) * (1, rng.uniform(0.3, 1)), "body")]


_SHAPES = {"circle": _circle, "flower": _flower, "heart": _heart, "butterfly": _butterfly, "other": _ornament}


def drawn(rng: Rng, kind: str, outline: float, hollow: bool) -> Glyph:
    """A new drawing of `kind`. `outline` is the line's width in sprite pixels; a `hollow` one is line art."""
    parts = _SHAPES[kind](rng)
    points = np.vstack([p for p, _ in parts])
    low, high = points.min(axis=0), points.max(axis=0)
    scale = (SIDE - 4 - outline) / (high - low).max()
    parts = [((p - (low + high) / 2) * scale + SIDE / 2, role) for p, role in parts]
    accent = vivid(rng) if rng.random() < 0.5 else np.array([rng.uniform(0.2, 1), 0.92, 0.98])
    dark, own_line = rng.uniform(0.1, 0.3, 3), rng.random() < 0.5

    def paint(colour: Array) -> Array:
        sprite = np.zeros((SIDE, SIDE, 4), np.uint8)
        colours = {"body": colour, "accent": accent, "dark": colour if hollow else dark}
        line = (colour if hollow else colour * 0.55) if own_line else dark
        for points, role in parts:
            clear = role == "hole" or (hollow and role != "dark")
            cv2.fillPoly(sprite, [points.round().astype(np.int32)], (0,) * 4 if clear else (*ink(colours[role]), 255))
            if outline:
                stroke(sprite, points, (*ink(line), 255), outline, closed=True)
        return sprite

    return paint


def _tinted(sprite: Array) -> Glyph:
    """A black icon takes the colour asked for; a coloured one keeps its own."""
    if sprite[..., :3].max() > 30:
        return lambda _: sprite
    return lambda colour: (sprite[..., 3:] * np.array([*colour, 1])).astype(np.uint8)


@dataclass
class IconShelf:
    """Icons drawn by other people, by kind, from a folder that `tools.training.icons` filled."""

    by_kind: dict[str, list[Array]] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path) -> "IconShelf":
        return cls({k.name: [np.load(f) for f in sorted(k.glob("*.npy"))] for k in sorted(folder.iterdir())})

    def pick(self, rng: Rng, kind: str) -> Glyph | None:
        icons = self.by_kind.get(kind)
        return _tinted(icons[rng.integers(len(icons))]) if icons else None


def style(rng: Rng, shelf: IconShelf | None) -> dict[str, Glyph]:
    """One drawing for each kind and one ornament, as a single card would have them."""
    hollow = rng.random() < 0.17
    outline = rng.uniform(4, 9) if hollow else rng.choice([0, rng.uniform(1.5, 5)])
    borrow = rng.choice([0.15, 0.9])
    glyphs = {}
    for kind in _SHAPES:
        icon = shelf.pick(rng, kind) if shelf and rng.random() < borrow else None
        glyphs[kind] = icon or drawn(rng, kind, outline, hollow)
    return glyphs
