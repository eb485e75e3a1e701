"""What the tracker searches over. These are small and hashable, since thousands are made for each move."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from common.names import PAWNS_EACH
from companion.game.carries import Carry
from companion.referee.cues import Card
from companion.rules.terms import PAWNS_TO_WIN, SUPPLY, TOP, Player, Position

_WEIBULL_SHAPE = 3
"""Above 1, an excursion grows likelier to end the longer it lasts. Judged."""

Owners = frozenset[tuple[int, Player]]
"""Spaces, each with whose pawn or ring is on it."""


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

    def carried(self, carry: Carry) -> "Standing":
        pawns = self.pawns - {(carry.origin, carry.player)}
        if carry.to == TOP:
            return Standing(pawns, tuple(sorted((*self.top, carry.player))))
        return Standing(pawns if carry.to == SUPPLY else pawns | {(carry.to, carry.player)}, self.top)

    @property
    def is_won(self) -> bool:
        return any(self.top.count(player) >= PAWNS_TO_WIN for player in self.top)


class Step(NamedTuple):
    """A move; a turn without trace, which ends where it began; or, with no `carry`, pawns that are simply placed."""

    carry: Carry | None
    cards: tuple[Card | None, ...] = ()
    """None for one that the camera did not see."""
    slip: bool = False
    placed: Standing | None = None
    late: bool = False
    """Its card was laid after it."""

    @property
    def gist(self) -> Carry | Standing | None:
        return self.carry or self.placed

    @property
    def has_a_read_card(self) -> bool:
        return any(card and card.kind for card in self.cards)

    @property
    def is_cardless(self) -> bool:
        """Whether it is a move for which no card was seen."""
        return self.carry is not None and not any(self.cards)

    @property
    def is_pass(self) -> bool:
        return self.carry is not None and self.carry.origin == self.carry.to

    @property
    def is_told(self) -> bool:
        """A record has no word for a pass that nobody saw."""
        return not self.is_pass or (bool(self.cards) and all(self.cards))


@dataclass(frozen=True, eq=False)
class Habit:
    """One reason why the pawns may stand otherwise than the game has them."""

    name: str
    prior: float
    """How often it happens in a move."""
    is_move: bool = False
    """Whether the player means it as their move."""
    is_slip: bool = False
    lasts: float = math.inf
    """Seconds: the scale of a Weibull distribution for how long the pawns stay so."""
    stands: float = 0.0
    """The chance that the table plays on from there instead of putting the pawns back."""

    def log_survival(self, seconds: float) -> float:
        return -((max(seconds, 0) / self.lasts) ** _WEIBULL_SHAPE)


class Excursion(NamedTuple):
    """The pawns stand away from the game's position, and may yet go back."""

    habit: Habit
    step: Step
    standing: Standing
    since: float
    uncarded: float = 0.0
    """If its card has not been laid yet: the chance that the move was given without one."""


class State(NamedTuple):
    standing: Standing
    turn: Player
    gift: int
    """The space of the pawn that owes a move, or 0."""
    rings: Owners
    open_rings: frozenset[int]
    """Those of the rings that are doubtful, and that no pawn has yet shown to be there or not."""
    row: tuple[Card, ...] = ()
    ahead: int = 0
    """How many cards at the row's end are known to have been drawn ahead of their move."""
    holds_a_card: bool = False
    """A move that had no card in view was taken back, so its card may still be in the player's hand."""
    may_draw_anew: bool = False
    """A slip or an undone move was put back, so the player may start their turn afresh."""
    excursion: Excursion | None = None

    @property
    def key(self) -> object:
        """States with one key are one, whenever their excursions began."""
        return (self[:-1], self.excursion[:3]) if self.excursion else self

    def is_due(self, carry: Carry) -> bool:
        return carry.player == self.turn and self.gift in (0, carry.origin)

    @property
    def movable(self) -> list[int]:
        """The places of the pawns that are due."""
        if self.standing.is_won:
            return []
        return [self.gift] if self.gift else self.standing.origins(self.turn)

    @property
    def waiting(self) -> tuple[Card, ...]:
        """The cards for which no pawn has moved yet."""
        return tuple(card for card in self.row if not (self.excursion and card in self.excursion.step.cards))

    @property
    def shown(self) -> Standing:
        """Where the camera should see the pawns."""
        return self.excursion.standing if self.excursion else self.standing


class Hypothesis(NamedTuple):
    log_p: float
    state: State
    steps: tuple[Step, ...] = ()
    """The latest of those that led to the state."""
    factors: tuple[tuple[str, float], ...] = ()
    """What has weighed on it since the last rest, each with its log-probability. For the trace."""

    def then(self, why: str, chance: float, state: State, step: Step | None = None) -> "Hypothesis":
        log_p, steps = math.log(chance), (*self.steps, step) if step else self.steps
        return Hypothesis(self.log_p + log_p, state, steps, (*self.factors, (why, log_p)))

    def weighed(self, why: str, log_p: float) -> "Hypothesis":
        return Hypothesis(self.log_p + log_p, self.state, self.steps, (*self.factors, (why, log_p))) if log_p else self

    @property
    def standing(self) -> Standing:
        """Where a record would have the pawns."""
        excursion = self.state.excursion
        return excursion.standing if excursion and excursion.habit.is_move else self.state.standing

    @property
    def slip(self) -> Carry | None:
        """The move that is a slip, and has been neither put back nor played on from."""
        excursion = self.state.excursion
        return excursion.step.carry if excursion and excursion.habit.is_slip else None

    @property
    def is_out_of_turn(self) -> bool:
        """Whether that slip is with a pawn that was not due, so that no card could make it lawful."""
        return self.slip is not None and not self.state.is_due(self.slip)

    @property
    def is_fleeting(self) -> bool:
        """Whether time alone tells against it."""
        return self.state.excursion is not None and self.state.excursion.habit.lasts < math.inf

    @property
    def cards(self) -> list[Card]:
        """Those that it takes to have been drawn, in order."""
        return [card for step in self.steps for card in step.cards if card] + list(self.state.row)

    @property
    def history(self) -> tuple[Step, ...]:
        """The steps as a record would have them: with a move that may yet be undone."""
        excursion = self.state.excursion
        steps = (*self.steps, excursion.step) if excursion and excursion.habit.is_move else self.steps
        return tuple(step for step in steps if step.is_told)
