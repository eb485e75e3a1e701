"""The row in which anything may have happened. A habit that nobody listed lands here, and is never called a slip."""

from collections import Counter
from collections.abc import Iterator

from common.names import PAWNS_EACH
from companion.referee.behaviour import Act, Behaviour, Odds, Sign
from companion.referee.state import Situation, Standing, State, Stay, Step
from companion.rules.terms import SUPPLY, Position


def acts(behaviour: Behaviour, state: State, seen: Standing | None, surprise: float, odds: Odds) -> Iterator[Act]:
    """Yield the acts of the behaviour, and with the probability `surprise` those that it does not foresee.

    `seen` is where the next picture has the pawns.
    """
    empty, last, now = behaviour.table.track.empty, state.last, state.now.standing
    is_tidying = last and last.stay is Stay.DISORDER and seen
    if (
        is_tidying
        and last
        and seen
        and 0 < _distance(seen, last.before.standing) < _distance(now, last.before.standing)
    ):
        if half := odds.times("disorder", "is partly put right", 1 / 2):
            undone = state._replace(now=last.before, story=state.story[:-1], open=state.open - 1)
            yield half, disordered(undone, seen), Sign.PAWN
        odds = odds._replace(chance=odds.chance / 2)
    usual = odds._replace(chance=odds.chance * (1 - surprise))
    if state.stay is Stay.DISORDER:
        # Play may go on from the disorder with any player.
        usual = usual._replace(chance=usual.chance / 2)
        for loose in (states := loosened(state._replace(open=0), empty)):
            yield from behaviour.acts(loose, usual._replace(chance=usual.chance / len(states)))
    yield from behaviour.acts(state, usual)
    # Half of the surprises move no pawn, a quarter move one, and so on. Any pawn may go to any space.
    if unmoved := odds.times("unforeseen", "no pawn is moved", surprise / 2):
        for loose in (states := loosened(state._replace(open=0), empty)):
            yield unmoved._replace(chance=unmoved.chance / len(states)), loose, Sign.NOTHING
    one_pawn = 1 / (2 * PAWNS_EACH * len(empty.players) * len(empty.track))
    if seen and seen != now and odds.times("unforeseen", "", surprise / 2 * one_pawn):  # noqa: SIM102
        if moved := odds.times("unforeseen", "pawns are moved", surprise / 2 * one_pawn ** _distance(seen, now)):
            yield moved, disordered(state, seen), Sign.PAWN


def _distance(standing: Standing, other: Standing) -> int:
    """Return how many pawns stand differently."""
    gone, come = (
        Counter(player for _, player in one.pawns - two.pawns) + (Counter(one.top) - Counter(two.top))
        for one, two in ((standing, other), (other, standing))
    )
    return (gone | come).total()


def disordered(state: State, standing: Standing) -> State:
    """Return the state once the pawns stand like this, for no known reason."""
    keeps_gift = (state.now.gift, state.now.turn) in standing.pawns
    after = Situation(standing, state.now.turn, state.now.gift if keeps_gift else SUPPLY)
    step = Step(Stay.DISORDER, None, state.now, after)
    return State(after, state.rings, state.row, (*state.story, step), state.open + 1, Stay.DISORDER)


def loosened(state: State, empty: Position) -> list[State]:
    """Return the state with each turn, each gift that could be owed, and with its cards played or not."""
    standing, ringed = state.now.standing, dict(state.rings)
    return [
        state._replace(now=Situation(standing, turn, gift), row=row)
        for turn in empty.present
        for gift in (SUPPLY, *(space for space in standing.origins(turn) if space in ringed))
        for row in dict.fromkeys((state.row, ()))
    ]
