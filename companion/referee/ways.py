"""The rules, for the tracker: every way that a pawn may lawfully go with cards that are only likely."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from companion.referee.cues import KINDS, Card
from companion.referee.hypothesis import Owners, Standing, State
from companion.rules.moves import hop
from companion.rules.terms import SUPPLY, TOP, Direction, Place, Player, Position

UNKNOWN_CARD = (1 / len(KINDS),) * len(KINDS)
CONCEIVABLE = 0.005
"""The chance of a chain from which it needs no misread card. Judged."""
_IN_ONE_GO = 0.4
"""The chance that a pawn is not seen resting on a ring before its gift takes it on. Judged."""
_NEGLIGIBLE = 2e-4
"""The chance below which a chain is not followed further. Judged."""
_MOST_UNSEEN = 2
"""Chains with more cards that the camera did not see are all alike. Among cards that it saw, one is allowed for."""
_CACHED, _CACHED_WALKS = 2048, 512
"""Results that are kept. A walk holds on to its cards and their pictures, and is of no use once they are played."""

Targets = tuple[Place | None, ...]
"""For each kind."""
_Chain = tuple[Place, tuple[Card | None, ...], frozenset[int]]


class Way(NamedTuple):
    cards: tuple[Card | None, ...]
    chance: float
    """That the cards' kinds lead this way."""
    through: frozenset[int]
    """The doubtful rings whose gifts it took."""


class Ways:
    def __init__(self, position: Position) -> None:
        """Of `position`, only the track, the players and the house rules count."""
        self._empty = position
        self.position = lru_cache(_CACHED)(self._position)
        self.targets = lru_cache(_CACHED)(self._targets)
        self._walked = lru_cache(_CACHED_WALKS)(self._walk)

    def _position(self, standing: Standing) -> Position:
        return standing.on(self._empty)

    def _targets(self, standing: Standing, origin: int, place: int, direction: Direction) -> Targets:
        """Where each kind sends a pawn that has come from `origin` to `place`."""
        steps = (hop(self.position(standing), place, direction, kind, origin) for kind in KINDS)
        return tuple(step.to if step else None for step in steps)

    @staticmethod
    def direction(rings: Owners, player: Player, gift: int) -> Direction:
        return Direction.BACKWARD if gift and (gift, player) not in rings else Direction.FORWARD

    def may_decline(self, state: State) -> bool:
        """By a house rule, or because every gift leads to another."""
        if (
            self.direction(state.rings, state.turn, state.gift) is Direction.FORWARD
            and not self._empty.house.must_take_gift
        ):
            return True
        return self.of(state, state.gift).keys() <= {space for space, _ in state.rings}

    def of(self, state: State, origin: int) -> dict[Place, list[Way]]:
        """By where the pawn comes to rest. A kind with no target leaves it where it is."""
        return self._walked(state.standing, state.turn, state.gift, state.rings, state.open_rings, state.row, origin)

    def without_trace(self, state: State) -> list[Way]:
        """Those by which the player who is due could end with every pawn where it is."""
        return [way for origin in state.movable for way in self.of(state, origin).get(origin, ())]

    def _walk(
        self,
        standing: Standing,
        player: Player,
        gift: int,
        rings: Owners,
        open_rings: frozenset[int],
        row: tuple[Card, ...],
        origin: int,
    ) -> dict[Place, list[Way]]:
        """The forward algorithm over chains of gifts. Each hop takes the row's next card, or one that was not seen."""
        ringed, found = {space for space, _ in rings}, defaultdict[_Chain, float](float)
        layer: dict[_Chain, float] = {(origin, (), frozenset()): 1.0}
        while layer:
            landed = defaultdict[_Chain, float](float)
            for (place, cards, through), chance in layer.items():
                assert place != TOP
                targets = self.targets(standing, origin, place, self.direction(rings, player, place if cards else gift))
                used = len(cards) - cards.count(None)
                for card in (*row[used : used + 1], *[None] * (not row or None not in cards)):
                    for to, share in zip(targets, card.chances if card else UNKNOWN_CARD, strict=True):
                        landed[place if to is None else to, (*cards, card), through] += chance * share
            layer = {}
            for (to, cards, through), chance in landed.items():
                found[to, cards if row else cards[:_MOST_UNSEEN], through] += chance
                if chance > _NEGLIGIBLE and to != TOP and to != SUPPLY and to in ringed:
                    layer[to, cards, through | (open_rings & {to})] = chance * _IN_ONE_GO
        ways: dict[Place, list[Way]] = {}
        for (to, cards, through), chance in found.items():
            ways.setdefault(to, []).append(Way(cards, chance, through))
        return ways
