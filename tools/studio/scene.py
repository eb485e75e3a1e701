"""A card on a table under a camera, with ink and pawns on it."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from tools.studio import deck, hands, pens, stage, tables
from tools.studio.artwork import Card
from tools.studio.camera import Camera, Sensor
from tools.studio.paint import Array, Rng, heading, named, stroke, turned
from tools.studio.pawns import Lamp, Make, Pawn

_PITCH = 64


@dataclass
class Scene:
    """Lengths are pixels of `sheet`, the table with the card lying in its middle."""

    rng: Rng
    card: Card
    sheet: Array
    corner: Array
    scale: float
    camera: Camera
    sensor: Sensor
    lamp: Lamp
    make: Make
    colours: dict[str, Array]
    pens: dict[str, pens.Pen]
    pawns: dict[int, Pawn] = field(default_factory=dict)
    """By space, counted from 1; those on top have keys below 0."""
    shine: Array | None = None
    cards: deck.Deck | None = None
    pile_xy: Array = field(default_factory=lambda: np.zeros(2))
    pile: list[tuple[Array, Array, float]] = field(default_factory=list)
    """The picture, middle and turn of each card that lies there."""
    waiting: list[Pawn] = field(default_factory=list)
    pen: Array | None = None
    """The outline of a pen that lies across the card."""

    @classmethod
    def set_up(
        cls,
        rng: Rng,
        card: Card,
        players: list[str],
        *,
        size: tuple[int, int] = (1280, 720),
        tilt: float = 12,
        roll: float | None = None,
        fills: float = 0.8,
        hard: bool = False,
        shape: str | None = None,
        table: str | None = None,
    ) -> "Scene":
        """`players` are "red" or "red:black". The card spans about `fills` of the room that the picture has for it."""
        scale = _PITCH / card.layout.pitch
        printed = cv2.resize(card.picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        extent, margin = np.array(printed.shape[1::-1]), 5 * _PITCH
        sheet = tables.table(rng, tuple(extent + 2 * margin), _PITCH, table)
        sheet[margin:-margin, margin:-margin] = printed
        roll = rng.uniform(0, 2 * np.pi) if roll is None else roll
        span = np.abs([[np.cos(roll), np.sin(roll)], [np.sin(roll), np.cos(roll)]]) @ extent
        focal = max(size) * rng.uniform(0.75, 1.1)
        distance = focal * (span / size).max() / fills
        middle = margin + extent / 2 + rng.normal(0, 0.15 * _PITCH, 2)
        camera = Camera(size, middle, distance, tilt, rng.uniform(0, 7), roll, focal, rng.uniform(-0.05, 0.1))
        seats = {player.split(":")[0]: player.split(":")[-1] for player in players}
        kit = {player: pens.Pen.pick(rng, pen) for player, pen in seats.items()}
        lamp = Lamp.pick(rng)
        if not hard:
            kit = {player: replace(pen, width=max(pen.width, 0.05), strength=0.92) for player, pen in kit.items()}
            lamp = replace(lamp, throw=lamp.throw.clip(-0.8, 0.8), ambient=max(lamp.ambient, 0.45))
        colours, make = {player: named(rng, player) for player in seats}, Make.pick(rng, _PITCH, shape)
        sensor = Sensor.pick(rng, hard=hard)
        return cls(rng, card, sheet, np.full(2, margin), scale, camera, sensor, lamp, make, colours, kit)

    def on_sheet(self, xy: Array) -> Array:
        return (xy + 0.5) * self.scale - 0.5 + self.corner

    def lay_on(self, cloth: Array) -> None:
        """Put this under the card. It is as large as the sheet."""
        x, y = self.corner
        cloth[y:-y, x:-x] = self.sheet[y:-y, x:-x]
        self.sheet = cloth

    def space(self, number: int) -> Array:
        return self.on_sheet(self.card.layout.xy[number - 1])

    def spaces_in_picture(self) -> Array:
        return self.camera.project(self.on_sheet(self.card.layout.xy))

    def ring(self, space: int, player: str, strength: float | None = None) -> None:
        pen = self.pens[player] if strength is None else replace(self.pens[player], strength=strength)
        pens.mark(self.rng, self.sheet, pen, self.space(space), _PITCH, self.card.radii[space - 1] * self.scale)

    def put(self, place: int | str, player: str) -> Array:
        """Stand a pawn on a space or on "top"; returns where."""
        if isinstance(place, int):
            xy = self.space(place) + self.rng.normal(0, 0.04 * _PITCH, 2)
        else:
            box = self.on_sheet(np.reshape(self.card.layout.top, (2, 2))) + np.array([[0.5], [-0.5]]) * _PITCH
            spots, others = (
                self.rng.uniform(box[0], box[1], (12, 2)),
                np.array([(0, 0), *(p.xy for p in self.pawns.values())]),
            )
            xy = spots[np.linalg.norm(spots[:, None] - others, axis=2).min(axis=1).argmax()]
            place = min([0, *self.pawns]) - 1
        self.pawns[place] = Pawn(self.make, self.colours[player], xy, self.rng.uniform(0, 7))
        return xy

    def deal(self, cards: deck.Deck) -> None:
        """Put the deck where the picture has most room beside the card."""
        extent = np.array(self.card.layout.size) * self.scale
        places = self.corner + extent / 2 + np.array([[1, 0], [-1, 0], [0, 1], [0, -1]]) * (extent / 2 + 1.6 * _PITCH)
        seen = self.camera.project(places)
        best = int(np.minimum(seen, self.camera.size - seen).min(axis=1).argmax())
        self.cards, self.pile_xy = cards, places[best]
        beside = np.array([0, 1] if best < 2 else [1, 0]) * 1.7 * len(cards.back)
        deck.lay(self.sheet, cards.back, self.pile_xy + beside, self.rng.normal(0, 0.1))

    def turn_card(self, kind: str, how: str = "pointed") -> Array:
        """Lay a card on the pile in one of the ways of `script.Draw`. Returns the corner that it is held by."""
        assert self.cards
        rng, faces = self.rng, self.cards.faces
        index = int(rng.choice([i for i, face in enumerate(faces) if kind in face]))
        xy = self.pile_xy + rng.normal(0, 0.5 * self.cards.radius, 2)
        towards = self.on_sheet(np.array(self.card.layout.size) / 2) - xy
        corner = faces[index].index(kind)
        angle = self.cards.angle_to_point(corner, towards) + rng.uniform(-0.33, 0.33)
        if how in ("pinched", "anyhow"):
            angle = rng.uniform(0, 2 * np.pi)
        elif how == "square":
            side = self.cards.offsets[corner] + self.cards.offsets[corner - 1]
            angle = np.arctan2(*towards[::-1]) - np.arctan2(*side[::-1]) + rng.normal(0, 0.03)
        self.pile = [*self.pile[-4:], (self.cards.pictures[index], xy, angle)]
        return xy + turned(self.cards.offsets[rng.integers(4) if how == "anyhow" else corner], angle)

    def let_wait(self, player: str) -> None:
        """Two of the player's pawns wait on the card, in its top corners."""
        width = self.card.layout.size[0] * self.scale
        spots = self.corner + np.array([[0.7 * _PITCH, 0.9 * _PITCH], [width - 0.7 * _PITCH, 0.9 * _PITCH]])
        self.waiting = [Pawn(self.make, self.colours[player], xy, 0) for xy in spots]

    def drop_pen(self, space: int) -> None:
        self.pen = np.zeros(self.sheet.shape[:2], np.uint8)
        stroke(
            self.pen,
            [self.space(space), self.space(space) + heading(self.rng.uniform(0, 7)) * 9 * _PITCH],
            255,
            0.5 * _PITCH,
        )

    def add_glare(self, space: int, strength: float) -> None:
        self.shine = stage.glare(self.rng, self.sheet.shape, self.space(space), _PITCH, strength)

    def _lit(self) -> tuple[Array, Array]:
        sheet = self.sheet.copy() if self.pile else self.sheet
        for picture, xy, angle in self.pile:
            deck.lay(sheet, picture, xy, angle)
        return stage.stand(sheet, [*self.pawns.values(), *self.waiting], self.camera.eye, self.lamp, _PITCH, np.ones(3))

    def hidden(self) -> list[int]:
        """Spaces that lie mostly under a pawn, or in burnt-out glare."""
        hidden = (self._lit()[1] > 0) | (False if self.shine is None else self.shine > 1)
        turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        around = 0.38 * _PITCH * np.stack([np.cos(turn), np.sin(turn)], axis=1)
        shares = [
            hidden[*(self.space(n) + around).astype(int).T[::-1]].mean() for n in range(1, len(self.card.radii) + 1)
        ]
        return [n for n, share in enumerate(shares, 1) if share > 0.7]

    def photograph(self) -> Array:
        radiance, owner = self._lit()
        if self.shine is not None:
            radiance += (self.shine * (owner == 0))[..., None]
        if self.pen is not None:
            hands.cover(
                np.random.default_rng(0), radiance, self.pen, np.array([0.7, 0.2, 0.1]), self.lamp.throw / 4, _PITCH
            )
        return self.sensor.expose(self.rng, self.camera.view(radiance))
