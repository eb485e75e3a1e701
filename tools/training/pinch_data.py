"""Training examples for the pinch network: a hand lays a card on a pile, holding it by one corner."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from tools.studio import deck, hands, tables
from tools.studio.camera import Sensor
from tools.studio.glyphs import IconShelf
from tools.studio.paint import Array, Rng, clouds, disc, fill, heading, soft, stroke, turned
from tools.training import sheets
from vision.networks.planes import PINCH_RADIUS, PINCH_SIDE

FRAMES = 7
EXAMPLE = np.dtype(
    [
        ("pictures", "u1", (FRAMES + 1, PINCH_SIDE, PINCH_SIDE, 3)),  # The last shows the card lying open.
        ("xy", "f4", (4, 2)),  # The first corner is the one that was held.
    ]
)
_OVER = 1.5
_SIDE, _RADIUS = round(PINCH_SIDE * _OVER), PINCH_RADIUS * _OVER
_MIDDLE = np.full(2, (_SIDE - 1) / 2)
_LINEAR = ((np.arange(256) / 255) ** 2.2).astype(np.float32)


@dataclass(frozen=True)
class _Hand:
    """A hand on a mask three pictures wide, with the pad of its thumb in the middle."""

    mask: Array
    skin: Array
    throw: Array
    seed: int

    @classmethod
    def pick(cls, rng: Rng, angle: float, stretch: Array) -> "_Hand":
        """The arm leaves in the direction `angle`. A low camera distorts the hand by the linear map `stretch`."""
        u, side = rng.uniform, 3 * _SIDE
        mask, half = np.zeros((side, side), np.uint8), _RADIUS * np.exp(u(*np.log((1.2, 4))))
        reach, flip, aside = _RADIUS * u(0.5, 2), rng.choice([-1, 1]), rng.normal(0, 0.25 * _RADIUS)

        def at(along: Array | float, across: Array | float) -> Array:
            xy = np.stack([np.multiply(along, half) - reach, flip * np.multiply(across, half) + aside], axis=-1)
            return turned(xy, angle) @ stretch + side / 2

        along = np.linspace(0, 1, 14) ** 2 * 7
        widths = np.minimum(along / u(0.3, 2.2), 1) ** u(0.35, 0.8) * (1 + u(0, 0.4) * along)
        bend = rng.normal(0, 0.03) * along**2
        fill(mask, np.vstack([at(along, bend + widths), at(along, bend - widths)[::-1]]), 255)
        knuckles = u(3, 8)
        disc(mask, at(knuckles + 3.5, u(0, 3)), half * u(3, 4.5), 255)
        stroke(mask, [at(knuckles + 5, 1.5), at(60, 1.5)], 255, 6.5 * half)
        for across in u(2, 4.5) + 1.8 * np.arange(rng.choice([0, 0, 1, 3])):
            stroke(mask, [at(u(0.5, 4), across), at(knuckles + 2, across + u(0, 1.5))], 255, half * u(1.2, 1.9))
        rows, columns = np.indices(mask.shape, np.float32)
        dx, dy = (np.float32(u(0, 0.12) * half) * clouds(rng, mask.shape, 2 * half) for _ in range(2))
        uneven = cv2.remap(mask, columns + dx, rows + dy, cv2.INTER_LINEAR)
        return cls(uneven, hands.skin(rng), rng.normal(0, 0.5, 2), int(rng.integers(2**31)))

    def cover(self, radiance: Array, xy: Array) -> None:
        mask = cv2.warpAffine(self.mask, np.column_stack([np.eye(2), xy - len(self.mask) / 2]), (_SIDE, _SIDE))
        hands.cover(np.random.default_rng(self.seed), radiance, mask, self.skin, self.throw, 2.5 * _RADIUS)


def _timeline(rng: Rng, angle: float, held: int) -> list[tuple[Array | None, Array | None]]:
    """Return for each frame how far the card and the hand are from where the card is let go, or None if they are away.

    The card is `held` there for so many frames.
    """
    u = rng.uniform
    come, leave = (heading(angle + rng.normal(0, spread)) * _RADIUS for spread in (1.3, rng.choice([0.4, 2])))
    lift = rng.normal(0, rng.choice([0.1, 0.3, 0.6]), 2) * _RADIUS
    hover = rng.normal(0, 5, 2) * _RADIUS
    frames: list[tuple[Array | None, Array | None]] = [(None, hover)] * int(rng.integers(0, 3))
    frames += [(lift + come * far,) * 2 for far in np.linspace(u(3, 12) ** 0.5, 0, rng.integers(2, 5))[:-1] ** 2]
    frames += [(lift * (1 - u(0, 0.2) * i) + rng.normal(0, 0.25, 2),) * 2 for i in range(held)]
    frames += [(np.zeros(2), leave * far) for far in u(1.5, 7) * np.arange(1, rng.integers(2, 4)) ** 1.5]
    # The hand may pass over the card again, or rest there.
    passing, step = rng.normal(0, 4, 2) * _RADIUS, rng.normal(0, rng.choice([0, 3]), 2) * _RADIUS
    frames += [(np.zeros(2), passing + step * i) for i in range(rng.choice([0, 0, 1, 3]))]
    frames += [(np.zeros(2), None)] * (FRAMES - len(frames))
    return [frames[i] for i in np.sort(rng.permutation(len(frames))[:FRAMES])]


def _example(rng: Rng, cards: deck.Deck, table: Array, out: np.void) -> None:
    u, scale = rng.uniform, _RADIUS / cards.radius * np.exp(rng.normal(0, 0.1))
    faces = [cv2.resize(cards.pictures[i], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for i in range(12)]
    x, y = rng.integers(0, len(table) - _SIDE, 2)
    pile, (new, *old) = table[y : y + _SIDE, x : x + _SIDE].copy(), rng.permutation(12)
    for index in old[: rng.choice([0, 1, 2, 4])]:
        deck.lay(pile, faces[index], _MIDDLE + rng.normal(0, 1.3 * _RADIUS, 2), u(0, 7))
    turn, twist, shadow = u(0, 7), rng.normal(0, 0.04), u(0, 0.45)
    corners = np.roll(turned(cards.offsets * scale, turn), rng.integers(4), axis=0)
    angle = np.arctan2(*corners[0][::-1]) + rng.normal(0, rng.choice([0.3, 0.6, 0.6, 1.1]))
    away, lowness = heading(u(0, 7)), rng.choice([1, u(1, 2)])
    hand = _Hand.pick(rng, angle, np.eye(2) + (lowness - 1) * np.outer(away, away))
    # A hand that never holds the card still only drops it or pushes it, and says nothing of its corners.
    held = int(rng.choice(6, p=[0.08, 0.12, 0.25, 0.2, 0.2, 0.15]))
    grasp = _MIDDLE + (corners[0] if held else rng.normal(0, 1.5 * _RADIUS, 2))
    sensor, fineness = Sensor.pick(rng, hard=rng.random() < 0.3), u(0.6, 1)
    sensor, seen_size = replace(sensor, noise=sensor.noise / 2), (round(_SIDE * fineness), round(_SIDE / lowness))
    for picture, (card, grip) in zip(out["pictures"], [*_timeline(rng, angle, held), (np.zeros(2), None)], strict=True):
        sheet = pile.copy()
        if card is not None:
            deck.lay(sheet, faces[new], _MIDDLE + card, turn + twist * card.any(), shadow)
        radiance = cv2.LUT(sheet, _LINEAR)
        if grip is not None:
            hand.cover(radiance, grasp + grip)
            radiance = soft(radiance, rng.choice([0.1, 0.1, 0.7, 1.3])) * np.float32(np.exp(rng.normal(0, 0.08)))
        seen = sensor.expose(rng, cv2.resize(radiance, seen_size, interpolation=cv2.INTER_AREA))
        picture[:] = cv2.resize(seen, (PINCH_SIDE, PINCH_SIDE))
    out["xy"] = corners / _OVER + (PINCH_SIDE - 1) / 2 + rng.normal(0, 0.3, (4, 2))


def examples(rng: Rng, shelf: IconShelf | None, fonts: Path | None) -> Iterator[np.void]:
    while True:
        card = sheets.any_card(rng, 32, shelf, fonts)[0]
        for _ in range(4):
            cards, table = deck.Deck.of(rng, card), tables.table(rng, (2 * _SIDE, 2 * _SIDE), 3.5 * _RADIUS)
            for _ in range(8):
                out = np.zeros(1, EXAMPLE)[0]
                _example(rng, cards, table, out)
                yield out
