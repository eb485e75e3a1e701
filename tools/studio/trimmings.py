"""What else a baker puts on a cake. None of it is a space, and on a crowded card it touches the spaces."""

import numpy as np

from tools.studio import glyphs, rich_glyphs
from tools.studio.glyphs import IconShelf
from tools.studio.layouts import Layout
from tools.studio.paint import Array, Rng, disc, fill, heading, hsv, ink, pale, stamp, stroke, turned, vivid

_TURN = np.linspace(0, 2 * np.pi, 30)


def sprinkle(rng: Rng, picture: Array, layout: Layout, most: int = 8, size: float = 1) -> None:
    """Strew up to `most` sprinkles for each space."""
    pitch, length = layout.pitch, rng.choice([0.01, 0.07, 0.1]) * size
    count, width = rng.integers(2, most) * len(layout.xy), pitch * rng.uniform(0.03, 0.08) * size
    for xy in layout.xy[rng.integers(len(layout.xy), size=count)] + rng.uniform(-0.6, 0.6, (count, 2)) * pitch:
        half = heading(rng.uniform(0, 7)) * length * pitch
        stroke(picture, [xy - half, xy + half], ink(vivid(rng)), width)


def _beside_spaces(rng: Rng, layout: Layout, share: float, distance: float) -> Array:
    """Return places about `distance` pixels from the middles of this share of the spaces."""
    chosen = layout.xy[rng.random(len(layout.xy)) < share]
    return chosen + heading(rng.uniform(0, 7, len(chosen))) * distance * rng.uniform(0.8, 1.2, (len(chosen), 1))


def _leaves(rng: Rng, picture: Array, layout: Layout, radius: float) -> None:
    colour = hsv(rng.uniform(70, 150), rng.uniform(0.4, 0.9), rng.uniform(0.35, 0.8))
    leaf = np.stack([1.3 - np.cos(_TURN), 0.4 * np.sin(_TURN) * np.abs(np.sin(_TURN)) ** 0.5], axis=1)
    for xy in layout.xy[rng.integers(len(layout.xy), size=rng.integers(1, 3) * len(layout.xy))]:
        fill(picture, turned(leaf * radius * rng.uniform(0.55, 0.85), rng.uniform(0, 7)) + xy, ink(colour))


def _curls(rng: Rng, picture: Array, layout: Layout, radius: float) -> None:
    """Draw piped scrolls, or streamers that run behind the track."""
    colour, width = pale(rng) if rng.random() < 0.5 else vivid(rng), radius * rng.uniform(0.08, 0.3)
    along, drift = np.linspace(0, 1, 60)[:, None], rng.choice([0.5, 3, 6]) * radius
    for xy in _beside_spaces(rng, layout, rng.uniform(0.15, 0.5), 1.5 * radius):
        spiral = heading(along[:, 0] * rng.uniform(6, 16)) * radius * (0.15 + 0.55 * along)
        stroke(picture, xy + spiral + along * drift * heading(rng.uniform(0, 7)), ink(colour), width)


def _pearls(rng: Rng, picture: Array, layout: Layout, radius: float) -> None:
    size, colour, is_motley = radius * rng.uniform(0.15, 0.4), pale(rng), rng.random() < 0.6
    for _ in range(rng.integers(1, 4)):
        for xy in _beside_spaces(rng, layout, 0.7, radius + size):
            colour = vivid(rng) if is_motley else colour
            disc(picture, xy, size, ink(colour * 0.7))
            disc(picture, xy - 0.15 * size, 0.75 * size, ink(colour))


def _props(rng: Rng, picture: Array, layout: Layout, radius: float, shelf: IconShelf | None) -> None:
    """Stamp stars, fruit and toys. Most are small, and a few are larger than a space."""
    for _ in range(rng.integers(1, 4)):
        prop = rich_glyphs.drawing(rng, "any" if rng.random() < 0.6 else "other", shelf)
        is_large = rng.random() < 0.4
        size = radius * (rng.uniform(1.3, 3) if is_large else rng.uniform(0.35, 0.75))
        for xy in _beside_spaces(rng, layout, 0.05 if is_large else 0.25, 0.8 * (radius + size)):
            stamp(picture, prop(vivid(rng)), xy, size, rng.normal(0, 0.5))


def crowd(rng: Rng, picture: Array, layout: Layout, radius: float, shelf: IconShelf | None) -> None:
    """Fill the room between the spaces, before they are drawn."""
    for trimming in (_curls, _leaves, _pearls):
        if rng.random() < 0.3:
            trimming(rng, picture, layout, radius)
    if rng.random() < 0.65:
        _props(rng, picture, layout, radius, shelf)
    if rng.random() < 0.7:
        sprinkle(rng, picture, layout, 16, rng.uniform(0.8, 1.6))


def wrapping_paper(rng: Rng, size: tuple[int, int], pitch: float, shelf: IconShelf | None) -> Array:
    """Return paper of `size` (width, height) with up to five motifs, in rows or strewn."""
    paper = np.full((size[1], size[0], 3), ink(pale(rng) if rng.random() < 0.5 else vivid(rng)), np.uint8)
    kinds = rng.choice([*glyphs.KINDS, "other"], rng.integers(1, 6), replace=False)
    motifs = [rich_glyphs.drawing(rng, str(kind), shelf)(vivid(rng)) for kind in kinds]
    step, strewn, shift = pitch * rng.uniform(0.9, 1.8), rng.random() < 0.4, rng.choice([0, 0.5])
    radius = step * rng.uniform(0.2, 0.34)
    for row, column in np.ndindex(int(size[1] / step) + 1, int(size[0] / step) + 1):
        xy = (np.array([column + shift * (row % 2), row]) + strewn * rng.uniform(-0.18, 0.18, 2)) * step
        motif = motifs[rng.integers(len(motifs)) if strewn else (column + 2 * row) % len(motifs)]
        stamp(paper, motif, xy, radius, strewn * rng.uniform(0, 7))
    return paper
