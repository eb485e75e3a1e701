"""Notice new rings, and judge them. A faint one, or one in another's ink, stays doubtful until play or a tap tells."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from companion.game import events as ev
from companion.game.game import Game
from companion.referee.owners import assigned
from companion.referee.state import Doubts
from companion.rules.rings import judge_ring, next_ring, ring_order, within_limit
from companion.rules.terms import RING_COUNT, Player, Position, Reason, Verdict
from vision.chances import LIKELY, SURE
from vision.observations import ONE_STROKE, BoardObservation
from vision.types import Array

_TRACE = 0.04
"""From this probability of a ring, the reader has seen a trace of ink."""
_FAINT = 0.3
"""From this probability a ring is faint, and is asked about."""
_BEYOND_DOUBT = 0.99
"""A ring that the rules leave no room for needs this probability."""
_DUE = 12
"""The odds that a new ring is by the player who is due rather than another."""
_UNKNOWN_PEN = 0.005
"""How well any ink suits a pen that has not been seen yet."""


@dataclass(frozen=True)
class InkNews:
    events: ev.Batch = ()
    doubtful: int | None = None
    """A space to ask about."""
    plain: bool = True
    """Whether the rings are lawful and clear enough to be called at once."""

    @property
    def rings(self) -> tuple[ev.Ring, ...]:
        return tuple(event for event in self.events if isinstance(event, ev.Ring))


def _as_found(position: Position, owners: Array, which: Array) -> tuple[ev.Ring, ...]:
    """Return the rings on these spaces, each with its likeliest owner. Their order is not known, so none is illegal."""
    rings = []
    for space in _spaces(which):
        player = position.players[owners[space - 1].argmax()]
        fault = {
            Reason.GOAL_RINGED: position.at(space).is_goal,
            Reason.TOO_MANY_RINGS: len(position.rings) >= RING_COUNT,
            Reason.KIND_TWICE: not within_limit(position, player, space),
        }
        reason = next((reason for reason, holds in fault.items() if holds), None)
        rings.append(
            ev.Ring(player, space, Verdict.UNSURE if reason else Verdict.LEGAL, reason or Reason.ALREADY_THERE)
        )
        position = position.ringed(player, space)
    return tuple(rings)


def _has_left_the_order(game: Game) -> bool:
    """Whether somebody has drawn two rings running out of turn, as a table does that draws them in one go."""
    position, last = replace(game.position, rings={}), None
    for space, player in game.position.rings.items():
        if player == last and judge_ring(position, player, space)[1] is Reason.OUT_OF_TURN:
            return True
        position, last = position.ringed(player, space), player
    return False


def is_set_up_plainly(game: Game) -> bool:
    """Return whether the game has all its rings, as the rules share them out, and none of them is in question."""
    drawn = Counter((owner, game.position.at(space).tier) for space, owner in game.position.rings.items())
    return drawn == Counter(ring_order(game.position)) and not game.challenged


def scribbles(game: Game, board: BoardObservation) -> list[int]:
    """Spaces that read as a pawn, but show ink of the pen that is due and hide nothing, as a scribble does.

    The reader has already turned the plainest of them into rings. These take knowing whose turn it is.
    """
    turn = game.ring_turn
    if turn is None or game.row:
        return []
    flat = (board.pawns[:, 0] < 1 - _FAINT) & (board.occluded < _FAINT) & (board.rings > 2 * _TRACE)
    theirs = board.pens.argmax(axis=1) == game.position.players.index(turn.player)
    return [space for space in turn.spaces if flat[space - 1] and theirs[space - 1]]


class RingWatch:
    def __init__(self, position: Position, ghosts: tuple[int, ...]) -> None:
        self.vouched: set[int] = set()
        """The rings whose owner a tap has named, be it by undoing a correction."""
        self._numbers = np.arange(1, len(position.track) + 1)
        self._wiped = np.isin(self._numbers, ghosts)
        """For each space, whether ink may show there that is no ring of this game."""
        self._old_ink, self._traces, self._plainest = np.zeros((3, len(self._numbers)))
        """For each space: that ink, the chance of a new ring when it last lay open, and a ring's best chance ever."""
        self._pens = np.ones((len(self._numbers), len(position.players)))
        """How well each space's ink suited each player's pen when it last lay open."""

    def ignore(self, spaces: Iterable[int], board: BoardObservation | None) -> None:
        """The ink on these spaces is no ring, until more is added."""
        for space in spaces:
            self._wiped[space - 1], self._old_ink[space - 1] = True, board.ink[space - 1] if board else 0

    def _darkened(self, board: BoardObservation) -> Array:
        return (board.ink - self._old_ink >= ONE_STROKE) & (board.pawns[:, 0] > LIKELY)

    def _is_new(self, game: Game) -> Array:
        return ~np.isin(self._numbers, [*game.position.rings, *game.struck])

    def _look(self, game: Game, board: BoardObservation, *, first_view: bool) -> Array:
        """Remember what lies open, and return each space's probability of a ring that the game does not have."""
        is_open, is_inked = (board.pawns[:, 0] > 1 - _FAINT) & ~board.covered, board.rings > SURE
        if first_view and (is_inked & ~self._wiped).sum() > 1:
            self._wiped[:] = False
        self._wiped &= (board.rings > _TRACE) | board.covered | (board.occluded > LIKELY)
        self._old_ink *= self._wiped
        chances = board.rings * (self._darkened(board) | ~self._wiped) * ~board.covered * self._is_new(game)
        shows_more = is_open | ((board.rings > self._plainest) & ~board.covered)
        self._traces[is_open], self._pens[shows_more] = chances[is_open], board.pens[shows_more]
        self._plainest = np.maximum(self._plainest, board.rings * ~board.covered)
        return np.asarray(chances)

    def _owners(self, game: Game, new: Array) -> Array:
        """Return the probability of each player's ring on each space, given the chances of `new` ones."""
        position, chances, is_plain = game.position, new * self._is_new(game), is_set_up_plainly(game)
        pens = self._pens**2 + _UNKNOWN_PEN**2
        # The order of drawing tells the owners better than their ink, unless a ring was missed or invented.
        trust = _DUE**2 if is_plain and not _has_left_the_order(game) else _DUE
        for space, owner in position.rings.items():
            # A ring that has never shown any ink is on the screen only.
            is_fixed = space in self.vouched | game.reowned or self._plainest[space - 1] < LIKELY
            is_theirs = np.equal(position.players, owner)
            pens[space - 1] = is_theirs if is_fixed else pens[space - 1] * np.where(is_theirs, trust, 1)
            chances[space - 1] = 1
        pens /= pens.sum(axis=1, keepdims=True)
        owners = assigned(position, chances, pens)
        # What shows plainly is a ring even if it is none of the twelve.
        return np.asarray(owners + pens * ((1 - owners.sum(axis=1)) * chances * (chances > LIKELY))[:, None])

    def news(self, game: Game, board: BoardObservation, *, first_view: bool, racing: bool) -> InkNews:
        position, chances = game.position, self._look(game, board, first_view=first_view)
        if review := self._review(game, board):
            return InkNews(review, plain=False)
        # Once all twelve are known, ink is no news during play: a misread one would call gifts that are none.
        if game.started and len(position.rings) >= RING_COUNT:
            return InkNews()
        # Pawns come out once all rings are drawn, so a few marks beside pawns are gloss or shadows.
        if racing and max(len(position.rings), (board.rings > SURE).sum()) < RING_COUNT / 2:
            chances *= self._darkened(board) * (board.occluded < _FAINT) * (board.rings > _BEYOND_DOUBT)
        if not (first_view or game.started or _has_left_the_order(game)):
            return self._drawn(game, board, chances)
        owners, needed = self._owners(game, chances * (chances > LIKELY)), SURE if game.started else LIKELY
        has_room = (-chances).argsort().argsort() < RING_COUNT - len(position.rings)
        is_found = (chances * owners.max(axis=1) > np.where(has_room, needed, _BEYOND_DOUBT)) & (chances > LIKELY)
        rings = _as_found(position, owners, is_found)
        return InkNews((ev.Accepted(),) * len(game.challenged) + rings if rings else (), plain=not game.started)

    def _review(self, game: Game, board: BoardObservation) -> ev.Batch:
        """Correct a ring that is another player's, or a guessed one that has come to show plainly.

        Ink never goes away, so a ring that has gone was a pawn or a pen.
        """
        position, owners = game.position, self._owners(game, self._traces)
        latest = [] if game.started else [s for s in list(position.rings)[-1:] if self._plainest[s - 1] > LIKELY]
        for space, owner in position.rings.items():
            index, seat = space - 1, int(owners[space - 1].argmax())
            if board.pawns[index, 0] < LIKELY or board.covered[index] or board.occluded[index] > _FAINT:
                continue
            is_anothers = position.players[seat] != owner and seat in board.known_pens and owners[index, seat] > SURE
            if board.rings[index] > SURE and (is_anothers or space in game.guessed):
                return (ev.RingCorrected(space, position.players[seat]),)
            has_gone = board.rings[index] < _TRACE / 10 and board.ink[index] < ONE_STROKE
            if has_gone and space in game.guessed | ({*latest} - self.vouched):
                return (ev.RingCorrected(space, None),)
        return ()

    def doubts(self, game: Game) -> Doubts:
        """Return the rings that play must settle, each with the probability of each owner or of none."""
        position, doubts = game.position, dict[int, Mapping[Player | None, float]]()
        owners = self._owners(game, self._traces * (len(position.rings) >= RING_COUNT / 2))
        owners[[space - 1 for space in game.guessed]] *= 1 - _FAINT
        for space in _spaces(owners.sum(axis=1) > _FAINT):
            there = 1 if space in position.rings else LIKELY / owners[space - 1].sum()
            chances = dict[Player | None, float](
                zip(position.players, (there * owners[space - 1]).tolist(), strict=True)
            )
            chances[None] = 1 - sum(chances.values())
            if space not in position.rings or chances[position.rings[space]] < _BEYOND_DOUBT:
                doubts[space] = {owner: chance for owner, chance in chances.items() if chance > _UNKNOWN_PEN**2}
        return doubts

    def last_guesses(self, game: Game, board: BoardObservation) -> tuple[ev.Ring, ...]:
        """The race has begun, so a trace that came while the last rings were drawn is most likely one of them."""
        owners = self._owners(game, self._traces * (len(game.position.rings) >= RING_COUNT / 2))
        is_likely = (owners.max(axis=1) > LIKELY) & self._darkened(board) & self._is_new(game)
        return tuple(structs.replace(ring, guessed=True) for ring in _as_found(game.position, owners, is_likely))

    def _drawn(self, game: Game, board: BoardObservation, chances: Array) -> InkNews:
        """Rings that appear during the set-up, in the order that suits the rules best."""
        position, darkened, rings = game.position, self._darkened(board), list[ev.Ring]()
        waiting = sorted(
            {*_spaces(chances > LIKELY), *(space for space in scribbles(game, board) if chances[space - 1])}
        )
        faint = (chances > _FAINT) | (darkened & (chances > _TRACE))
        may_be_ringed = darkened | board.covered | faint
        may_be_ringed[[space - 1 for space in waiting]] = len(waiting) > 1
        while waiting:
            judged = [_likeliest(position, board, space, darkened & (chances < LIKELY)) for space in waiting]
            ring, owned = max(judged, key=lambda one: (one[0].verdict is Verdict.LEGAL, chances[one[0].space - 1]))
            waiting.remove(ring.space)
            chance, faint[ring.space - 1] = chances[ring.space - 1], False
            if ring.verdict is Verdict.LEGAL and owned > LIKELY:
                found = [structs.replace(ring, guessed=bool(chance <= LIKELY))]
            elif (
                ring.verdict is not Verdict.LEGAL
                and chance * owned > SURE
                and (next_ring(position) or darkened[ring.space - 1])
            ):
                found = _out_of_order(position, ring, chances * faint, may_be_ringed)
            else:
                found, faint[ring.space - 1] = [], True
            for ring in found:
                position, faint[ring.space - 1] = position.ringed(ring.player, ring.space), False
            rings += found
        doubtful = int((chances * faint).argmax()) + 1 if faint.any() and next_ring(position) else None
        return InkNews(
            tuple(rings), doubtful, all(ring.verdict is Verdict.LEGAL and not ring.guessed for ring in rings)
        )


def _likeliest(position: Position, board: BoardObservation, space: int, unread: Array) -> tuple[ev.Ring, float]:
    """Return a new ring as its likeliest owner's, and the chance of that. A pen that is not known may be any colour."""
    odds, turn = board.pens[space - 1].copy(), next_ring(position)
    if turn:
        due = position.players.index(turn.player)
        may_have_drawn = any(unread[other - 1] for other in turn.spaces if other != space)
        odds[due] = (1 if may_have_drawn else _DUE) * max(odds[due], 0 if due in board.known_pens else _UNKNOWN_PEN)
    player = position.players[int(odds.argmax())]
    return _judged(position, player, space, board), float(odds.max() / odds.sum())


def _judged(position: Position, player: Player, space: int, board: BoardObservation) -> ev.Ring:
    """Whoever was due before may have ringed a space that is out of the picture."""
    first = now = judge_ring(position, player, space)
    while now[1] in (Reason.OUT_OF_TURN, Reason.WRONG_TIER) and (turn := next_ring(position)):
        unseen = next((s for s in turn.spaces if board.outside[s - 1]), None)
        if unseen is None:
            break
        position = position.ringed(turn.player, unseen)
        now = judge_ring(position, player, space)
    return ev.Ring(player, space, *(now if now[0] is Verdict.LEGAL else first))


def _out_of_order(position: Position, ring: ev.Ring, traces: Array, may_be_ringed: Array) -> list[ev.Ring]:
    """A ring seems out of order if the one before it was too faint to read, or was covered."""
    turn = next_ring(position)
    spaces = turn.spaces if turn and ring.reason in (Reason.OUT_OF_TURN, Reason.WRONG_TIER) else ()
    best = max(spaces, key=lambda space: traces[space - 1], default=None)
    if turn and best and traces[best - 1] > LIKELY * sum(traces[space - 1] for space in spaces):
        ruling = judge_ring(position.ringed(turn.player, best), ring.player, ring.space)
        if ruling[0] is Verdict.LEGAL:
            guess = ev.Ring(turn.player, best, Verdict.LEGAL, Reason.RING_IN_ORDER, guessed=True)
            return [guess, ev.Ring(ring.player, ring.space, *ruling)]
    is_unsure = any(may_be_ringed[space - 1] for space in (*spaces, ring.space))
    return [structs.replace(ring, verdict=Verdict.UNSURE) if is_unsure else ring]


def _spaces(which: Array) -> list[int]:
    return list((np.flatnonzero(which) + 1).tolist())
