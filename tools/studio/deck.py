"""The twelve playing cards of an invented card: loose, in a pile, or still attached as it comes in the post."""

from dataclasses import dataclass

import cv2
import numpy as np

from tools.studio.artwork import Card
from tools.studio.glyphs import KINDS
from tools.studio.paint import Array, Rng, disc, fill, ink, pale, soft, stamp, stroke, turned, vivid

_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


@dataclass
class Deck:
    """Lengths are pixels of the board's picture. `faces` lists each card's kinds, clockwise from the top left."""

    faces: list[list[str]]
    pictures: list[Array]
    back: Array
    radius: float
    offsets: Array
    """From a card's middle to its four decorations."""

    @classmethod
    def of(cls, rng: Rng, card: Card, scale: float = 1) -> "Deck":
        u = rng.uniform
        radius = card.radii[0] * scale * u(0.75, 1.3)
        reach = radius * u(1.1, 1.9) * np.ones(2)
        # Twelve cards share a postcard with the board, so they may be twice as long as wide.
        reach[1] = min(reach[1] * rng.choice([1, 1, u(1, 1.5), u(1.5, 3), u(1.5, 3)]), 4.2 * radius)
        half = (reach + radius * u(1.0, 1.45)).round()
        papers = [pale(rng) * 0.3 + 0.68, pale(rng), (pale(rng) + vivid(rng)) / 2, vivid(rng)]
        paper = ink(papers[rng.choice(4, p=[0.55, 0.2, 0.17, 0.08])])
        rim, outwards, repeats = rng.choice([0, 1, 1, 2]), rng.random() < 0.5, rng.random() < 0.4
        line, cross = ink(vivid(rng) * u(0.4, 1)), rng.random() < 0.2
        faces = [[str(kind) for kind in rng.choice(KINDS, 4, replace=repeats)] for _ in range(12)]
        blank = np.full((int(2 * half[1]), int(2 * half[0]), 3), paper, np.uint8)
        if rim:
            stroke(blank, half - 0.5 + _CORNERS * (half - rng.choice([1, 1, 3])), line, rim, closed=True)
        for axis in np.eye(2) * half if cross else ():
            stroke(blank, [half - axis, half + axis], (250,) * 3 if outwards else line, 1)
        pictures = [blank.copy() for _ in faces]
        for face, picture in zip(faces, pictures, strict=True):
            for i, (kind, offset) in enumerate(zip(face, _CORNERS * reach, strict=True)):
                angle = (i - 0.5) * np.pi / 2 * outwards + rng.normal(0, 0.1)
                stamp(picture, card.sprite(rng, kind), half - 0.5 + offset, radius, angle)
        return cls(faces, pictures, _back(rng, blank, radius), radius, _CORNERS * reach)

    def angle_to_point(self, corner: int, direction: Array) -> float:
        """The turn at which a card points this corner in `direction`."""
        return float(np.arctan2(*direction[::-1]) - np.arctan2(*self.offsets[corner][::-1]))


def _back(rng: Rng, blank: Array, radius: float) -> Array:
    back, colour, step = blank.copy(), ink(vivid(rng)), max(3, int(radius * rng.uniform(0.25, 0.8)))
    rows, columns = np.indices(back.shape[:2]) // step
    look = rng.integers(4)
    if look == 0:
        for y, x in np.ndindex(rows.max() + 1, columns.max() + 1):
            disc(back, ((x + 0.5) * step, (y + 0.5) * step), 0.3 * step, colour)
    else:
        back[((rows + columns) % 2 == 0, rows % 2 == 0, rows >= 0)[look - 1]] = colour
    return back


def lay(sheet: Array, picture: Array, xy: Array, angle: float, shadow: float = 0.25) -> Array:
    """Put a card on the table with its middle at `xy`; returns its outline."""
    half = np.array(picture.shape[1::-1]) / 2
    outline = turned(_CORNERS * half, angle) + xy
    left, top = np.maximum(outline.min(axis=0) - 8, 0).astype(int)
    right, bottom = np.maximum(outline.max(axis=0) + 8, 0).astype(int)
    target = sheet[top:bottom, left:right]
    if target.size:
        mask = np.zeros(target.shape[:2], np.uint8)
        fill(mask, outline - (left, top), 255)
        place = cv2.getRotationMatrix2D(tuple(half - 0.5), -np.degrees(angle), 1)
        place[:, 2] += xy - (left, top) - half + 0.5
        laid = cv2.warpAffine(picture, place, mask.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        alpha, dark = (m[..., None] / np.float32(255) for m in (mask, soft(np.roll(mask, (1, 1), (0, 1)), 1.5)))
        target[:] = target * (1 - shadow * dark) * (1 - alpha) + laid * alpha
    return outline


def uncut(rng: Rng, card: Card, deck: Deck) -> tuple[Array, Array, Array, list[str]]:
    """The card with its deck and pawn strips attached.

    Also returns where the board's top left corner lies in it, and the places and kinds of the deck's decorations,
    card by card.
    """
    turn = int(rng.choice([0, 0, 0, 1, 2, 3]))
    board = np.rot90(card.picture, turn)
    (height, width), (tall, wide) = board.shape[:2], deck.pictures[0].shape[:2]
    across = int(np.clip(width // wide, 2, 12))
    rows, step = -(-12 // across), width / across if rng.random() < 0.7 else wide
    paper, strips = deck.pictures[0][tall // 2 - 3, wide // 2 - 3], int(tall * rng.uniform(0.8, 2.5))
    extra = np.full((rows * tall + strips, width, 3), paper, np.uint8)
    cards_at, strips_at = (0, rows * tall) if rng.random() < 0.75 else (strips, 0)
    edges = np.linspace(0, width, 17).astype(int)
    for i, colour in enumerate(np.repeat([ink(vivid(rng)) for _ in range(4)], 4, axis=0)):
        extra[strips_at : strips_at + strips, edges[i] + 1 : edges[i + 1]] = colour
    middles = [np.array([(i % across + 0.5) * step, cards_at + (i // across + 0.5) * tall]) for i in range(12)]
    cut_line, cut_width = ink(vivid(rng) * rng.uniform(0.2, 1)), rng.uniform(1, 2.5)
    outlines = [lay(extra, picture, middle, 0, 0) for picture, middle in zip(deck.pictures, middles, strict=True)]
    for outline in outlines:
        stroke(extra, outline, cut_line, cut_width, closed=True)
    whole, xy = np.vstack([board, extra]), np.vstack([middle + deck.offsets for middle in middles]) + (0, height)
    for _ in range(turn):
        xy, whole = np.stack([len(whole) - 1 - xy[:, 1], xy[:, 0]], axis=1), np.rot90(whole, -1)
    corner = np.array([(0, 0), (len(extra), 0), (0, len(extra)), (0, 0)][turn])
    return np.ascontiguousarray(whole), corner, xy, [kind for face in deck.faces for kind in face]
