"""Cards as an illustrator might draw them: round cakes in perspective, with props, sprinkles and plaques."""

from pathlib import Path

import cv2
import numpy as np

from tools.studio import artwork, layouts, rich_glyphs, routes, trimmings
from tools.studio.artwork import Card
from tools.studio.glyphs import KINDS, IconShelf
from tools.studio.paint import Array, Rng, clouds, disc, fill, heading, hsv, ink, pale, soft, stamp, stroke, vivid
from tools.studio.routes import Drum

_ROUND = heading(np.linspace(0, 2 * np.pi, 90))


def _icing(rng: Rng) -> Array:
    draw = rng.random()
    if draw < 0.25:
        return hsv(rng.uniform(10, 32), rng.uniform(0.4, 0.7), rng.uniform(0.25, 0.65))
    return pale(rng) if draw < 0.8 else (vivid(rng) + pale(rng)) / 2


def _props(rng: Rng, picture: Array, layout: layouts.Layout, shelf: IconShelf | None) -> None:
    pitch, (left, _, right, bottom) = layout.pitch, layout.tiers[1]
    for _ in range(rng.choice([0, 2, 3, 6])):
        x = rng.uniform(0, left) if rng.random() < 0.5 else rng.uniform(right, layout.size[0])
        xy = np.array([x, rng.uniform(0, bottom)])
        if rng.random() < 0.5:
            stamp(picture, rich_glyphs.drawing(rng, "any", shelf)(vivid(rng)), xy, pitch * rng.uniform(0.5, 1.3))
            continue
        balloon, size = rich_glyphs.drawing(rng, "circle", None), pitch * rng.uniform(0.45, 0.9)
        for at in xy + rng.normal(0, 0.6 * size, (rng.integers(1, 4), 2)):
            stroke(picture, [at, xy + (0, 3 * size)], (90, 90, 90), 1)
            stamp(picture, balloon(vivid(rng)), at, size)


def _drum(rng: Rng, picture: Array, drum: Drum, pitch: float, colours: list[Array], line: float) -> Array:
    """Draw one tier; returns the front of its lower rim."""
    side, glaze, piping = colours
    x = np.linspace(drum.middle - drum.radius, drum.middle + drum.radius, 160)
    foot, brim = (np.stack([x, y + drum.sag(x)], axis=1) for y in (drum.bottom, drum.top))
    wall, mask, dark = np.vstack([foot, brim[::-1]]), np.zeros(picture.shape[:2], np.uint8), ink(side * 0.45)
    fill(mask, wall, 255)
    across = (np.arange(picture.shape[1], dtype=np.float32) - drum.middle) / drum.radius
    light = 1.03 - rng.uniform(0, 0.28) * (across + rng.uniform(0, 0.4)).clip(-1.3, 1.3) ** 2
    grain = cv2.resize(clouds(rng, (picture.shape[0] // 2, picture.shape[1] // 8), rng.uniform(2, 8)), mask.shape[::-1])
    shade = (light * (1 + rng.choice([0, 0.02, 0.04]) * grain)).astype(np.float32)
    cv2.copyTo(cv2.merge([cv2.convertScaleAbs(shade, alpha=255 * float(c)) for c in side]), mask, picture)
    for _ in range(rng.choice([0, 0, 0, 2])):
        stroke(picture, foot + (brim - foot) * rng.random(), ink((side + piping) / 2), pitch * rng.uniform(0.05, 0.3))
    drips = np.abs(np.sin(x / pitch * rng.uniform(3, 12))) * (1 + 0.5 * np.sin(x / pitch * rng.uniform(1, 3)))
    hem = brim + np.outer(rng.uniform(0.03, 0.15) + rng.uniform(0, 0.2) * drips, (0, pitch))
    fill(picture, np.vstack([brim, hem[::-1]]), ink(glaze))
    lid = _ROUND * (drum.radius, drum.radius * drum.squash) + (drum.middle, drum.top)
    fill(picture, lid, ink(glaze))
    for outline in (wall, lid) if line else ():
        stroke(picture, outline, dark, line, closed=True)
    bead = pitch * rng.uniform(0.06, 0.15)
    for at in np.arange(x[0], x[-1], 2 * bead) if rng.random() < 0.7 else ():
        xy = (at, np.interp(at, x, foot[:, 1]))
        disc(picture, xy, bead, ink(piping))
        disc(picture, xy, bead, ink(piping * 0.65), 1)
    return foot


def _candles(rng: Rng, picture: Array, drum: Drum, pitch: float) -> None:
    tall, thick = pitch * rng.uniform(0.5, 1.3), pitch * rng.uniform(0.05, 0.13)
    flame, size = ink(hsv(rng.uniform(25, 52), 0.85, 0.96)), pitch * rng.uniform(0.07, 0.15)
    for x in drum.middle + np.linspace(-0.62, 0.62, rng.integers(0, 8)) * drum.radius:
        y = drum.top + rng.normal(-0.1, 0.05) * pitch
        fill(picture, artwork.rounded((x - thick, y - tall, x + thick, y), 0), ink(vivid(rng)))
        fill(picture, _ROUND * (size, 1.8 * size) + (x, y - tall - 2 * size), flame)


def pair(rng: Rng, radius: float) -> list[tuple[Array, float]]:
    """How a card draws a goal: the offset and radius of its two decorations, side by side or one on the other."""
    u = rng.uniform
    if rng.random() < 0.55:
        return [(np.zeros(2), radius * u(1, 1.45)), (rng.normal(0, 0.1 * radius, 2), radius * u(0.5, 0.95))]
    size, apart = u(0.55, 0.9), heading(rng.choice([0.7, 0.7, -0.7, 0, 1.57]) + rng.normal(0, 0.15))
    gap = apart * radius * size * u(0.65, 1.1)
    return [(-gap, radius * size), (gap, radius * size)]


def _decorate(rng: Rng, card: Card, radius: float, drums: tuple[Drum, Drum]) -> None:
    """On some cakes the decorations follow the wall, and look narrower towards its sides."""
    layout, picture, halves = card.layout, card.picture, pair(rng, radius)
    plaque = min(radius * rng.uniform(1.2, 1.55), 0.5 * layout.pitch) * (rng.random() < 0.27)
    paper, rim = ink(pale(rng) * 0.3 + 0.68), int(rng.integers(0, 3))
    sizes, vary = {kind: rng.uniform(0.8, 1.1) for kind in KINDS}, rng.uniform(0, 0.12)
    narrowest = rng.choice([1, rng.uniform(0.5, 0.85)])
    for index, (xy, kinds, tilt) in enumerate(zip(layout.xy, layout.kinds, card.tilts, strict=True)):
        drum = drums[index >= layout.lower_count]
        narrowed = max(narrowest, np.sqrt(max(0, 1 - ((xy[0] - drum.middle) / drum.radius) ** 2)))
        if plaque:
            disc(picture, xy, plaque, paper)
            disc(picture, xy, plaque, (70, 60, 80) if rim else paper, max(rim, 1))
        for kind, (offset, size) in zip(kinds, halves if len(kinds) > 1 else [(np.zeros(2), radius)], strict=True):
            sprite = card.sprite(rng, kind)
            reach = size * sizes[kind] * (1 + rng.uniform(-vary, vary))
            stamp(picture, sprite, xy + offset * (narrowed, 1), reach, tilt, narrowed)


def illustrate(
    rng: Rng,
    pitch: float = 64,
    *,
    shelf: IconShelf | None = None,
    fonts: Path | None = None,
    odd: str | None = None,
    crowded: bool = False,
) -> Card:
    """A new illustrated card. `odd` is as in `rich_glyphs.style`. On a `crowded` one, trimmings touch the spaces."""
    layout, drums = routes.round_cake(rng, pitch)
    is_plain = odd is None and rng.random() < 0.4
    style = rich_glyphs.of_one_hand(rng) if is_plain else rich_glyphs.style(rng, shelf, odd)
    picture, radius = artwork.backdrop(rng, layout, style["other"], fonts), pitch * rng.uniform(0.22, 0.39)
    if rng.random() < 0.25:
        picture = cv2.addWeighted(picture, 0.4, soft(picture, pitch), 0.6 * rng.uniform(0.4, 1), 0)
    _props(rng, picture, layout, shelf)
    plate = _ROUND * (1, drums[0].squash + 0.03) * (drums[0].radius + 0.5 * pitch) + (drums[0].middle, drums[0].bottom)
    fill(picture, plate, ink(pale(rng)))
    stroke(picture, plate, (130, 120, 120), 1)
    colours, line = [_icing(rng), _icing(rng), pale(rng)], rng.choice([0, 0.015, 0.03]) * pitch
    for drum in drums:
        ledge = _drum(rng, picture, drum, pitch, colours, line)
        colours[0] = colours[0] if rng.random() < 0.7 else _icing(rng)
    _candles(rng, picture, drums[1], pitch)
    if crowded:
        radius = pitch * rng.uniform(0.27, 0.46)
        trimmings.crowd(rng, picture, layout, radius, shelf)
    elif rng.random() < 0.3:
        trimmings.sprinkle(rng, picture, layout)
    linked = artwork.link(rng, picture, layout, radius)
    tilts = rng.normal(0, rng.choice([0.02, 0.15, 0.35, 0.35, 3]), len(layout.xy))
    radii = np.array([radius * (1 if len(kinds) == 1 else 1.3) for kinds in layout.kinds])
    hues = {kind: vivid(rng) for kind in KINDS}
    card = Card(picture, layout, radii, tilts, linked, style, hues, bool(is_plain or rng.random() < 0.5), ledge)
    card.wobble = rng.uniform(0.01, 0.055) * (rng.random() < (0.6 if is_plain else 0.25))
    if rng.random() < 0.5:
        artwork.strew_look_alikes(rng, card, radius, lambda xy, size: any(drum.covers(xy, size) for drum in drums))
    _decorate(rng, card, radius, drums)
    if crowded and rng.random() < 0.3:
        trimmings.sprinkle(rng, picture, layout, 4)
    return card
