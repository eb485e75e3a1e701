"""The hidden state of the table. These types are small and immutable, since thousands are made for each move."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from common.names import PAWNS_EACH
from companion.game.carries import Carry
from companion.referee.cues import KINDS, Card, Shares
from companion.rules.terms import SUPPLY, TOP, Direction, Kind, Place, Player, Position

Owners = frozenset[tuple[int, Player]]
"""Spaces, each with whose pawn or ring is on it."""
UNDECIDED = "?"
"""The owner of a doubtful ring until a pawn lands on it. Only then does the search branch."""
Doubts = Mapping[int, Mapping[Player | None, float]]
"""For each doubtful ring, the probability that it is each player's, or that it is not there."""


def decided(rings: Owners, doubts: Doubts, place: Place) -> Iterator[tuple[float, Owners]]:
    """Yield each way that the ring on this place may turn out, with its probability."""
    if place == TOP or (place, UNDECIDED) not in rings:
        yield 1.0, rings
        return
    for owner, chance in doubts[place].items():
        yield chance, rings - {(place, UNDECIDED)} | ({(place, owner)} if owner else set())


class Standing(NamedTuple):
    """Where the pawns stand."""

    pawns: Owners
    top: tuple[Player, ...]

    @classmethod
    def of(cls, position: Position) -> "Standing":
        top = sorted(player for player, count in position.top.items() for _ in range(count))
        return cls(frozenset(position.pawns.items()), tuple(top))

    def on(self, position: Position) -> Position:
        return replace(position, pawns=dict(sorted(self.pawns)), top={p: self.top.count(p) for p in self.top})

    def origins(self, player: Player) -> list[int]:
        spaces = sorted(space for space, owner in self.pawns if owner == player)
        return [SUPPLY, *spaces] if len(spaces) + self.top.count(player) < PAWNS_EACH else spaces

    def on_the_cake(self, player: Player) -> int:
        return sum(owner == player for _, owner in self.pawns) + self.top.count(player)

    def carried(self, carry: Carry) -> "Standing":
        pawns = self.pawns - {(carry.origin, carry.player)}
        if carry.to == TOP:
            return Standing(pawns, tuple(sorted((*self.top, carry.player))))
        return Standing(pawns if carry.to == SUPPLY else pawns | {(carry.to, carry.player)}, self.top)

    def is_won(self, position: Position) -> bool:
        return any(self.top.count(player) >= position.house.pawns_to_win for player in self.top)


class Situation(NamedTuple):
    """The pawns, and who is due."""

    standing: Standing
    turn: Player
    gift: int = SUPPLY
    """The space of the pawn that owes a move, if any."""

    @property
    def movable(self) -> list[int]:
        """The places of the pawns that are due."""
        return [self.gift] if self.gift else self.standing.origins(self.turn)

    def is_due(self, carry: Carry) -> bool:
        return carry.player == self.turn and self.gift in (SUPPLY, carry.origin)

    @classmethod
    def landed(cls, standing: Standing, carry: Carry, rings: Owners, position: Position) -> "Situation":
        """Return who is due once this move has left the pawns standing like this."""
        if carry.to in dict(rings) and carry.to != carry.origin:
            return cls(standing, carry.player, int(carry.to))
        return cls(standing, position.after(carry.player))

    def direction(self, rings: Owners) -> Direction:
        return Direction.BACKWARD if self.gift and (self.gift, self.turn) not in rings else Direction.FORWARD


class Draw(NamedTuple):
    """A card that a player has drawn."""

    card: Card | None = None
    """None unless the camera has seen it."""
    late: bool = False
    """It is laid down only after its move."""
    fits: Shares = tuple(1.0 for _ in KINDS)
    """For each kind, the likelihood of the moves that were made with it so far."""
    aimed: Carry | None = None
    """The move onto a ring that its player has settled on, and has yet to make."""

    def belief(self, player: Player) -> list[float]:
        """Return the probability of each kind, if this player drew it."""
        weights = [a * b for a, b in zip(self.fits, self.card.chances[player], strict=True)] if self.card else self.fits
        total = sum(weights)
        return [weight / total for weight in weights]

    def likeliest(self, player: Player) -> Kind:
        belief = self.belief(player)
        return KINDS[belief.index(max(belief))]

    @property
    def is_owed(self) -> bool:
        return self.late and self.card is None


class Stay(StrEnum):
    """What the table is doing between two acts. Each has its own distribution of durations."""

    MOVED = "moved"
    OWING = "owing"
    """A move has been made, and its card is still in the player's hand."""
    DRAWN = "drawn"
    UNDONE = "undone"
    """A move has been put back, and its card is to be played again."""
    PARKED = "parked"
    LIFTED = "lifted"
    STRAYED = "strayed"
    DISORDER = "disorder"


class Step(NamedTuple):
    """One change of the pawns. A turn that leaves no trace is a move which ends where it began."""

    stay: Stay
    """MOVED if a player meant it as their move, and otherwise the stay that it began."""
    carry: Carry | None
    """None if the pawns are in disorder."""
    before: Situation
    after: Situation
    draws: tuple[Draw, ...] = ()
    is_slip: bool = False
    rested: bool = False
    """The camera has seen the board since."""

    @property
    def is_move(self) -> bool:
        return self.stay is Stay.MOVED

    @property
    def is_pass(self) -> bool:
        return self.is_move and self.before.standing == self.after.standing

    @property
    def cards(self) -> tuple[Card | None, ...]:
        return tuple(draw.card for draw in self.draws)

    @property
    def kinds(self) -> tuple[Kind | None, ...]:
        """The kind that was said for each of its cards, if any."""
        return tuple(card.kind if card else None for card in self.cards)

    @property
    def gist(self) -> Carry | Standing | None:
        """What the record says of it, apart from cards and verdicts."""
        return self.carry if self.is_move else self.after.standing


class State(NamedTuple):
    now: Situation
    rings: Owners
    row: tuple[Draw, ...]
    """The cards that are drawn and not yet played."""
    story: tuple[Step, ...]
    """The latest steps that led here. Of several merged histories, this is the likeliest."""
    open: int
    """How many of them belong to the latest turn, and may still be put back."""
    stay: Stay = Stay.MOVED

    @property
    def key(self) -> object:
        """Everything that the future depends on."""
        steps = self.story[len(self.story) - self.open :]
        return self.now, self.rings, self.row, self.stay, *((s.stay, s.carry, s.draws, s.is_slip) for s in steps)

    @property
    def last(self) -> Step | None:
        """The step that would be put back first."""
        return self.story[-1] if self.open else None

    @property
    def slip(self) -> Carry | None:
        """The latest move, if it is a slip and no pawn has been touched since."""
        return self.story[-1].carry if self.open and self.story[-1].is_slip else None

    @property
    def is_passing(self) -> bool:
        """Whether it will soon change by itself: a card is still to be laid, or a pawn to be put back."""
        return self.stay is Stay.OWING or bool(self.open and not self.story[-1].is_move)

    @property
    def recorded(self) -> Standing:
        """Where a record would have the pawns. It does not follow a pawn that was only pushed or lifted."""
        standing = self.now.standing
        for step in reversed(self.story):
            if step.is_move:
                break
            standing = step.before.standing
        return standing

    @property
    def cards(self) -> list[Card]:
        """The cards that it takes to have been drawn, in order."""
        draws = (*(draw for step in self.story for draw in step.draws), *self.row)
        return [draw.card for draw in draws if draw.card]
