"""Where a pawn is put: on its lawful target, or where one of the usual slips sends it."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from companion.referee.cues import KINDS, Shares
from companion.referee.state import Standing
from companion.rules.moves import hop
from companion.rules.terms import SUPPLY, TOP, Direction, Kind, Place, Position
from vision.types import Array

_CACHED = 1024
_NEAR = 1.6
"""A sleeve pushes a pawn at most this many times the distance between two spaces."""


class Aims(NamedTuple):
    """Where one pawn goes with each kind."""

    lawful: tuple[Place, ...]
    """A kind with no target leaves the pawn where it is."""
    slips: dict[Place, dict[str, Shares]]
    """For each place and slip, the share of each kind's slips that end there."""
    harmless: dict[str, Shares]
    """For each slip, the share of each kind's that cannot be made, or end on the lawful target anyway."""


class Track:
    def __init__(self, position: Position, spaces_xy: Array) -> None:
        """Of `position`, only the track, the players and the house rules count."""
        self.empty = position
        self._places: list[Place] = [TOP if space.is_goal else n for n, space in enumerate(position.track, 1)]
        self._top = self._places.index(TOP) + 1
        gaps = np.linalg.norm(spaces_xy[:, None] - spaces_xy, axis=2)
        follows = np.abs(np.subtract(*np.indices(gaps.shape))) == 1
        self.is_near: Array = (gaps < _NEAR * np.median(np.sort(gaps)[:, 1])) | follows
        """For each pair of spaces, whether they are neighbours on the paper."""
        self._neighbours = [{self._places[other] for other in np.flatnonzero(row)} for row in self.is_near]
        self.position = lru_cache(_CACHED)(self._position)
        self.aims = lru_cache(_CACHED)(self._aims)
        self._scatter_sum = lru_cache(_CACHED)(self._sum_of_weights)

    def _position(self, standing: Standing) -> Position:
        return standing.on(self.empty)

    def _aims(self, standing: Standing, origin: int, direction: Direction) -> Aims:
        def target(start: Place, way: Direction, kind: Kind) -> Place | None:
            step = None if start == TOP else hop(self.position(standing), start, way, kind, origin)
            return step.to if step else None

        lawful = tuple(origin if (to := target(origin, direction, kind)) is None else to for kind in KINDS)
        other_way = Direction.BACKWARD if direction is Direction.FORWARD else Direction.FORWARD
        slips = defaultdict[Place, dict[str, Shares]](dict)
        harmless: dict[str, Shares] = {}
        for k, (kind, right) in enumerate(zip(KINDS, lawful, strict=True)):
            ends: dict[str, list[Place | None]] = {
                "wrong kind": [to for other, to in enumerate(lawful) if other != k],
                "skipped space": [target(right, direction, kind) if right != SUPPLY else None],
                "wrong direction": [target(origin, other_way, kind)],
                "wrong fall": [SUPPLY],
            }
            for slip, places in ends.items():
                for to in places:
                    table = harmless if to is None or to in (right, origin) else slips[to]
                    shares = table.get(slip, (0.0,) * len(KINDS))
                    table[slip] = (*shares[:k], shares[k] + 1 / len(places), *shares[k + 1 :])
        return Aims(lawful, dict(slips), harmless)

    def _weight(self, origin: int, to: Place) -> float:
        return 0 if to in (SUPPLY, origin) else 1 / abs((self._top if to == TOP else to) - origin)

    def _sum_of_weights(self, standing: Standing, origin: int) -> float:
        taken = {space for space, _ in standing.pawns}
        return sum(self._weight(origin, to) for to in self._places[: self._top] if to not in taken)

    def scatter(self, standing: Standing, origin: int, to: Place) -> float:
        """Return the probability of this place for a pawn that is put anywhere. Near places are likelier."""
        return self._weight(origin, to) / self._scatter_sum(standing, origin)

    def pushes(self, standing: Standing, origin: int) -> dict[str, set[Place]]:
        """Return the free places onto which a sleeve may brush a pawn: on along the track, or any other way."""
        free = self._neighbours[origin - 1] - {space for space, _ in standing.pawns}
        on = {self._places[origin]}
        return {"brushed on": free & on, "brushed aside": free - on}
