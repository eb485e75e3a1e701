"""Notice new rings, and decide whose they are. A faint one stays doubtful until play or a tap settles it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from companion.game import events as ev
from companion.game.game import Game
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
_SURPLUS = 0.03
"""The odds that a player has drawn more rings on a tier than the rules give them."""
_CLEARLY_BEST = 3
"""A trace is guessed to be a ring if it is this many times as likely as the next."""
_MOST_GUESSED = 2
"""With more rings missing than this, the players are still drawing."""
_ORDER = (Reason.OUT_OF_TURN, Reason.WRONG_TIER)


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


def _room_for(position: Position, player: Player, space: int) -> float:
    """The prior that a ring found without its order is this player's."""
    tier = position.at(space).tier
    drawn = sum(owner == player and position.at(s).tier is tier for s, owner in position.rings.items())
    return 1.0 if drawn < ring_order(position).count((player, tier)) else _SURPLUS


def _as_found(position: Position, owners: dict[int, Player]) -> tuple[ev.Ring, ...]:
    """Their order is not known, so none is called illegal."""
    rings = []
    for space, player in sorted(owners.items()):
        fault = {
            Reason.GOAL_RINGED: position.at(space).is_goal,
            Reason.TOO_MANY_RINGS: len(position.rings) >= RING_COUNT,
            Reason.KIND_TWICE: not within_limit(position, player, space),
        }
        reason = next((reason for reason, holds in fault.items() if holds), None)
        verdict = Verdict.UNSURE if reason else Verdict.LEGAL
        rings.append(ev.Ring(player, space, verdict, reason or Reason.ALREADY_THERE))
        position = position.ringed(player, space)
    return tuple(rings)


def _judged(position: Position, player: Player, space: int, board: BoardObservation) -> ev.Ring:
    """Whoever was due before may have ringed a space that is out of the picture."""
    first = now = judge_ring(position, player, space)
    while now[1] in _ORDER and (turn := next_ring(position)):
        unseen = next((s for s in turn.spaces if board.outside[s - 1]), None)
        if unseen is None:
            break
        position = position.ringed(turn.player, unseen)
        now = judge_ring(position, player, space)
    return ev.Ring(player, space, *(now if now[0] is Verdict.LEGAL else first))


def _has_left_the_order(game: Game) -> bool:
    """Whether somebody has drawn two rings running out of turn, as a table does that draws them in one go."""
    position, last = replace(game.position, rings={}), None
    for space, player in game.position.rings.items():
        if player == last and judge_ring(position, player, space)[1] is Reason.OUT_OF_TURN:
            return True
        position, last = position.ringed(player, space), player
    return False


def _surplus(position: Position) -> list[int]:
    """The rings of each player who has too many on their tier."""
    holders = {space: (owner, position.at(space).tier) for space, owner in position.rings.items()}
    too_many = Counter(holders.values()) - Counter(ring_order(position))
    return [space for space, holder in holders.items() if holder in too_many]


def _misowned(game: Game, board: BoardObservation, settled: set[int]) -> ev.Batch:
    """A ring was given to whoever was due. Now they have one too many, and its ink is another's.

    That player may then have one too many in turn, since one mistake can shift the owners of all that follow.
    """
    position = game.position
    chances = {
        (space, player): float(board.pens[space - 1, seat])
        for space in _surplus(position)
        if space not in settled and _lies_open(board, space)
        for seat, player in enumerate(position.players)
        if seat in board.known_pens and player != position.rings[space]
    }
    best = max(chances, key=chances.__getitem__, default=None)
    return (ev.RingCorrected(*best),) if best and chances[best] > LIKELY else ()


def _lies_open(board: BoardObservation, space: int) -> bool:
    is_plain = board.rings[space - 1] > SURE and board.pawns[space - 1, 0] > SURE
    return bool(is_plain and not board.covered[space - 1])


def is_set_up_plainly(game: Game) -> bool:
    """Return whether the game has all its rings, as the rules share them out, and none of them is in question."""
    return len(game.position.rings) == RING_COUNT and not (_surplus(game.position) or game.challenged)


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
    def __init__(self, spaces: int, ghosts: tuple[int, ...]) -> None:
        self._wiped = np.isin(np.arange(1, spaces + 1), ghosts)
        """For each space, whether ink may show there that is no ring of this game."""
        self._old_ink = np.zeros(spaces)
        self._vouched: set[int] = set()
        self._was_inked = np.zeros(spaces, bool)
        """For each space, whether the camera has ever seen a ring there."""

    def leave_owners(self, spaces: Iterable[int]) -> None:
        """A tap has said whose these rings are, be it by undoing a correction."""
        self._vouched.update(spaces)

    def ignore(self, spaces: Iterable[int], board: BoardObservation | None) -> None:
        """The ink on these spaces is no ring, until more is added."""
        for space in spaces:
            self._wiped[space - 1], self._old_ink[space - 1] = True, board.ink[space - 1] if board else 0

    def _darkened(self, board: BoardObservation) -> Array:
        return (board.ink - self._old_ink >= ONE_STROKE) & (board.pawns[:, 0] > LIKELY)

    def _chances(self, game: Game, board: BoardObservation) -> Array:
        """Of a ring that the game does not have."""
        chances = board.rings * (self._darkened(board) | ~self._wiped) * ~board.covered
        chances[[space - 1 for space in (*game.position.rings, *game.struck)]] = 0
        return chances

    def news(self, game: Game, board: BoardObservation, *, first_view: bool, racing: bool) -> InkNews:
        if review := self._review(game, board) or _misowned(game, board, self._vouched | game.reowned):
            return InkNews(review, plain=False)
        # Once all twelve are known, ink is no news during play: a misread one would call gifts that are none.
        if game.started and len(game.position.rings) >= RING_COUNT:
            return InkNews()
        if first_view and (self._chances(game, board) > SURE).sum() > 1:
            self._wiped[:] = False
        self._wiped &= (board.rings > _TRACE) | board.covered | (board.occluded > LIKELY)
        self._old_ink *= self._wiped
        chances = self._chances(game, board)
        plain_rings = max(len(game.position.rings), (board.rings > SURE).sum())
        # Pawns come out once all rings are drawn, so a few marks beside pawns are gloss or shadows.
        if racing and plain_rings < RING_COUNT / 2:
            chances *= self._darkened(board) * (board.occluded < _FAINT) * (board.rings > _BEYOND_DOUBT)
        if first_view or game.started:
            return InkNews(self._found(game, board, chances), plain=not game.started)
        if _has_left_the_order(game):
            rings = self._found(game, board, chances)
            return InkNews((ev.Accepted(),) * len(game.challenged) + rings if rings else ())
        return self._drawn(game, board, chances)

    def _review(self, game: Game, board: BoardObservation) -> ev.Batch:
        """A guessed ring may come to show plainly. Ink never goes away, so a ring that has gone was a pawn or a pen."""
        self._was_inked |= board.rings > LIKELY
        latest = {space for space in list(game.position.rings)[-1:] if self._was_inked[space - 1] and not game.started}
        for space in sorted(game.guessed | (latest - self._vouched)):
            may_hold_a_pawn = board.pawns[space - 1, 0] < LIKELY
            if may_hold_a_pawn or board.covered[space - 1] or board.occluded[space - 1] > _FAINT:
                continue
            if board.rings[space - 1] > SURE and space in game.guessed:
                return (ev.RingCorrected(space, game.position.rings[space]),)
            if board.rings[space - 1] < _TRACE / 10 and board.ink[space - 1] < ONE_STROKE:
                return (ev.RingCorrected(space, None),)
        return ()

    def doubts(self, game: Game, board: BoardObservation | None, earlier: Doubts) -> Doubts:
        """Return the rings that play must settle, each with the probability of each owner or of none.

        They are those that were guessed, those that hardly show, and those that are in another player's ink.
        """
        position = game.position
        doubts: dict[int, Mapping[Player | None, float]] = {
            space: {position.rings[space]: 1 - _FAINT, None: _FAINT} for space in game.guessed
        }
        if board is None:
            return doubts
        doubts |= {space: {owner: LIKELY, None: LIKELY} for space, owner in self._traces(game, board, earlier).items()}
        is_whole, is_in_order = is_set_up_plainly(game), not _has_left_the_order(game)
        for space in position.rings.keys() - self._vouched - game.guessed - game.reowned:
            if space in earlier and position.rings[space] in earlier[space]:
                doubts[space] = earlier[space]
            # A ring that has never shown any ink is on the screen only.
            if board.pawns[space - 1, 0] < SURE or board.covered[space - 1] or not self._was_inked[space - 1]:
                continue
            # The order of drawing tells the owners better than their ink, unless a ring was missed or invented.
            odds = board.pens[space - 1] ** 2 + (_UNKNOWN_PEN**2 if is_whole else _TRACE)
            odds[position.players.index(position.rings[space])] *= _DUE**2 if is_whole and is_in_order else 1
            there = 1 if board.rings[space - 1] > SURE or is_whole else 1 - _FAINT
            owners = dict[Player | None, float](
                zip(position.players, (there * odds / odds.sum()).tolist(), strict=True)
            )
            if owners[position.rings[space]] < _BEYOND_DOUBT:
                doubts[space] = {owner: chance for owner, chance in (owners | {None: 1 - there}).items() if chance}
        return doubts

    def _traces(self, game: Game, board: BoardObservation, earlier: Iterable[int] = ()) -> dict[int, Player]:
        """Where the last ring or two may be: the best trace for each, if it is clearly the best.

        A trace under a pawn is more likely its shadow, unless it is one of the `earlier` ones.
        """
        position, owners = game.position, dict[int, Player]()
        is_open = (board.pawns[:, 0] > 1 - _FAINT) & ~board.covered
        chances = self._chances(game, board) * is_open
        for space in set(earlier) - position.rings.keys() - game.struck:
            if not is_open[space - 1]:
                chances[space - 1] = _FAINT
        drawn = Counter((owner, position.at(space).tier) for space, owner in position.rings.items())
        lacking = list((Counter(ring_order(position)) - drawn).elements())
        if len(lacking) > _MOST_GUESSED:
            return {}
        for player, tier in lacking:
            fits = chances * (1 - SURE + board.pens[:, position.players.index(player)])
            spaces = [s for s in _spaces(chances > _TRACE) if s not in owners and position.at(s).tier is tier]
            if best := _clearly_best(fits, [s for s in spaces if within_limit(position, player, s)]):
                owners[best] = player
        return owners

    def last_guesses(self, game: Game, board: BoardObservation) -> tuple[ev.Ring, ...]:
        """The race has begun, so a trace that came while the last rings were drawn is most likely one of them."""
        darkened = self._darkened(board)
        owners = {space: player for space, player in self._traces(game, board).items() if darkened[space - 1]}
        return tuple(structs.replace(ring, guessed=True) for ring in _as_found(game.position, owners))

    @staticmethod
    def _found(game: Game, board: BoardObservation, chances: Array) -> tuple[ev.Ring, ...]:
        """Rings whose order was not seen. The clearest are given out first, and narrow down whose the others are."""
        position, owners, waiting = game.position, {}, _spaces(chances > LIKELY)

        def weigh(space: int) -> tuple[float, int, Player]:
            odds = board.pens[space - 1] * [_room_for(position, player, space) for player in position.players]
            return chances[space - 1] * odds.max() / odds.sum(), space, position.players[int(odds.argmax())]

        while waiting:
            chance, space, player = max(map(weigh, waiting))
            is_extra = len(position.rings) >= RING_COUNT
            needed = SURE if game.started else LIKELY
            if chance < needed or (is_extra and chance < _BEYOND_DOUBT):
                break
            waiting.remove(space)
            owners[space], position = player, position.ringed(player, space)
        return _as_found(game.position, owners)

    @staticmethod
    def _likeliest(position: Position, board: BoardObservation, space: int) -> tuple[ev.Ring, float]:
        """A new ring as its likeliest owner's, and the chance of that. A pen that is not known may be any colour."""
        odds, turn = board.pens[space - 1].copy(), next_ring(position)
        if turn:
            due = position.players.index(turn.player)
            odds[due] = _DUE * max(odds[due], 0 if due in board.known_pens else _UNKNOWN_PEN)
        return _judged(position, position.players[int(odds.argmax())], space, board), float(odds.max() / odds.sum())

    def _drawn(self, game: Game, board: BoardObservation, chances: Array) -> InkNews:
        """Rings that appear during the set-up, in the order that suits the rules best."""
        position, darkened, rings = game.position, self._darkened(board), list[ev.Ring]()
        scribbled = [space for space in scribbles(game, board) if chances[space - 1]]
        waiting = sorted({*_spaces(chances > LIKELY), *scribbled})
        faint = (chances > _FAINT) | (darkened & (chances > _TRACE))
        several = len(waiting) > 1
        while waiting:
            judged = [self._likeliest(position, board, space) for space in waiting]
            ring, owned = max(judged, key=lambda one: (one[0].verdict is Verdict.LEGAL, chances[one[0].space - 1]))
            waiting.remove(ring.space)
            chance = chances[ring.space - 1]
            if ring.verdict is Verdict.LEGAL:
                found = [structs.replace(ring, guessed=bool(chance <= LIKELY))] if owned > LIKELY else []
            elif chance * owned > SURE and (next_ring(position) or darkened[ring.space - 1]):
                found = _out_of_order(position, ring, board, chances * faint, darkened, several)
            else:
                found = []
            for ring in found:
                position, faint[ring.space - 1] = position.ringed(ring.player, ring.space), False
            rings += found
        doubtful = int((chances * faint).argmax()) + 1 if faint.any() and next_ring(position) else None
        plain = all(ring.verdict is Verdict.LEGAL and not ring.guessed for ring in rings)
        return InkNews(tuple(rings), doubtful, plain)


def _out_of_order(
    position: Position, ring: ev.Ring, board: BoardObservation, traces: Array, darkened: Array, several: bool
) -> list[ev.Ring]:
    """A ring seems out of order if the one before it was too faint to read. Of several, nobody saw the last."""
    turn = next_ring(position)
    spaces = [space for space in turn.spaces if space != ring.space] if turn and ring.reason in _ORDER else []
    if turn and (space := _clearly_best(traces, [s for s in spaces if traces[s - 1]])):
        guess = ev.Ring(turn.player, space, Verdict.LEGAL, Reason.RING_IN_ORDER, guessed=True)
        after = _judged(position.ringed(turn.player, space), ring.player, ring.space, board)
        if after.verdict is Verdict.LEGAL:
            return [guess, after]
    unread = any(darkened[space - 1] or board.covered[space - 1] or traces[space - 1] for space in spaces)
    return [structs.replace(ring, verdict=Verdict.UNSURE) if several or unread else ring]


def _spaces(which: Array) -> list[int]:
    return list((np.flatnonzero(which) + 1).tolist())


def _clearly_best(scores: Array, spaces: list[int]) -> int | None:
    ranked = sorted(spaces, key=lambda space: -scores[space - 1])
    close = len(ranked) > 1 and scores[ranked[0] - 1] < _CLEARLY_BEST * scores[ranked[1] - 1]
    return ranked[0] if ranked and not close else None
