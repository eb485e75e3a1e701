"""Notice new rings, and decide whose they are."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from companion.referee import events as ev
from companion.referee.evidence import CERTAIN
from companion.referee.game import Game
from companion.rules.rings import judge_ring, next_ring, ring_order, within_limit
from companion.rules.terms import RING_COUNT, Player, Position, Reason, Verdict
from vision import align
from vision.palette import Swatches
from vision.reading import Look
from vision.types import Array

_TRACE, _FAINT, _LIKELY = 0.02, 0.3, 0.6
_TURN_ODDS = 12
"""How much likelier a new ring is to be by the player who is due than by another."""
_FRESH_ODDS = 8
"""How much likelier a ring is on a space that has just grown darker."""
_INK_LEVELS, _INK_PIXELS, _REACH = 20, 22, 13
_DISC = np.hypot(*np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]) <= _REACH


@dataclass(frozen=True)
class InkNews:
    rings: tuple[ev.Ring, ...] = ()
    doubtful: int | None = None
    """A space to ask about."""
    plain: bool = True
    """Whether the rings are lawful and clear enough to be called at once."""


def _room_for(position: Position, player: Player, space: int) -> float:
    """The prior that a ring found without its order is this player's."""
    tier = position.at(space).tier
    drawn = sum(owner == player and position.at(s).tier is tier for s, owner in position.rings.items())
    return 1.0 if drawn < ring_order(position).count((player, tier)) else 0.03


def _as_found(position: Position, owners: dict[int, Player]) -> tuple[ev.Ring, ...]:
    """Nobody saw these being drawn, so none is called illegal."""
    rings = []
    for space, player in sorted(owners.items()):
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


class InkWatch:
    def __init__(self, pens: Swatches, spaces_xy: Array, ghosts: tuple[int, ...]) -> None:
        self._pens, self._xy = pens, spaces_xy
        self._wiped = np.isin(np.arange(1, len(spaces_xy) + 1), ghosts)
        self._cleanest = np.zeros((len(spaces_xy), 2 * _REACH + 1, 2 * _REACH + 1, 3), np.int16)

    def ignore(self, spaces: Iterable[int]) -> None:
        """The ink on these spaces is no ring, until more is added."""
        for space in spaces:
            self._wiped[space - 1], self._cleanest[space - 1] = True, 0

    def _darkened(self, look: Look) -> Array:
        """Ink only darkens: which spaces are darker, in part, than in their cleanest view so far.

        That view is thickened by a pixel, so that a card which has slipped a little shows no false ink.
        """
        smooth = cv2.blur(look.canvas, (2, 2))
        now = align.patches(smooth, self._xy, _REACH).astype(np.int16)
        loss = (self._cleanest - now)[:, _DISC]
        loss = loss - np.quantile(loss[:, ::5], 0.15, axis=1, keepdims=True).clip(0)
        darkened = (loss.max(axis=2) > _INK_LEVELS).sum(axis=1) >= _INK_PIXELS
        clean = ~darkened & ~look.covered & (look.veiled < 0.5) & (look.pawns.present < 0.5)
        self._cleanest[clean] = align.patches(cv2.erode(smooth, np.ones((3, 3))), self._xy[clean], _REACH)
        return darkened & (look.pawns.present < 0.5)

    def _unclaimed(self, game: Game, look: Look, chances: Array, least: float) -> list[int]:
        spaces = np.flatnonzero((chances > least) & ~look.covered) + 1
        return [space for space in spaces.tolist() if space not in game.position.rings and space not in game.struck]

    def news(self, game: Game, look: Look, *, first_view: bool) -> InkNews:
        # Once all twelve are known, ink is no news during play: a misread one would call gifts that are none.
        if game.started and len(game.position.rings) >= RING_COUNT:
            return InkNews()
        darkened = self._darkened(look)
        present = look.rings.present * (darkened | ~self._wiped)
        if first_view and (present > CERTAIN).sum() >= 2:
            present, self._wiped[:] = look.rings.present, False  # Not the old sheet after all.
        self._wiped &= (look.rings.present > _TRACE) | look.covered | (look.veiled > 0.5)
        if first_view or game.started:
            return self._found(game, look, present)
        odds = np.where(darkened, _FRESH_ODDS, 1) * present
        return self._drawn(game, look, odds / (odds + 1 - present), darkened)

    def missing(self, game: Game, look: Look) -> tuple[ev.Ring, ...]:
        """Play has begun, so the last ring or two must be somewhere: the best traces, if each is the only one."""
        position, present, owners = game.position, look.rings.present * ~self._wiped, {}
        drawn = Counter((owner, position.at(space).tier) for space, owner in position.rings.items())
        lacking = list((Counter(ring_order(position)) - drawn).elements())
        if len(lacking) > 2:
            return ()
        fits = self._pens.fit(look.rings)
        for player, tier in lacking:
            traces = sorted(
                (present[space - 1] * (0.1 + fits[space - 1, position.players.index(player)]), space)
                for space in self._unclaimed(game, look, present, _TRACE)
                if space not in owners and position.at(space).tier is tier and within_limit(position, player, space)
            )
            if not traces or (len(traces) > 1 and traces[-1][0] < 3 * traces[-2][0]):
                return ()
            owners[traces[-1][1]] = player
        return _as_found(position, owners)

    def _found(self, game: Game, look: Look, present: Array) -> InkNews:
        """Rings whose order was not seen. The clearest are given out first, and narrow down whose the others are."""
        position, fits, owners = game.position, self._pens.fit(look.rings), {}
        waiting = self._unclaimed(game, look, present, _FAINT)

        def weigh(space: int) -> tuple[float, int, Player]:
            odds = fits[space - 1] * [_room_for(position, player, space) for player in position.players]
            return present[space - 1] * odds.max() / odds.sum(), space, position.players[int(odds.argmax())]

        while waiting:
            chance, space, player = max(map(weigh, waiting))
            # A sheet with nearly all its rings most likely has them all, and no more.
            lacking = RING_COUNT - len(position.rings)
            if chance < (0.99 if lacking <= 0 else CERTAIN if game.started else _FAINT if lacking <= 2 else _LIKELY):
                break
            waiting.remove(space)
            owners[space], position = player, position.ringed(player, space)
        return InkNews(_as_found(game.position, owners), plain=not game.started)

    def _owners(self, position: Position, fit: Array) -> Array:
        """The chance that a new ring is each player's. Until a player's pen has been seen, it may be any colour."""
        odds, turn = fit.copy(), next_ring(position)
        if turn:
            due = position.players.index(turn.player)
            odds[due] = _TURN_ODDS * max(odds[due], 0 if due in self._pens.learned else 0.005)
        return odds / odds.sum()

    def _drawn(self, game: Game, look: Look, present: Array, darkened: Array) -> InkNews:
        """Rings that appear during the set-up, in the order that suits the rules best."""
        position, fits, rings, doubtful = game.position, self._pens.fit(look.rings), [], None
        waiting = self._unclaimed(game, look, present, _FAINT)
        several = sum(present[space - 1] > _LIKELY for space in waiting) > 1

        def weigh(space: int) -> tuple[bool, float, int, ev.Ring]:
            owners = self._owners(position, fits[space - 1])
            player = position.players[int(owners.argmax())]
            ring = ev.Ring(player, space, *judge_ring(position, player, space))
            legal = ring.verdict is Verdict.LEGAL
            return legal, (present if legal else look.rings.present)[space - 1] * owners.max(), space, ring

        while waiting:
            legal, chance, space, ring = max(map(weigh, waiting))
            waiting.remove(space)
            turn = next_ring(position)
            if chance < (_LIKELY if legal else CERTAIN) or not (turn or darkened[space - 1]):
                doubtful = doubtful or (space if turn else None)
                continue
            # A ring seems out of order if the one before it was too faint to read. Among several
            # new rings, nobody saw which came last.
            unread = doubtful or any(s != space and darkened[s - 1] for s in (turn.spaces if turn else ()))
            if not legal and (several or (unread and ring.reason in (Reason.OUT_OF_TURN, Reason.WRONG_TIER))):
                ring = ev.Ring(ring.player, space, Verdict.UNSURE, ring.reason)
            rings.append(ring)
            position = position.ringed(ring.player, space)
        plain = all(ring.verdict is Verdict.LEGAL and look.rings.present[ring.space - 1] > _LIKELY for ring in rings)
        return InkNews(tuple(rings), doubtful, plain)
