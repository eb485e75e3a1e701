"""Invented birthday cards, with the truth about them."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tools.studio import glyphs, layouts
from tools.studio.paint import Array, Rng, clouds, disc, fill, heading, hsv, ink, pale, stamp, stroke, turned, vivid

_GREETINGS: tuple[str, ...] = (
    "Alles Gute",
    "Happy Birthday",
    "Hoch sollst du leben!",
    "Hurra, 80",
    "Oma wird 60",
    "Ziel",
    "Start",
)
_GREETINGS += ("Alles Gute!", "Alles Liebe", "Good luck, Bob!", "Glückwunsch")


@dataclass
class Card:
    picture: Array
    layout: layouts.Layout
    radii: Array
    tilts: Array
    linked: bool
    glyphs: dict[str, glyphs.Glyph]
    colours: dict[str, Array]
    motley: bool = False
    """Whether each decoration has a colour of its own."""
    ledge: Array | None = None
    """The line on which the upper tier stands, if that is not the lower edge of its box."""

    wobble: float = 0.0
    """How far each decoration strays from its drawing, as in a doodle, in shares of its size."""

    look_alikes: list[tuple[Array, float, str]] = field(default_factory=list)
    """The place, radius and kind of each decoration that is beside the cake, and no space."""

    _sprites: dict[tuple[str, int], Array] = field(default_factory=dict)

    def sprite(self, rng: Rng, kind: str) -> Array:
        """A decoration of this kind, in one of the card's hues for it."""
        hue = int(rng.integers(7)) * self.motley
        if (kind, hue) not in self._sprites:
            self._sprites[kind, hue] = self.glyphs[kind](vivid(rng) if hue else self.colours[kind])
        sprite = self._sprites[kind, hue]
        if not self.wobble:
            return sprite
        side = len(sprite)
        dx, dy = (np.float32(self.wobble * side) * clouds(rng, sprite.shape, side / 2.5) for _ in range(2))
        # It is drawn a little smaller, so that what strays stays on the sprite.
        grid = (np.arange(side, dtype=np.float32) - side / 2) * np.float32(1 + 2 * self.wobble) + side / 2
        return cv2.remap(sprite, grid + dx, grid[:, None] + dy, cv2.INTER_LINEAR)

    def description(self, name: str) -> str:
        """The card's board.json."""
        left, top, right, bottom = self.layout.top
        spaces = [
            {"x": x, "y": y, "r": r, "tier": "lower" if i < self.layout.lower_count else "upper", "kinds": kinds}
            for i, ((x, y), r, kinds) in enumerate(
                zip(self.layout.xy.round(1), self.radii.round(1), self.layout.kinds, strict=True)
            )
        ]
        outline = [[left, top], [right, top], [right, bottom], [left, bottom]]
        return json.dumps({"format": 1, "name": name, "image": "board.png", "spaces": spaces, "top": outline})

    def save(self, folder: Path, name: str = "invented") -> Path:
        """Write the card as a board folder."""
        folder.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / "board.png"), self.picture)
        (folder / "board.json").write_text(self.description(name))
        return folder


@cache
def _fonts(folder: Path) -> list[Path]:
    return sorted(f for f in folder.rglob("*.[ot]tf") if "Emoji" not in f.name)


def _write(rng: Rng, picture: Array, xy: tuple[float, float], size: float, room: float, fonts: Path | None) -> None:
    files = _fonts(fonts) if fonts else []
    font = ImageFont.truetype(files[rng.integers(len(files))], int(size)) if files else ImageFont.load_default(size)
    text = str(rng.choice(_GREETINGS))
    while len(text) > 1 and font.getlength(text) > room:
        text = text[:-1]
    canvas = Image.fromarray(picture)
    colour, bold = tuple(int(c) for c in ink(vivid(rng) * rng.uniform(0.6, 1))), int(size * rng.choice([0, 0.03]))
    ImageDraw.Draw(canvas).text(xy, text, colour, font, anchor="mm", stroke_width=bold)
    picture[:] = canvas


def rounded(box: layouts.Box, radius: float) -> Array:
    left, top, right, bottom = box
    corners = [(right - radius, bottom - radius), (left + radius, bottom - radius)]
    corners += [(left + radius, top + radius), (right - radius, top + radius)]
    return np.vstack([heading(np.linspace(i, i + 1, 8) * np.pi / 2) * radius + c for i, c in enumerate(corners)])


def backdrop(rng: Rng, layout: layouts.Layout, ornament: glyphs.Glyph, fonts: Path | None) -> Array:
    (width, height), pitch = layout.size, layout.pitch
    picture = np.zeros((height, width, 3), np.uint8)
    picture[:] = ink(pale(rng) if rng.random() < 0.85 else vivid(rng))
    for _ in range(rng.choice([0, 0, 60, 160])):
        disc(picture, rng.uniform(0, layout.size), pitch * rng.uniform(0.03, 0.13), ink(vivid(rng)))
    for _ in range(rng.choice([0, 0, 25])):
        stamp(picture, ornament(vivid(rng)), rng.uniform(0, layout.size), pitch * rng.uniform(0.1, 0.4), rng.normal())
    beside = layout.top[0]
    for x in (beside / 2, width - beside / 2):
        for line in range(rng.integers(0, 3)):
            _write(rng, picture, (x, pitch * (0.8 + 0.7 * line)), pitch * rng.uniform(0.35, 0.7), beside * 0.85, fonts)
    if layout.top[1] > 0.6 * pitch:
        size = min(layout.top[1] * 0.8, pitch * rng.uniform(0.6, 1.3))
        _write(rng, picture, (width / 2, layout.top[1] / 2), size, width * 0.9, fonts)
    return picture


def _bake(rng: Rng, picture: Array, layout: layouts.Layout) -> None:
    pitch, line = layout.pitch, ink(rng.uniform(0.15, 0.45, 3))
    left, _, right, bottom = layout.tiers[0]
    plate = heading(np.linspace(0, 6.3, 80)) * ((right - left + 0.8 * pitch) / 2, pitch * 0.3)
    plate += ((left + right) / 2, bottom)
    line_width, trim, dark = rng.choice([0, 0.015, 0.02, 0.04]) * pitch, rng.integers(4), rng.random() < 0.08
    for outline in (plate, *(rounded(b, pitch * rng.uniform(0.05, 0.5)) for b in (*layout.tiers, layout.top))):
        fill(picture, outline, ink(hsv(25, 0.55, rng.uniform(0.3, 0.6)) if dark else pale(rng)))
        if line_width:
            stroke(picture, outline, line, line_width, closed=True)
    bead, icing = pitch * rng.uniform(0.05, 0.11), ink(pale(rng) if rng.random() < 0.7 else vivid(rng))
    for left, top, right, bottom in layout.tiers:
        along = np.arange(left + bead, right, 2.1 * bead)
        if trim == 1:
            stroke(picture, np.stack([along, top + bead * np.sin(along / bead * 0.7)], axis=1), icing, bead)
        for x in along if trim > 1 else ():
            disc(picture, (x, bottom), bead, icing)
            disc(picture, (x, bottom), bead, line, 1)
        for _ in range(rng.choice([0, 0, 0, 70])):
            at = rng.uniform((left, top), (right, bottom))
            stroke(picture, [at, at + rng.normal(0, 0.05 * pitch, 2)], ink(vivid(rng)), 0.03 * pitch)
    left, top, right, bottom = layout.top
    tall, thick = (bottom - top) * rng.uniform(0.25, 0.5), pitch * rng.uniform(0.04, 0.1)
    for x in np.linspace(left + 0.7 * pitch, right - 0.7 * pitch, rng.integers(1, 8)):
        y = top + 0.55 * pitch + rng.normal(0, 0.05 * pitch)
        fill(picture, rounded((x - thick, y, x + thick, y + tall), 0), ink(vivid(rng)))
        flame = heading(np.linspace(0, 6.3, 20)) * (thick, thick * 1.8) + (x, y - thick * 2.2)
        fill(picture, flame, ink(hsv(rng.uniform(25, 50), 0.85, 0.97)))


def link(rng: Rng, picture: Array, layout: layouts.Layout, radius: float) -> bool:
    look, pitch = rng.choice(["none", "band", "line", "dots", "dashes", "arrows"]), layout.pitch
    colour = ink(rng.uniform(0.15, 0.5, 3) if look != "band" else rng.choice([np.ones(3), pale(rng) * 0.85]))
    width = pitch * (rng.uniform(0.08, 0.4) if look == "band" else rng.uniform(0.015, 0.05))
    for a, b in pairwise(layout.xy):
        length = float(np.linalg.norm(b - a))
        step = (b - a) / length
        if look in ("band", "line"):
            inset = step * radius * (look == "line")
            stroke(picture, [a + inset, b - inset], colour, width)
        elif look == "arrows":
            head = np.array([[1, 0], [-0.8, 0.8], [-0.8, -0.8]]) * (width + 0.03 * pitch)
            fill(picture, turned(head, np.arctan2(step[1], step[0])) + (a + b) / 2, colour)
        elif look != "none":
            for along in np.arange(radius * 1.15, length - radius * 1.05, pitch * (0.1 if look == "dots" else 0.17)):
                stroke(
                    picture,
                    [a + step * along, a + step * (along + pitch * 0.07 * (look == "dashes"))],
                    colour,
                    width + 1,
                )
    return bool(look != "none")


def strew_look_alikes(rng: Rng, card: Card, radius: float, on_the_cake: Callable[[Array, float], bool]) -> None:
    """The track's own decorations, beside the cake. `on_the_cake` is asked about a place and a radius."""
    layout, largest = card.layout, rng.uniform(1, 1.7)
    for xy in rng.uniform(0, layout.size, (rng.integers(15, 70), 2)):
        kind, size = str(rng.choice(glyphs.KINDS, p=[0.1, 0.3, 0.3, 0.3])), radius * rng.uniform(0.75, 1) * largest
        others = np.vstack([layout.xy, *(at for at, _, _ in card.look_alikes)])
        is_free = np.linalg.norm(others - xy, axis=1).min() > max(layout.pitch, 2.3 * size)
        on_the_paper = (np.minimum(xy, layout.size - xy) > size).all()
        if is_free and on_the_paper and not on_the_cake(xy, size):
            stamp(card.picture, card.sprite(rng, kind), xy, size, rng.normal(0, 0.4))
            card.look_alikes.append((xy, size, kind))


def invent(
    rng: Rng,
    pitch: float = 64,
    *,
    shelf: glyphs.IconShelf | None = None,
    fonts: Path | None = None,
    spiral: bool = False,
) -> Card:
    """A new card: its own layout, drawings, colours, lettering and ornaments."""
    layout, style = layouts.cake(rng, pitch, spiral=spiral), glyphs.style(rng, shelf)
    radius = pitch * rng.uniform(0.23, 0.36)
    picture = backdrop(rng, layout, style["other"], fonts)
    _bake(rng, picture, layout)
    linked = link(rng, picture, layout, radius)
    colours = {kind: vivid(rng) for kind in glyphs.KINDS}
    if rng.random() < 0.12:
        colours = dict.fromkeys(colours, vivid(rng) * rng.uniform(0.2, 0.8))
    motley, plated = rng.random() < 0.35, rng.random() < 0.1
    tilts = rng.normal(0, rng.choice([0.02, 0.1, 0.25]), len(layout.xy))
    apart = heading(rng.choice([0.75, 0.75, 0.75, -0.75, 0, 1.57]) + rng.normal(0, 0.1))
    twin_size = rng.uniform(0.62, 0.9)
    twin_gap = twin_size * rng.uniform(0.8, 1.1)
    sizes = {kind: rng.uniform(0.85, 1.08) for kind in glyphs.KINDS}
    radii = np.array([radius * (1 if len(kinds) == 1 else 1.35) for kinds in layout.kinds])
    for xy, kinds, tilt, reach in zip(layout.xy, layout.kinds, tilts, radii, strict=True):
        if plated:
            disc(picture, xy, min(reach * 1.3, pitch * 0.5), (250, 250, 250))
        for i, kind in enumerate(kinds):
            sprite = style[kind](vivid(rng) if motley else colours[kind])
            if len(kinds) == 1:
                stamp(picture, sprite, xy, radius * sizes[kind] * rng.uniform(0.96, 1.04), tilt)
            else:
                stamp(
                    picture,
                    sprite,
                    xy + apart * radius * twin_gap * (2 * i - 1),
                    radius * twin_size * sizes[kind],
                    tilt,
                )
    if rng.random() < 0.2:
        picture = np.clip(picture * (1 + 0.04 * clouds(rng, picture.shape, pitch / 2)[..., None]), 0, 255).astype(
            np.uint8
        )
    return Card(picture, layout, radii, tilts, linked, style, colours, bool(motley))


def other_game(rng: Rng, pitch: float = 64) -> Card:
    """A print that is no cake: discs that touch, squares, or a poster. It keeps the reader from leaning on one look."""
    card = invent(rng, pitch)
    picture, size = card.picture, card.layout.size
    picture[:] = ink(pale(rng))
    poster = rng.random() < 0.4
    for _ in range(rng.integers(150, 500) if poster else 5):
        colour = ink(vivid(rng) if rng.random() < 0.6 else np.full(3, rng.uniform(0.05, 0.95)))
        blob = rng.uniform(0, size) + rng.normal(0, pitch * rng.uniform(0.08, 1), (rng.integers(3, 6), 2))
        if rng.random() < 0.5:
            fill(picture, blob, colour)
        else:
            stroke(picture, blob, colour, pitch * rng.uniform(0.02, 0.15))
    if poster:
        return card
    if rng.random() < 0.25:
        timber = ink(hsv(rng.uniform(12, 35), rng.uniform(0.3, 0.7), rng.uniform(0.3, 0.75)))
        for xy in card.layout.xy[::2]:
            fill(picture, xy + pitch / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]), timber)
        return card
    radius, line, colours = pitch * rng.uniform(0.36, 0.48), ink(np.full(3, rng.uniform(0.1, 0.6))), vivid(rng)
    for xy in card.layout.xy:
        colours = colours if rng.random() < 0.6 else vivid(rng)
        if rng.random() < 0.45:
            disc(picture, xy, radius, ink(colours if rng.random() < 0.7 else rng.uniform(0.15, 0.3, 3)))
        else:
            disc(picture, xy, radius, line, max(1, round(pitch * 0.03)))
    return card


def photocopy(rng: Rng, picture: Array) -> Array:
    """The card as a grey copier prints it."""
    shade = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) / np.float32(255)
    shade = np.clip(shade * rng.uniform(1, 1.2), 0, 1) ** rng.uniform(0.8, 1.4)
    return cv2.cvtColor((shade * 245).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def other_print(rng: Rng, picture: Array) -> Array:
    """The card from another printer: a grey copier with a tone curve of its own, or an inkjet short of one ink."""
    if rng.random() < 0.35:
        kept = rng.permutation([rng.uniform(0, 0.7), rng.uniform(0.8, 1), 1])
        return cv2.transform(picture, np.column_stack([np.diag(kept), 250 * (1 - kept)]))
    weights = rng.dirichlet([2, 6, 4])
    grey = cv2.cvtColor(cv2.transform(picture, weights[None]), cv2.COLOR_GRAY2BGR)
    return photocopy(rng, grey)
