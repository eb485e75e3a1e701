"""Source, frame, pose, reading, referee, event, record: the one path that serve, watch, demo and replay share."""

import math
from collections.abc import Callable
from typing import Any

import msgspec

from common.names import KIND_NAMES
from companion.game import events as ev
from companion.game.game import Game
from companion.game.setup import Drawing
from companion.live.outlook import Outlook
from companion.record.match import Match, undoes
from companion.record.store import Entry
from companion.referee.cardwatch import CardWatch
from companion.referee.referee import Referee, State
from companion.referee.trace import traced
from companion.referee.tuning import Wait
from companion.rules.terms import Verdict
from vision.cards.pile import Pile, PileWatcher
from vision.frames.images import encode_jpeg
from vision.frames.sources import Frame
from vision.locating.advice import Trouble
from vision.locating.spares import Spares
from vision.locating.watcher import View, Visibility, Watcher
from vision.pieces.reading import Look

_IDLE_STEP = 0.25
"""Seconds between frames while the table agrees with the game. No hand comes and goes in less."""


class Pipeline:
    def __init__(self, match: Match, state: State | None = None) -> None:
        self.match, self._reference = match, match.board.reference
        self.referee = Referee(
            match.setup, self._reference, state or (State.RESUMING if match.entries else State.FIRST_VIEW)
        )
        if match.errand and match.left:
            self.referee.restore(match.left)
        self.cards, self.outlook = CardWatch(), Outlook(self._reference)
        self.view, self.pile = View(), Pile()
        self.last_look: Look | None = None
        self._watcher = Watcher(self._reference)
        self._spares = Spares(self._watcher)
        self._piles: PileWatcher | None = None
        self._trace: Callable[[dict[str, Any]], None] | None = None
        self._fed_at = -math.inf
        self._pictured: tuple[Look | None, bytes | None] = (None, None)
        self._agreed: View | None = None

    def trace_to(self, write: Callable[[dict[str, Any]], None]) -> None:
        self._trace = write
        self.referee.trace = lambda *case: write(traced(*case))

    def feed(self, frame: Frame | None) -> list[Entry]:
        """Take the next frame, or None if the source has gone silent; returns what was recorded."""
        if frame is None:
            self.outlook.silenced()
            with self.match.lock:
                self.view, self._fed_at = View(), -math.inf
                self.referee.lose_sight()
            return []
        self.outlook.arrived(frame)
        idle = self.referee.agrees and (self._piles is None or self.pile.in_view)
        if idle and 0 <= frame.t - self._fed_at < _IDLE_STEP:
            return []
        self._fed_at = frame.t
        inking = self.match.game.ring_turn is not None
        view = self._watcher.see(frame.picture, frame.t, settled=self.referee.is_settled, inking=inking)
        if self._spares.check(view, frame.t, len(self.match.game.position.rings)):
            view = View(Visibility.MOVING, view.scene, view.pose)
            self.referee.change_sheet(self._reference)
        self.outlook.seen(frame, view, two_cards=self._spares.unclear)
        self.referee.gap = Wait.SLOW_GAP if Trouble.SLOW_CAMERA in self.outlook.troubles else Wait.GAP
        pile = self._see_pile(frame, view)
        with self.match.lock:
            self.view, self.pile, self.last_look = view, pile, view.look or self.last_look
            if view.visibility is Visibility.LOST or self.match.history.paused:
                self.referee.lose_sight()
                self.cards.skip(pile)
                return []
            self.referee.patched = frame.after_damage
            return self._judge_pile(frame.t) + self._judge_board(frame.t)

    def _see_pile(self, frame: Frame, view: View) -> Pile:
        game = self.match.game
        if game.drawing is not Drawing.POINTED or game.over:
            self._piles = None
            return Pile()
        if self._piles is None:
            spaces = self.match.board.layout.spaces
            kinds = [KIND_NAMES.index(space.kinds[0]) if len(space.kinds) == 1 else None for space in spaces]
            self._piles = PileWatcher(self._reference, kinds)
        # While the rings are drawn, the card is turned about and hands are everywhere.
        early = game.ring_turn and len(game.position.rings) < 10 and not self.outlook.troubles
        if view.pose is None or early:
            return Pile(self.pile.laid)
        return self._piles.see(frame.picture, view.pose, frame.t, hands_off=view.look is not None)

    def _judge_pile(self, t: float) -> list[Entry]:
        game = self.match.game
        if self.referee.state is State.RESUMING:
            self.cards.skip(self.pile)
        if not (events := self.cards.news(game, self.pile, table_agrees=self.referee.agrees and not game.dispute)):
            return []
        laid = None if isinstance(events[-1], ev.Shuffled) else self.pile.laid
        entry = self.match.record(events, t=t, after=encode_jpeg(laid.picture) if laid else None)
        self.cards.done(self.pile, events)
        if laid:
            self.referee.card_laid(self.match.game, t, laid.since)
        if self._trace:
            self._trace({"t": round(t, 2), "pile": msgspec.to_builtins(events)})
        return [entry]

    def _judge_board(self, t: float) -> list[Entry]:
        game, pile_seen = self.match.game, self._piles is None or self.pile.in_view
        events = self.referee.observe(game, self.view.look, t, pile_seen=pile_seen)
        if self.referee.agrees:
            self._agreed = self.view
        if not events or (not pile_seen and _needs_the_pile(game, events) and t - self.referee.found_at < Wait.PILE):
            return []
        entry = self._record(events, t=t)
        self.cards.saw(events, self.referee.found_at)
        return [entry]

    def tell(self, batches: list[ev.Batch], *, request: str | None = None, answered: bool = False) -> None:
        """Record what the table has said by a tap."""
        before, said = self.match.game, [batch for batch in batches if batch]
        entries = [self._record(batch, request=request if batch is said[-1] else None) for batch in said]
        self.referee.told(before, self.match.game, answered=answered, undone=any(map(undoes, entries)))

    def _picture(self, view: View) -> bytes | None:
        """One entry's after is mostly the next one's before."""
        if view.look is None or self._pictured[0] is not view.look:
            self._pictured = view.look, view.jpeg(self._reference)
        return self._pictured[1]

    def _record(self, events: ev.Batch, *, t: float | None = None, request: str | None = None) -> Entry:
        """Record with the table as it last agreed with the game, and as it is now."""
        shows = self.view.pose is not None and any(
            isinstance(e, ev.Move | ev.Ring | ev.Placed | ev.Restored | ev.TakenBack) for e in events
        )
        before, after = (self._picture(view) if shows else None for view in (self._agreed or self.view, self.view))
        entry = self.match.record(events, t=t, request=request, before=before, after=after)
        if shows:
            self._agreed = self.view
        return entry


def _needs_the_pile(game: Game, events: ev.Batch) -> bool:
    """Whether a card that is being laid could change these rulings."""
    moves = [event for event in events if isinstance(event, ev.Move)]
    return not game.dispute and any(move.assumes or move.verdict is not Verdict.LEGAL for move in moves)
