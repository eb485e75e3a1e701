"""Notice new rings, and decide whose they are."""

from dataclasses import dataclass

import numpy as np

from companion.referee import events as ev
from companion.referee.evidence import CERTAIN
from companion.referee.game import Game
from companion.rules.rings import judge_ring, next_ring
from companion.rules.terms import RING_COUNT, Player, Reason, Verdict
from vision.palette import Swatches
from vision.reading import Reading
from vision.types import Array

_FAINT, _LIKELY = 0.3, 0.6
_TURN_ODDS = 12
"""How much likelier a new ring is to be by the player who is due than by another."""
_FRESH_INK = 18


@dataclass(frozen=True)
class InkNews:
    rings: tuple[ev.Ring, ...] = ()
    doubtful: int | None = None
    """A space to ask about."""


class InkWatch:
    def __init__(self, pens: Swatches, ghosts: tuple[int, ...]) -> None:
        self._pens = pens
        self._wiped: dict[int, Array | None] = dict.fromkeys(ghosts)

    def _is_ghost(self, space: int, patch: Array, in_view: bool) -> bool:
        """Ink only darkens: on a wiped space, a ring is new if it is darker than the cleanest view so far."""
        if space not in self._wiped:
            return False
        cleanest = self._wiped[space]
        if in_view and (cleanest is None or patch.mean() > cleanest.mean()):
            cleanest = self._wiped[space] = patch
        return cleanest is None or np.count_nonzero((cleanest - patch).max(axis=2) > _FRESH_INK) < 6

    def _candidates(self, game: Game, reading: Reading, patches: Array) -> list[int]:
        look, position = reading.look, game.position
        # Once all twelve are known, ink is no news during play: a misread one would call gifts that are none.
        if game.started and len(position.rings) >= RING_COUNT:
            return []
        return [
            space
            for space in range(1, len(position.track) + 1)
            if not self._is_ghost(space, patches[space - 1], look.veiled[space - 1] < 0.5)
            and look.rings.present[space - 1] > _FAINT
            and space not in position.rings
            and space not in game.struck
            and not look.covered[space - 1]
        ]

    def _owners(self, game: Game, fit: Array, *, in_order: bool) -> Array:
        """The chance that a ring is each player's. Until a player's pen has been seen, it may be any colour."""
        odds, turn = fit.copy(), next_ring(game.position)
        if turn and in_order:
            due = game.position.players.index(turn.player)
            odds[due] = _TURN_ODDS * max(odds[due], 0 if due in self._pens.learned else 0.002)
        return odds / odds.sum()

    def news(self, game: Game, reading: Reading, patches: Array, *, first_view: bool) -> InkNews:
        """New rings, in the order that suits the rules best. Those of the `first_view` are never called illegal."""
        waiting, rings, doubtful = self._candidates(game, reading, patches), [], None
        fits, present = self._pens.fit(reading.look.rings), reading.look.rings.present
        unordered = first_view or game.started
        while waiting:
            options: list[tuple[bool, float, int, Player, Verdict, Reason]] = []
            for space in waiting:
                owners = self._owners(game, fits[space - 1], in_order=len(waiting) == 1 or not unordered)
                player = game.position.players[int(owners.argmax())]
                verdict, reason = judge_ring(game.position, player, space)
                options.append(
                    (verdict is Verdict.LEGAL, present[space - 1] * owners.max(), space, player, verdict, reason)
                )
            legal, chance, space, player, verdict, reason = max(options)
            waiting.remove(space)
            if unordered and reason in (Reason.OUT_OF_TURN, Reason.WRONG_TIER):
                legal, verdict = True, Verdict.LEGAL
            if chance < (_LIKELY if legal and not game.started else CERTAIN):
                doubtful = doubtful or (space if not game.started and next_ring(game.position) else None)
                continue
            if unordered:
                verdict, reason = (verdict, Reason.ALREADY_THERE) if legal else (Verdict.UNSURE, reason)
            rings.append(ev.Ring(player, space, verdict, reason))
            game = game.after((rings[-1],))
        return InkNews(tuple(rings), doubtful)
