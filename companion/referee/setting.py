"""What the transition model is conditioned on: this table, and the interval in which its pawns were moved."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from companion.game.carries import Carry
from companion.referee.cues import Card
from companion.referee.pace import USUAL_REACH
from companion.referee.ways import Ways
from companion.rules.terms import Place, Player, Position

MOST_MISSED = 0.3
"""That a card was laid, at most, if a hand was on the pile and then no other card was seen there."""
_TIME_FOR_TWO = 4.0
"""Seconds for which the pile is covered at least, if two cards are laid on it meanwhile. Judged."""
_LONG = 4.5
"""Usual reaches. Judged."""


@dataclass(frozen=True)
class Table:
    """What is known of this table. The chances are learned from its record."""

    position: Position
    ways: Ways
    neighbours: Mapping[int, frozenset[Place]]
    doubtful_rings: Mapping[int, float] = field(default_factory=dict)
    watched: bool = False
    """Whether the camera reads the cards."""
    unseen_card: float = 1.0
    """That a card is drawn and never seen."""
    missed_card: float = MOST_MISSED
    """That one was laid, if a hand was on the pile and then no other card was seen there."""
    late_card: Mapping[Player, float] = field(default_factory=dict)
    racing: float = 1.0
    """That the first pawn is moved; small while the rings are being drawn."""
    carelessness: float = 1.0
    """A factor on the prior of each slip."""
    called: Carry | None = None
    """The move that the table has been told is a slip."""


@dataclass(frozen=True)
class Interval:
    """The time between two rests of the board, in which anything happened that did."""

    start: float
    end: float
    pile_hidden_for: float = 0.0
    """Seconds, at its end."""
    gap: bool = False
    """The view was lost, so whole turns may have been missed."""
    last_card: float = -math.inf
    """When the latest card was seen."""
    visited: bool = False
    """Since the pawns last changed, a hand has been on the pile and seemed to leave it as it was."""
    usual: float = USUAL_REACH
    """Seconds that one move takes at this table."""
    cards: tuple[Card, ...] = ()
    """Those that were seen while the board was hidden."""
    pause: float = 0.0
    """Seconds that the rest before it lasted, if no card was laid in that."""

    @property
    def is_long(self) -> bool:
        """Whether there was time for several cards and their moves."""
        return self.end - self.start > _LONG * self.usual

    def may_hide_a_card(self, cards: Iterable[Card]) -> bool:
        """Whether the pile was covered for long enough to lay two: at the end, or before one of these was seen."""
        hidden_for = [self.pile_hidden_for, *(card.seen.t - card.seen.since for card in cards if card.seen)]
        return max(hidden_for) > _TIME_FOR_TWO
