"""Notice new rings, and decide whose they are."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from companion.game import events as ev
from companion.game.game import Game
from companion.referee.tuning import Chance, Odds
from companion.rules.rings import judge_ring, next_ring, ring_order, within_limit
from companion.rules.terms import RING_COUNT, Player, Position, Reason, Verdict
from vision.locating.reference import Reference
from vision.pieces.changes import InkChanges
from vision.pieces.palette import Swatches
from vision.pieces.reading import Look
from vision.types import Array

_FEWEST_IN_A_RACE = RING_COUNT // 2
"""Pawns come out once all rings are drawn, so fewer marks than this beside pawns are gloss or shadows."""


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
    return 1.0 if drawn < ring_order(position).count((player, tier)) else Odds.SURPLUS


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


def _judged(position: Position, player: Player, space: int, look: Look) -> ev.Ring:
    """Whoever was due before may have ringed a space that is out of the picture."""
    first = now = judge_ring(position, player, space)
    while now[1] in (Reason.OUT_OF_TURN, Reason.WRONG_TIER) and (turn := next_ring(position)):
        if (unseen := next((s for s in turn.spaces if look.outside[s - 1]), None)) is None:
            break
        position = position.ringed(turn.player, unseen)
        now = judge_ring(position, player, space)
    return ev.Ring(player, space, *(now if now[0] is Verdict.LEGAL else first))


class InkWatch:
    def __init__(self, pens: Swatches, reference: Reference, ghosts: tuple[int, ...]) -> None:
        self._pens, self._changes = pens, InkChanges(reference)
        self._wiped = np.isin(np.arange(1, len(reference.spaces_xy) + 1), ghosts)
        self._look: Look | None = None
        self._darkened = np.zeros_like(self._wiped)

    def ignore(self, spaces: Iterable[int]) -> None:
        """The ink on these spaces is no ring, until more is added."""
        for space in spaces:
            self._wiped[space - 1], self._darkened[space - 1] = True, False
            self._changes.forget(space - 1)

    @staticmethod
    def is_fresh_sheet(spaces: Iterable[int], look: Look) -> bool:
        """Whether the rings on these spaces are gone from the card in view."""
        inked = [space - 1 for space in spaces if not look.covered[space - 1]]
        bare = look.rings.present[inked] < Chance.FAINT
        return len(inked) >= _FEWEST_IN_A_RACE and bool(bare.all()) and not (look.pawns.present > Chance.LIKELY).any()

    @staticmethod
    def scribbles(game: Game, look: Look) -> Array:
        """While rings are being drawn: what reads as a pawn, but shows ink and hides nothing, as a scribble does."""
        drawing = game.ring_turn is not None and bool(game.position.rings)
        inked = (look.rings.present > Chance.TRACE) & (look.occluded < Chance.FAINT)
        inked[[space - 1 for space in game.position.rings]] = False
        return inked & (look.pawns.present > Chance.FAINT) & drawing

    def _unclaimed(self, game: Game, look: Look, chances: Array, least: float) -> list[int]:
        spaces = np.flatnonzero((chances > least) & ~look.covered) + 1
        return [space for space in spaces.tolist() if space not in game.position.rings and space not in game.struck]

    def news(self, game: Game, look: Look, *, first_view: bool, racing: bool) -> InkNews:
        # Once all twelve are known, ink is no news during play: a misread one would call gifts that are none.
        if game.started and len(game.position.rings) >= RING_COUNT:
            return InkNews()
        if look is not self._look:
            self._look, self._darkened = look, self._changes.darkened(look)
        darkened = self._darkened
        if racing and len(game.position.rings) < _FEWEST_IN_A_RACE > (look.rings.present > Chance.CERTAIN).sum():
            present = look.rings.present * darkened * (look.occluded < Chance.FAINT)
            return InkNews() if game.started or not game.position.rings else self._drawn(game, look, present, darkened)
        present = look.rings.present * (darkened | ~self._wiped)
        if first_view and (present > Chance.CERTAIN).sum() >= 2:
            present, self._wiped[:] = look.rings.present, False  # Not the old sheet after all.
        self._wiped &= (look.rings.present > Chance.TRACE) | look.covered | (look.occluded > 0.5)
        if first_view or game.started:
            return self._found(game, look, present)
        # Before the race, a spot that may be a pawn or a filled space is the latter.
        filled = (present > Chance.FAINT) & (look.pawns.present > Chance.FAINT)
        filled = (filled | self.scribbles(game, look)) & (not racing)
        odds = np.where(darkened | filled, Odds.FRESH, 1) * present
        return self._drawn(game, look, odds / (odds + 1 - present), darkened)

    def missing(self, game: Game, look: Look) -> tuple[ev.Ring, ...]:
        """Play has begun, so the last ring or two must be somewhere: the best traces, if each is the only one.

        A trace under a pawn is more likely its shadow.
        """
        position, owners = game.position, {}
        present = look.rings.present * ~self._wiped * (look.pawns.present < Chance.FAINT)
        drawn = Counter((owner, position.at(space).tier) for space, owner in position.rings.items())
        lacking = list((Counter(ring_order(position)) - drawn).elements())
        if len(lacking) > 2:
            return ()
        fits = self._pens.fit(look.rings)
        for player, tier in lacking:
            traces = sorted(
                (present[space - 1] * (0.1 + fits[space - 1, position.players.index(player)]), space)
                for space in self._unclaimed(game, look, present, Chance.TRACE)
                if space not in owners and position.at(space).tier is tier and within_limit(position, player, space)
            )
            if not traces or (len(traces) > 1 and traces[-1][0] < 3 * traces[-2][0]):
                return ()
            owners[traces[-1][1]] = player
        return tuple(structs.replace(ring, guessed=True) for ring in _as_found(position, owners))

    def _found(self, game: Game, look: Look, present: Array) -> InkNews:
        """Rings whose order was not seen. The clearest are given out first, and narrow down whose the others are."""
        position, fits, owners = game.position, self._pens.fit(look.rings), {}
        waiting = self._unclaimed(game, look, present, Chance.FAINT)

        def weigh(space: int) -> tuple[float, int, Player]:
            odds = fits[space - 1] * [_room_for(position, player, space) for player in position.players]
            return present[space - 1] * odds.max() / odds.sum(), space, position.players[int(odds.argmax())]

        while waiting:
            chance, space, player = max(map(weigh, waiting))
            # A sheet with nearly all its rings most likely has them all, and no more.
            lacking = RING_COUNT - len(position.rings)
            if chance < (
                Chance.BEYOND_DOUBT
                if lacking <= 0
                else Chance.CERTAIN
                if game.started
                else Chance.FAINT
                if lacking <= 2
                else Chance.LIKELY
            ):
                break
            waiting.remove(space)
            owners[space], position = player, position.ringed(player, space)
        return InkNews(_as_found(game.position, owners), plain=not game.started)

    def _owners(self, position: Position, fit: Array) -> Array:
        """The chance that a new ring is each player's. Until a player's pen has been seen, it may be any colour."""
        odds, turn = fit.copy(), next_ring(position)
        if turn:
            due = position.players.index(turn.player)
            odds[due] = Odds.DUE * max(odds[due], 0 if due in self._pens.learned else 0.005)
        return odds / odds.sum()

    def _drawn(self, game: Game, look: Look, present: Array, darkened: Array) -> InkNews:
        """Rings that appear during the set-up, in the order that suits the rules best."""
        position, fits, rings, doubtful = game.position, self._pens.fit(look.rings), [], None
        waiting = self._unclaimed(game, look, present, Chance.FAINT)
        several = sum(present[space - 1] > Chance.LIKELY for space in waiting) > 1

        def weigh(space: int) -> tuple[bool, float, int, ev.Ring]:
            owners = self._owners(position, fits[space - 1])
            player = position.players[int(owners.argmax())]
            ring = _judged(position, player, space, look)
            legal = ring.verdict is Verdict.LEGAL
            return legal, (present if legal else look.rings.present)[space - 1] * owners.max(), space, ring

        while waiting:
            legal, chance, space, ring = max(map(weigh, waiting))
            waiting.remove(space)
            turn = next_ring(position)
            if chance < (Chance.LIKELY if legal else Chance.CERTAIN) or not (turn or darkened[space - 1]):
                doubtful = doubtful or (space if turn else None)
                continue
            # A ring seems out of order if the one before it was too faint to read. Among several
            # new rings, nobody saw which came last.
            unclear = darkened | look.covered
            unread = doubtful or any(s != space and unclear[s - 1] for s in (turn.spaces if turn else ()))
            # The player may be making good the ring that was just challenged.
            redrawn = game.bad_ring is not None and ring.reason is Reason.OUT_OF_TURN
            if not legal and (
                several or redrawn or (unread and ring.reason in (Reason.OUT_OF_TURN, Reason.WRONG_TIER))
            ):
                ring = ev.Ring(ring.player, space, Verdict.UNSURE, ring.reason)
            rings.append(ring)
            position = position.ringed(ring.player, space)
        plain = all(
            ring.verdict is Verdict.LEGAL and look.rings.present[ring.space - 1] > Chance.LIKELY for ring in rings
        )
        return InkNews(tuple(rings), doubtful, plain)
