"""The one path from a frame to a stored ruling, which serve, watch, demo and replay share.

    frame -> Perception -> observation -> Adjudicator -> referee -> events -> record

Two things go the other way, and only between frames: what the game wants the camera to attend to, and a position that
the referee has confirmed, from which it learns what this table looks like.
"""

import math

from companion.pipeline.adjudication import Adjudicator
from companion.pipeline.perception import Attention, Perception
from companion.pipeline.setup_check import Prop, SetupCheck, Task
from companion.record.match import Match
from companion.record.store import Entry
from companion.referee.referee import Start
from companion.rules.terms import RING_COUNT
from vision.frames.sources import Frame
from vision.locating.advice import Trouble

_IDLE_STEP = 0.25
"""Seconds between the frames that are used while the table agrees with the game. No hand comes and goes in less."""


class Pipeline:
    def __init__(self, match: Match, start: Start | None = None) -> None:
        self.match = match
        self.perception, self.adjudicator = Perception(match.board, match.setup), Adjudicator(match, start)
        self.referee = self.adjudicator.referee
        self.setup_check: SetupCheck | None = None
        self._fed_at = -math.inf

    @property
    def task(self) -> Task | None:
        """What the table is asked to try, while it checks its set-up."""
        return self.setup_check.task if self.setup_check and not self.match.game.position.rings else None

    def check_setup(self, *, begin: bool) -> None:
        match, palette = self.match, self.perception.observer.palette
        check = SetupCheck(match.setup, match.board.reference, palette, with_card=match.game.drawing.by_camera)
        self.setup_check = check if begin else None

    def feed(self, frame: Frame | None) -> list[Entry]:
        """Take the next frame, or None if the source has gone silent. Return the entries that were recorded."""
        if frame is None:
            self._lose_camera()
            return []
        self.perception.health.arrived(frame)
        if self._is_idle() and 0 <= frame.t - self._fed_at < _IDLE_STEP:
            return []
        self._fed_at, attention = frame.t, self._attention()
        percept = self.perception.see(frame, attention)
        with self.match.lock:
            if self.adjudicator.is_outdated:
                return []
            entries = self.adjudicator.take(percept, is_refereed=attention.is_refereed)
            if self.setup_check and self.task and not self.match.history.paused:
                self.setup_check.see(percept.view.raw, percept.observation.pile)
            elif attention.is_refereed and self.referee.agrees:
                self.perception.learn(self.match.game.standing)
        return entries

    def _lose_camera(self) -> None:
        self._fed_at = -math.inf
        with self.match.lock:
            self.perception.lose_camera()
            self.adjudicator.lose_camera(self.perception.pile)

    def _is_idle(self) -> bool:
        return self.referee.agrees and not self.task and not self.perception.may_miss_a_card

    def _attention(self) -> Attention:
        game, task = self.match.game, self.task
        rings, tries_a_card = len(game.position.rings), task == Task(Prop.CARD)
        return Attention(
            rings=rings,
            is_ringing=bool(game.ring_turn),
            inked=self.match.inked,
            measures_ink=rings < RING_COUNT or bool(game.guessed),
            reads_cards=game.drawing.by_camera and not game.ended and (task is None or tries_a_card),
            expects_a_card=tries_a_card,
            is_settled=self.referee.is_settled,
            is_refereed=task is None and not self.match.history.paused,
            troubles={
                Trouble.RINGS_MISSING: game.started and not game.over and rings < RING_COUNT,
                Trouble.FIFTH_PAWN: bool(self.referee.surplus),
            },
        )
