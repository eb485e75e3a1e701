"""A tap is an observation that is certain, and so is a stored game: the beam begins anew from the record."""

import math
from collections.abc import Mapping
from dataclasses import replace

from companion.game.game import Game
from companion.referee.habits import DISPUTED, ERRAND, TRIAL
from companion.referee.hypothesis import Excursion, Hypothesis, Standing, State, Step
from companion.referee.setting import MOST_MISSED, Table
from companion.referee.telling import Teller
from companion.rules.terms import RING_COUNT, Player

_LATE, _UNSEEN, _PRIOR_MOVES = 0.05, 0.006, 4
"""The chances that a card is laid after its move and that it is never seen, and how many moves they count for.
Judged."""
_LEAST_LATE = 0.02
"""The first of those never falls below this: anybody may be late once. Judged."""
_MISSED, _PRIOR_CARDS = 0.03, 15
"""The share of cards that the camera misses, and how many cards that counts for. Judged."""
_IDLE_VISITS = 0.15
"""How often in a move a hand is on the pile and lays no card. Judged."""
_RECENT_MOVES = 40
"""Those that the habits are learned from, since a table's ways change. Judged."""
_A_HABIT = 3
"""Fewer cards than this that were never seen may be mishaps, and count for less. Judged."""
_FEW_MISSED = 8
"""With more cards missing among the recent moves, the camera may not even notice each hand on the pile. Judged."""
_CARDS_GIVEN_UP_AFTER = 3
"""Moves running with no card, after which the pile is taken to be out of the picture. Judged."""
_CALLS_A_MOVE, _PRIOR_CALLS = 0.06, 3
"""How often a table with the usual priors is called, and how many calls that counts for. Measured in the simulator."""
_SHOWS_UNREAD = 0.45
"""Calls where the card is not read, against where it is. Measured in the simulator."""
_CARELESSNESS = (0.5, 2.5)
"""The least and the most that a table's own record multiplies the priors of its slips by. Judged."""
_BEFORE_THE_RINGS = 0.02
"""That pawns are moved before all rings are drawn. Judged."""
_GUESSED_RING, _TRACE_OF_A_RING = 0.8, 0.5
"""The chances that a ring is there, if the record has guessed it and if only a trace of ink shows. Judged."""
_GIFT_OWED = 0.3
"""That a pawn which was found on a ring still owes its gift. Judged."""
_MENDED = 0.1
"""That the record's last move is tried or mended, when all that was known of it is the record. Judged."""


def _rate(prior: float, cases: list[bool], weight: int = _PRIOR_MOVES) -> float:
    """The mean of a beta posterior."""
    return (prior * weight + sum(cases)) / (weight + len(cases))


def _unseen_card(unseen: list[bool], visited: list[bool]) -> float:
    """A few cards that were missed under a hand on the pile say nothing of the moves before which none was there."""
    if sum(unseen[-_CARDS_GIVEN_UP_AFTER:]) == _CARDS_GIVEN_UP_AFTER:
        return 1.0
    if sum(unseen) <= _FEW_MISSED:
        unseen = [lacks_a_card and not had_a_visit for lacks_a_card, had_a_visit in zip(unseen, visited, strict=True)]
    return max(_UNSEEN, _rate(_UNSEEN, unseen) * min(1, sum(unseen) / _A_HABIT))


def _missed_card(unseen: list[bool]) -> float:
    """Where the camera has seen every card, a hand that seems to leave the pile as it was has mostly done just that."""
    missed = _rate(_MISSED, unseen, _PRIOR_CARDS)
    return min(missed / (missed + _IDLE_VISITS), MOST_MISSED)


def _carelessness(game: Game) -> float:
    """The mean of a gamma posterior. At a careful table, what looks like a slip is more often a misreading."""
    checked = sum(1 if any(card.kind for card in played.cards) else _SHOWS_UNREAD for played in game.played)
    factor = (_PRIOR_CALLS + game.slips) / (_PRIOR_CALLS + _CALLS_A_MOVE * checked)
    return min(max(factor, _CARELESSNESS[0]), _CARELESSNESS[1])


def learned(table: Table, game: Game, visited: Mapping[int, bool]) -> Table:
    """The table, with the habits that its record shows. `visited` is of the pile before each move, by its index."""
    racing = 1.0 if game.started or len(game.position.rings) >= RING_COUNT - 1 else _BEFORE_THE_RINGS
    table = replace(table, racing=racing, called=game.dispute.carry if game.dispute else None)
    if not game.drawing.by_camera:
        return replace(table, watched=False, unseen_card=1.0, late_card={})
    recent = game.played[-_RECENT_MOVES:]
    unseen = [not played.cards for played in recent]
    visits = [visited.get(index, False) for index in range(len(game.played))[-_RECENT_MOVES:]]
    late = {
        player: max(
            _LEAST_LATE, _rate(_LATE, [p.cards[-1].late for p in recent if p.cards and p.move.player == player])
        )
        for player in game.position.players
    }
    table = replace(table, watched=True, unseen_card=_unseen_card(unseen, visits), missed_card=_missed_card(unseen))
    return replace(table, late_card=late, carelessness=_carelessness(game))


def doubtful_rings(game: Game, traces: Mapping[int, Player]) -> dict[int, float]:
    return dict.fromkeys(traces, _TRACE_OF_A_RING) | dict.fromkeys(game.guessed, _GUESSED_RING)


def _state(game: Game, teller: Teller, traces: Mapping[int, Player]) -> State:
    position, row = game.position, tuple(map(teller.card_of, game.row))
    gift = position.gift.space if position.gift else 0
    rings, doubtful = frozenset({**traces, **position.rings}.items()), frozenset(doubtful_rings(game, traces))
    return State(Standing.of(position), position.turn, gift, rings, doubtful, row)


def _as_recorded(game: Game, state: State, steps: tuple[Step, ...]) -> list[Hypothesis]:
    """With each turn and gift that the record leaves open."""
    beam, rings = [], game.position.rings
    for turn in [state.turn] if game.turn_known else game.position.players:
        beam.append(Hypothesis(0, state._replace(turn=turn), steps))
        owing = [] if game.gift_known else [s for s in state.standing.origins(turn) if s in rings]
        beam += [Hypothesis(math.log(_GIFT_OWED), state._replace(turn=turn, gift=gift), steps) for gift in owing]
    if state.gift in state.open_rings:
        ring, settled = (state.gift, rings[state.gift]), state._replace(open_rings=state.open_rings - {state.gift})
        no_ring = settled._replace(turn=game.position.after(state.turn), gift=0, rings=state.rings - {ring})
        return [
            Hypothesis(math.log(_GUESSED_RING), settled, steps),
            Hypothesis(math.log(1 - _GUESSED_RING), no_ring, steps),
        ]
    return beam


def beam_of(
    game: Game, teller: Teller, traces: Mapping[int, Player], left: Standing | None, t: float
) -> list[Hypothesis]:
    """`left` is where the pawns still stand, if a tap has taken the game back. Sets what the teller has told."""
    state, last, before = _state(game, teller, traces), game.last_move, game.before_move
    steps: tuple[Step, ...] = ()
    beam = []
    if last and before and not game.ended:
        earlier = _state(before, teller, traces)
        steps = (Step(last.carry, earlier.row or (None,)),)
        if not (game.dispute or left):
            trial = Excursion(TRIAL, steps[0], state.standing, t)
            beam.append(Hypothesis(math.log(_MENDED), earlier._replace(row=earlier.row + state.row, excursion=trial)))
    if move := game.dispute:
        step = Step(move.carry, state.row[: max(1, len(move.kinds))] or (None,), slip=True)
        state = state._replace(excursion=Excursion(DISPUTED, step, Standing.of(game.standing), t))
    if left and left != state.shown:
        state = state._replace(excursion=Excursion(ERRAND, Step(None, placed=left), left, t))
    teller.told = steps
    return beam + _as_recorded(game, state, steps)
