"""The game's vocabulary."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Final, Literal

from common.names import PAWNS_EACH

PAWNS_TO_WIN, RING_COUNT = 3, 12
SUPPLY: Final = 0
TOP: Final = "top"

Player = str
"""A player is named by the colour of their pawns."""
Place = int | Literal["top"]
"""A space, counted from 1; SUPPLY; or TOP."""


class Kind(StrEnum):
    CIRCLE = "circle"
    FLOWER = "flower"
    HEART = "heart"
    BUTTERFLY = "butterfly"


class Tier(StrEnum):
    LOWER = "lower"
    UPPER = "upper"


class Direction(StrEnum):
    FORWARD = "forward"
    BACKWARD = "backward"


class Verdict(StrEnum):
    LEGAL = "legal"
    ILLEGAL = "illegal"
    UNSURE = "unsure"


class Reason(StrEnum):
    """Why a move or a ring got its verdict."""

    NEXT_FREE = "next_free"
    GOAL = "goal"
    FELL_OFF = "fell_off"
    CHAIN = "chain"
    SKIPPED_SPACE = "skipped_space"
    WRONG_DIRECTION = "wrong_direction"
    WRONG_KIND = "wrong_kind"
    OUT_OF_TURN = "out_of_turn"
    GIFT_PENDING = "gift_pending"
    NOT_A_SPACE = "not_a_space"
    PASSED_OVER = "passed_over"
    UNSEEN = "unseen"
    NO_CARD = "no_card"
    SPARE_CARD = "spare_card"
    RING_UNKNOWN = "ring_unknown"
    RING_IN_ORDER = "ring_in_order"
    LIMIT_WAIVED = "limit_waived"
    ALREADY_THERE = "already_there"
    WRONG_TIER = "wrong_tier"
    KIND_TWICE = "kind_twice"
    GOAL_RINGED = "goal_ringed"
    TOO_MANY_RINGS = "too_many_rings"


@dataclass(frozen=True)
class Space:
    """One space of the track. A goal shows two kinds."""

    kinds: tuple[Kind, ...]
    tier: Tier

    @property
    def is_goal(self) -> bool:
        return len(self.kinds) > 1


@dataclass(frozen=True)
class Cards:
    """What is known of the cards that are drawn and not yet played. One that was not read is None."""

    kinds: tuple[Kind | None, ...] = ()
    complete: bool = False
    """Whether no further card was drawn."""

    def choices(self, index: int) -> tuple[Kind, ...]:
        """Return the kinds that the card at this place in the row may show."""
        if index >= len(self.kinds):
            return () if self.complete else tuple(Kind)
        kind = self.kinds[index]
        return (kind,) if kind else tuple(Kind)

    def after(self, count: int) -> "Cards":
        """Return the cards that remain once `count` are played. If none remains, nothing is known of the next turn."""
        return Cards(self.kinds[count:], self.complete and count < len(self.kinds))


NO_CARDS: Final = Cards()


@dataclass(frozen=True)
class HouseRules:
    start_is_space: bool = True
    must_take_gift: bool = True
    pawns_to_win: int = PAWNS_TO_WIN

    def __post_init__(self) -> None:
        if not 1 <= self.pawns_to_win <= PAWNS_TO_WIN:
            raise ValueError(f"pawns_to_win must be from 1 to {PAWNS_TO_WIN}")


@dataclass(frozen=True)
class Gift:
    """The pawn on `space` landed on a ring of `giver` and owes another move."""

    space: int
    direction: Direction
    giver: Player


@dataclass(frozen=True)
class Position:
    track: tuple[Space, ...]
    players: tuple[Player, ...]
    turn: Player
    rings: Mapping[int, Player] = field(default_factory=dict)
    pawns: Mapping[int, Player] = field(default_factory=dict)
    top: Mapping[Player, int] = field(default_factory=dict)
    gift: Gift | None = None
    house: HouseRules = HouseRules()
    away: frozenset[Player] = frozenset()
    """The players who have left. Their turn is skipped, and their rings still give gifts."""
    ringless: frozenset[Player] = frozenset()
    """The players who were not there when the first ring was drawn."""

    @property
    def present(self) -> tuple[Player, ...]:
        return tuple(player for player in self.players if player not in self.away)

    @property
    def ringers(self) -> tuple[Player, ...]:
        """The players who share the twelve rings."""
        return tuple(player for player in self.players if player not in self.ringless)

    def at(self, space: int) -> Space:
        return self.track[space - 1]

    @property
    def spaces(self) -> range:
        """The spaces that are in play."""
        return range(1 if self.house.start_is_space else 2, len(self.track) + 1)

    @property
    def winner(self) -> Player | None:
        return next((player for player, count in self.top.items() if count >= self.house.pawns_to_win), None)

    def progress(self, player: Player) -> float:
        """Return how far the pawns that the player needs on top have come, from 0 to 1."""
        places, needed = (
            [len(self.track)] * self.top.get(player, 0) + self.origins(player)[::-1],
            self.house.pawns_to_win,
        )
        return sum(places[:needed]) / (needed * len(self.track))

    @property
    def leaders(self) -> tuple[Player, ...]:
        """The players with the most pawns on top and, among them, the most progress."""
        scores = {player: (self.top.get(player, 0), self.progress(player)) for player in self.present}
        return tuple(player for player, score in scores.items() if score == max(scores.values()))

    def after(self, player: Player) -> Player:
        following = self.players[(self.players.index(player) + 1) % len(self.players)]
        return self.after(following) if following in self.away else following

    def in_supply(self, player: Player) -> int:
        return PAWNS_EACH - self.top.get(player, 0) - sum(owner == player for owner in self.pawns.values())

    def origins(self, player: Player) -> list[int]:
        """Return the places from which the player's pawns could start a move, hindmost first."""
        return [SUPPLY] * (self.in_supply(player) > 0) + sorted(s for s, owner in self.pawns.items() if owner == player)

    def movable(self) -> list[int]:
        """Return the places of the pawns that may move now."""
        return [] if self.winner else [self.gift.space] if self.gift else self.origins(self.turn)

    def gift_at(self, player: Player, place: Place) -> Gift | None:
        if place == TOP or place not in self.rings:
            return None
        giver = self.rings[place]
        return Gift(place, Direction.FORWARD if giver == player else Direction.BACKWARD, giver)

    def ringed(self, player: Player, space: int) -> "Position":
        """Return the position with that ring on the paper, whether or not it was allowed."""
        return replace(self, rings={**self.rings, space: player})

    def moved(self, player: Player, origin: int, to: Place) -> "Position":
        """Return the position once that pawn rests there, whether or not it was allowed to."""
        pawns, top = {s: owner for s, owner in self.pawns.items() if s != origin}, self.top
        if to == TOP:
            top = {**top, player: top.get(player, 0) + 1}
        elif to != SUPPLY:
            pawns[to] = player
        gift = self.gift_at(player, to)
        turn = player if gift else self.after(player)
        return Position(
            self.track, self.players, turn, self.rings, pawns, top, gift, self.house, self.away, self.ringless
        )

    def passed(self) -> "Position":
        """Return the position once the turn ends with no pawn moved."""
        return replace(self, turn=self.after(self.turn), gift=None)
