"""Tables with an invented card and its deck on them, and the truth about everything printed there."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from tools.studio import artwork, deck, hands, illustration, pens, stage, tables
from tools.studio.glyphs import KINDS, IconShelf
from tools.studio.paint import NAMED_HSV, Array, Rng, heading, named, soft, turned
from tools.studio.pawns import Lamp, Make, Pawn

_PITCH = 56
_MOSTLY_OPEN = 0.12
"""The share of a decoration that a pawn may hide, for it still to be learned from."""


@dataclass
class Printed:
    """One decoration. `whole` is 1 if it lies open, 0 if something hides a part of it."""

    xy: Array
    radius: float
    kinds: tuple[str, ...]
    tilt: float = np.nan
    circled: bool = False
    filled: bool = False
    on_deck: bool = False
    whole: bool = True
    under_a_pawn: bool = False
    """A space that a pawn stands on is still to be found, though its kind cannot be told."""
    topmost: bool = False
    beside: bool = False
    """It is printed on the board, but not on the cake."""


@dataclass
class Sheet:
    card: artwork.Card
    odd: str | None
    """The kind whose drawing looks like none of the four."""
    picture: Array
    corner: Array
    """Where the board's top left corner lies."""
    printed: list[Printed]
    faces: list[Array] = field(default_factory=list)
    """The middles of playing cards that lie open on top of a pile, or alone."""
    piles: list[Array] = field(default_factory=list)
    pawns: list[Array] = field(default_factory=list)
    """Where those stand that were left on the board."""
    under_pawns: Array | None = None


def any_card(rng: Rng, pitch: float, shelf: IconShelf | None, fonts: Path | None) -> tuple[artwork.Card, str | None]:
    if rng.random() < 0.25:
        card = artwork.invent(rng, pitch, shelf=shelf, fonts=fonts, spiral=rng.random() < 0.2)
        if rng.random() < 0.5:
            artwork.strew_look_alikes(rng, card, card.radii[0], card.layout.covers)
        return card, None
    odd = str(rng.choice(KINDS[1:], p=[0.25, 0.1, 0.65])) if shelf and rng.random() < 0.25 else None
    return illustration.illustrate(rng, pitch, shelf=shelf, fonts=fonts, odd=odd, crowded=rng.random() < 0.4), odd


def _ring(rng: Rng, picture: Array, spaces: list[Printed], pitch: float) -> None:
    for i in rng.permutation(len(spaces) - 2)[:12]:
        pen = replace(pens.Pen.pick(rng, str(rng.choice(list(NAMED_HSV)[:-1]))), grain=rng.choice([0, 0, 0.35]))
        pens.mark(rng, picture, pen, spaces[i].xy, pitch, spaces[i].radius)
        spaces[i].circled, spaces[i].filled = not pen.fills, pen.fills


def _pile(rng: Rng, sheet: Sheet, cards: deck.Deck, xy: Array) -> None:
    size, aim = cards.pictures[0].shape[0], rng.uniform(0, 7)
    spread, drawn = cards.pictures[0].shape[1] * rng.uniform(0.02, 0.25), list[Printed]()
    scatter = rng.choice([0.05, 0.3, 0.3, 2])
    deck.lay(sheet.picture, cards.back, xy + heading(rng.uniform(0, 7)) * size * 1.5, rng.uniform(0, 7))
    for i in rng.permutation(12)[: rng.choice([1, 2, 3, 5, 8])]:
        middle = xy + rng.normal(0, spread, 2)
        angle = cards.angle_to_point(int(rng.integers(4)), heading(aim)) + rng.normal(0, scatter)
        outline = deck.lay(sheet.picture, cards.pictures[i], middle, angle, rng.uniform(0, 0.45)).astype(np.float32)
        depths = [cv2.pointPolygonTest(outline, tuple(p.xy), True) / cards.radius for p in drawn]
        drawn = [replace(p, whole=p.whole and d < -0.7) for p, d in zip(drawn, depths, strict=True) if d < 0.3]
        for at, kind in zip(turned(cards.offsets, angle) + middle, cards.faces[i], strict=True):
            drawn.append(Printed(at, cards.radius, (kind,), on_deck=True))
    sheet.printed += drawn[:-4] + [replace(p, topmost=True) for p in drawn[-4:]]
    sheet.faces.append(middle)
    sheet.piles.append(xy)


def _leave_pawns(rng: Rng, sheet: Sheet) -> None:
    layout, make = sheet.card.layout, Make.pick(rng, _PITCH)
    on_spaces = rng.permutation(layout.xy[:-2])[: rng.integers(3, 13)] + sheet.corner
    loose = rng.uniform(0, layout.size, (rng.integers(0, 7), 2))
    loose = loose[np.linalg.norm(loose[:, None] - layout.xy, axis=2).min(axis=1) > _PITCH] + sheet.corner
    sheet.pawns = [*(on_spaces + rng.normal(0, 0.05 * _PITCH, on_spaces.shape)), *loose]
    pawns = [Pawn(make, named(rng, str(rng.choice(list(NAMED_HSV)))), xy, rng.uniform(0, 7)) for xy in sheet.pawns]
    eye = np.append(sheet.corner + rng.uniform(-0.5, 1.5, 2) * layout.size, max(layout.size) * rng.uniform(1.1, 2))
    radiance, owner = stage.stand(sheet.picture, pawns, eye, Lamp.pick(rng), _PITCH, np.ones(3))
    sheet.picture = cv2.convertScaleAbs(cv2.pow(radiance, 1 / 2.2), alpha=255)
    sheet.under_pawns = 255 * np.minimum(owner, 1)
    hidden = cv2.blur(sheet.under_pawns, (int(2 * sheet.card.radii[0]),) * 2) > 255 * _MOSTLY_OPEN
    inside = np.array(hidden.shape[::-1]) - 1
    for printed in sheet.printed:
        if hidden[*printed.xy.clip(0, inside).astype(int)[::-1]]:
            printed.whole, printed.under_a_pawn = False, not (printed.on_deck or printed.beside)


def lay_out(rng: Rng, shelf: IconShelf | None, fonts: Path | None) -> Sheet:
    card, odd = any_card(rng, _PITCH, shelf, fonts)
    layout, cards = card.layout, deck.Deck.of(rng, card)
    printed = [
        Printed(xy, card.radii[0], kinds, tilt)
        for xy, kinds, tilt in zip(layout.xy, layout.kinds, card.tilts, strict=True)
    ]
    in_play = rng.random() < 0.27
    if rng.random() < (0.8 if in_play else 0.2):
        _ring(rng, card.picture, printed, _PITCH)
    printed = [Printed(xy, radius, (kind,), beside=True) for xy, radius, kind in card.look_alikes] + printed
    paper, corner, attached, places = card.picture, np.zeros(2), [], np.zeros((0, 2))
    if rng.random() < 0.3:
        paper, corner, places, kinds = deck.uncut(rng, card, cards)
        attached = [
            Printed(xy, cards.radius, (kind,), on_deck=True, topmost=True)
            for xy, kind in zip(places, kinds, strict=True)
        ]
    margin, (height, width) = 5 * _PITCH, paper.shape[:2]
    picture = tables.table(rng, (width + 2 * margin, height + 2 * margin), _PITCH * rng.uniform(0.7, 1.4))
    shadow = np.zeros(picture.shape[:2], np.uint8)
    x, y = (margin + rng.normal(0, 1.5, 2)).astype(int)
    shadow[y : y + height, x : x + width] = rng.uniform(0, 110)
    picture = cv2.multiply(picture, cv2.merge([255 - soft(shadow, 2)] * 3), scale=1 / 255)
    for _ in range(2):
        thing = hands.thing_mask(rng, picture.shape, rng.uniform(0, picture.shape[1::-1]), _PITCH)
        cv2.fillPoly(picture, cv2.findContours(thing, cv2.RETR_EXTERNAL, 2)[0], rng.integers(20, 230, 3).tolist())
    picture[margin:-margin, margin:-margin] = paper
    printed = [replace(p, xy=p.xy + margin + corner * (not p.on_deck)) for p in printed + attached]
    sheet = Sheet(card, odd, picture, corner + margin, printed, list(places.reshape(-1, 4, 2).mean(axis=1) + margin))
    for x in (0.5 * margin, width + 1.5 * margin):
        _pile(rng, sheet, cards, np.array([x, margin + rng.uniform(0, height)]))
    if rng.random() < 0.1:
        sheet.picture = artwork.photocopy(rng, picture)
    if in_play:
        _leave_pawns(rng, sheet)
    return sheet
