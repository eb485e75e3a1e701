"""A tap is an observation that is certain, and so is a stored game: the search begins anew from the record."""

from companion.game import events as ev
from companion.game.carries import Carry, carries
from companion.game.game import Game
from companion.referee.behaviour import moved
from companion.referee.search import mass
from companion.referee.state import UNDECIDED, Doubts, Draw, Owners, Situation, Standing, State, Stay, Step, decided
from companion.referee.telling import Teller
from companion.referee.tracker import TimedBeam
from companion.referee.unforeseen import disordered, loosened
from companion.rules.terms import SUPPLY, Position, Reason, Verdict


def _situation(position: Position) -> Situation:
    return Situation(Standing.of(position), position.turn, position.gift.space if position.gift else SUPPLY)


def _ring_sets(game: Game, doubts: Doubts) -> list[tuple[float, Owners]]:
    """Return the rings, with each way in which the doubtful ones that bear on this turn may turn out."""
    sets = [(1.0, frozenset({**game.position.rings, **dict.fromkeys(doubts, UNDECIDED)}.items()))]
    moves = [move.to for move in (game.last_move, game.dispute) if move]
    for place in {*moves, _situation(game.position).gift}:
        sets = [(chance * share, known) for chance, rings in sets for share, known in decided(rings, doubts, place)]
    return sets


def _recorded(game: Game, teller: Teller, rings: Owners, doubts: Doubts) -> State:
    """Return the state that the record describes, with its last move or its disputed one."""

    def draws(row: tuple[ev.Drawn, ...]) -> tuple[Draw, ...]:
        return tuple(Draw(teller.card_of(event, game)) for event in row)

    now, row, story = _situation(game.position), draws(game.row), tuple[Step, ...]()
    if (last := game.last_move) and (before := game.before_move) and not game.ended:
        now = Situation.landed(now.standing, last.carry, rings, game.position) if last.to in doubts else now
        # Other pawns may have been corrected since, so the way back is taken from the game before the move.
        story = (
            Step(Stay.MOVED, last.carry, _situation(before.position), now, draws(before.row) or (Draw(),), rested=True),
        )
    state = State(now, rings, row, story, len(story), Stay.DRAWN if row else Stay.MOVED)
    if move := game.dispute:
        return _slipped(game, state, move.carry, Standing.of(game.standing), max(1, len(move.kinds)))
    return state


def states_of(game: Game, teller: Teller, doubts: Doubts, unchecked_slips: float) -> list[tuple[float, State]]:
    """Return the states that the record leaves open, with their weights. The first is the record as it reads."""
    states = []
    for chance, rings in _ring_sets(game, doubts):
        states.append((chance, state := _recorded(game, teller, rings, doubts)))
        if game.dispute:
            continue
        if state.last and game.last_move and game.last_move.assumes and not game.played[-1].confirmed:
            # A move whose card is not known may have been a slip, which the table will then mend.
            states.append((chance * unchecked_slips, state._replace(story=(state.last._replace(is_slip=True),))))
        for other in () if game.gift_known else loosened(state, game.position):
            may_be_due = other.now.turn == state.now.turn or not game.turn_known
            states += [(chance, other)] if may_be_due and other.now != state.now and other.row == state.row else []
    return states


def left_as(game: Game, state: State, left: Standing) -> State:
    """Return the state in which a tap has taken the game back, and has `left` the pawns standing like this.

    One move that was undone is like a slip that was called: the table may put it back, change it or let it stand.
    """
    undone = carries(game.standing, left.on(game.position))
    if len(undone) == 1 and not game.dispute:
        return _slipped(game, state, undone[0], left, 1)
    return disordered(state, left) if undone else state


def _slipped(game: Game, state: State, carry: Carry, standing: Standing, cards: int) -> State:
    """Return the state after this slip, which took so many cards of the row."""
    after = Situation.landed(standing, carry, state.rings, game.position)
    slip = Step(Stay.MOVED, carry, state.now, after, state.row[:cards] or (Draw(),), is_slip=True, rested=True)
    return moved(state, slip, state.row[cards:])


def with_rivals(states: list[tuple[float, State]], rivals: list[Standing]) -> list[tuple[float, State]]:
    """Add these other ways that the pawns may have stood at first. The record follows once play bears one out."""
    others = ((chance, disordered(state, standing)) for chance, state in states for standing in rivals)
    return states + [(chance, state._replace(open=0, stay=Stay.MOVED)) for chance, state in others]


def settled_ring(game: Game, beam: TimedBeam, doubts: Doubts, needed: float) -> ev.Batch:
    """Return the events for a doubtful ring, once play has shown whose it is or that it is not there."""
    for space in () if game.over else doubts:
        owner = dict(beam[0].state.state.rings).get(space)
        if owner == UNDECIDED or (owner == game.position.rings.get(space) and space not in game.guessed):
            continue
        if mass(beam, lambda timed, s=space, o=owner: dict(timed.state.rings).get(s) == o) < needed:  # type: ignore[misc]
            continue
        if owner and space not in game.position.rings:
            return ev.Ring(owner, space, Verdict.LEGAL, Reason.ALREADY_THERE), ev.RingCorrected(space, owner)
        return (ev.RingCorrected(space, owner),)
    return ()
