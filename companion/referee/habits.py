"""Why a pawn may stand elsewhere than the rules have it. A new habit is one row of `HABITS`.

The priors are judged, and were then checked in the simulator against tables whose own rates differ from them
severalfold.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from companion.game.carries import Carry
from companion.referee.hypothesis import Habit, State
from companion.referee.setting import Table
from companion.referee.ways import UNKNOWN_CARD, Targets, Way, Ways
from companion.rules.terms import SUPPLY, TOP, Direction, Place

_SKIPS_TOO = 0.1
"""That a pawn which goes against its gift also skips a space. Judged."""
_PUSHED_ON, _PUSHED_BACK, _PUSHED_ACROSS = 0.45, 0.07, 0.004
"""The shares of brushed pawns that land squarely on a space. A hand that carries pawns along a row mostly pushes
them the same way. Judged."""
_ANY_PLACE = 1 / 40
"""The share of one place, where any would do."""


@dataclass(frozen=True)
class Act:
    """One pawn carried somewhere, in one state of the game."""

    table: Table
    state: State
    carry: Carry

    @cached_property
    def is_due(self) -> bool:
        return self.state.is_due(self.carry)

    @cached_property
    def direction(self) -> Direction:
        return Ways.direction(self.state.rings, self.carry.player, self.state.gift if self.is_due else 0)

    @cached_property
    def choice(self) -> float:
        """That the player picks this pawn."""
        return 1 if self.is_due and self.state.gift else 1 / len(self.state.standing.origins(self.carry.player))

    @property
    def card(self) -> tuple[float, ...]:
        return self.state.row[0].chances if self.state.row else UNKNOWN_CARD

    def targets(self, direction: Direction, place: Place | None = None) -> Targets:
        origin = int(self.carry.origin)
        return self.table.ways.targets(self.state.standing, origin, place or origin, direction)

    def by_card(self, targets: Targets) -> float:
        """That the card shows a kind whose target this is."""
        return self.choice * sum(chance for to, chance in zip(targets, self.card, strict=True) if to == self.carry.to)

    @cached_property
    def ways(self) -> list[Way]:
        ways = self.table.ways.of(self.state, int(self.carry.origin)) if self.is_due else {}
        return ways.get(self.carry.to, [])

    @property
    def pawn_count(self) -> int:
        return len(self.state.standing.pawns) or 1


def _wrong_kind(act: Act) -> float:
    targets = act.targets(act.direction) if act.is_due else ()
    others = sum(1 - chance for to, chance in zip(targets, act.card, strict=False) if to == act.carry.to)
    return act.choice * others / 3


def _overshot(act: Act, direction: Direction) -> float:
    """That the pawn went to the second space of its card's kind."""
    firsts = enumerate(act.targets(direction))
    return act.by_card(tuple(to if to in (None, TOP, SUPPLY) else act.targets(direction, to)[k] for k, to in firsts))


def _skipped_space(act: Act) -> float:
    return _overshot(act, act.direction) if act.is_due else 0


def _wrong_direction(act: Act) -> float:
    if not (act.is_due and act.state.gift):
        return 0
    other = Direction.BACKWARD if act.direction is Direction.FORWARD else Direction.FORWARD
    return (1 - _SKIPS_TOO) * act.by_card(act.targets(other)) + _SKIPS_TOO * _overshot(act, other)


def _forgotten_gift(act: Act) -> float:
    is_next = act.carry.player == act.table.position.after(act.state.turn)
    return act.by_card(act.targets(Direction.FORWARD)) if act.state.gift and is_next else 0


def _wrong_fall(act: Act) -> float:
    falls = act.is_due and act.carry.to == SUPPLY and act.direction is Direction.BACKWARD
    return 1 - act.by_card(act.targets(act.direction)) if falls else 0


def _wrong_pawn(act: Act) -> float:
    return 0 if act.is_due else act.by_card(act.targets(Direction.FORWARD))


def _anywhere(act: Act) -> float:
    return act.choice * _ANY_PLACE


def _onto_the_track(act: Act) -> float:
    return 0 if act.carry.to == SUPPLY else _anywhere(act)


def _to_a_neighbour(act: Act) -> float:
    neighbours = act.table.neighbours.get(int(act.carry.origin), frozenset())
    if act.carry.to not in neighbours:
        return 0
    spaces_on = 1 if act.carry.to == TOP else act.carry.to - int(act.carry.origin)
    return {1: _PUSHED_ON, -1: _PUSHED_BACK}.get(spaces_on, _PUSHED_ACROSS / len(neighbours)) / act.pawn_count


def _brushed(act: Act) -> float:
    return 0 if act.is_due and act.state.row else _to_a_neighbour(act)


def _knocked(act: Act) -> float:
    """A player who has drawn a card is watching their own pawns."""
    return _to_a_neighbour(act) if act.is_due and act.state.row else 0


def _a_hop(act: Act) -> float:
    """Children count the spaces with their pawn."""
    return act.choice if act.is_due and act.carry.to == int(act.carry.origin) + 1 else 0


def _off_the_board(act: Act) -> float:
    return 0 if act.carry.to != SUPPLY else act.choice if act.is_due else _ANY_PLACE


OTHER_SLIP = Habit("any other slip", 0.01, is_move=True, is_slip=True, stands=0.15)
HABITS: tuple[tuple[Habit, Callable[[Act], float]], ...] = (
    (Habit("wrong kind", 0.07, is_move=True, is_slip=True, stands=0.15), _wrong_kind),
    (Habit("skipped space", 0.04, is_move=True, is_slip=True, stands=0.15), _skipped_space),
    (Habit("wrong direction", 0.08, is_move=True, is_slip=True, stands=0.15), _wrong_direction),
    (Habit("wrong fall", 0.02, is_move=True, is_slip=True, stands=0.15), _wrong_fall),
    (Habit("forgotten gift", 0.05, is_move=True, is_slip=True, stands=0.4), _forgotten_gift),
    (Habit("wrong pawn or player", 0.01, is_move=True, is_slip=True, stands=0.15), _wrong_pawn),
    (OTHER_SLIP, _onto_the_track),
    (Habit("brushed by a sleeve", 0.03, lasts=2.4, stands=0.01), _brushed),
    (Habit("knocked by its own player", 0.006, lasts=1.2), _knocked),
    (Habit("brushed, and nobody has noticed", 0.001, stands=0.5), _brushed),
    (Habit("hopping along", 0.05, lasts=0.45), _a_hop),
    (Habit("parked", 0.03, lasts=0.45), _anywhere),
    (Habit("in the hand", 0.03, lasts=2.7, stands=0.001), _off_the_board),
    (Habit("mislaid", 0.0005, stands=0.1), _off_the_board),
)
"""Each with the share of its instances that look like a given act."""
TRIAL = Habit("tried, to be taken back", 0.04, is_move=True)
CARD_TO_COME = Habit("moved before the card is laid", 1.0, is_move=True, lasts=2.5)
DISORDER = Habit("disorder", 3e-7, stands=0.3)
DISORDER_AFTER_GAP = Habit("disorder after a gap", 2e-4, stands=0.3)
ERRAND = Habit("yet to follow a tap", 1.0, stands=0.01)
DISPUTED = Habit("called as a slip", 1.0, is_move=True, is_slip=True, stands=0.15)
