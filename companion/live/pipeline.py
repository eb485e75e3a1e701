"""Source, frame, pose, reading, referee, event, record: the one path that serve, watch and demo share."""

import math
from dataclasses import dataclass

from companion.record.match import Match
from companion.record.store import Entry
from companion.referee import events as ev
from companion.referee.referee import Referee
from vision.images import encode_jpeg
from vision.pose import Pose
from vision.reference import Reference
from vision.sources import Frame
from vision.types import Image
from vision.watcher import Glance, Sight, Watcher

_IDLE_STEP = 0.25
"""Seconds between frames while the table agrees with the game. No hand comes and goes in less."""


@dataclass(frozen=True)
class View:
    frame: Image
    pose: Pose

    def jpeg(self, reference: Reference, zoom: int = 2) -> bytes:
        """The card alone, straightened."""
        (left, top), (right, bottom) = ((reference.corners_xy[[0, 2]] + 0.5) * zoom).astype(int)
        return encode_jpeg(self.pose.straighten(self.frame, zoom)[top:bottom, left:right], 78)


class Pipeline:
    def __init__(self, match: Match) -> None:
        self.match, self._reference = match, match.board.reference
        self.referee = Referee(match.setup, self._reference, fresh=not match.entries)
        self.glance = Glance(Sight.LOST)
        self.view: View | None = None
        self._watcher = Watcher(self._reference)
        self._fed_at = -math.inf
        self._agreed: View | None = None

    def feed(self, frame: Frame | None) -> Entry | None:
        """Take the next frame, or None if the source has gone silent; returns what was recorded."""
        if frame and self.referee.agrees and 0 <= frame.t - self._fed_at < _IDLE_STEP:
            return None
        self._fed_at = frame.t if frame else -math.inf
        glance = self._watcher.see(frame.picture, frame.t, settled=self.referee.agrees) if frame else Glance(Sight.LOST)
        with self.match.lock:
            self.glance = glance
            self.view = View(frame.picture, glance.pose) if frame and glance.pose else None
            if frame is None or glance.sight is Sight.LOST or self.match.history.paused:
                self.referee.lose_sight()
                return None
            events = self.referee.observe(self.match.game, glance.look, frame.t)
            if self.referee.agrees:
                self._agreed = self.view
            return self.record(events, t=frame.t) if events else None

    def record(self, events: ev.Batch, *, t: float | None = None, request: str | None = None) -> Entry:
        """Record with the table as it last agreed with the game, and as it is now."""
        shows = self.view is not None and any(
            isinstance(e, ev.Move | ev.Ring | ev.Placed | ev.Restored | ev.TakenBack) for e in events
        )
        before, after = (
            view.jpeg(self._reference) if view and shows else None for view in (self._agreed or self.view, self.view)
        )
        entry = self.match.record(events, t=t, request=request, before=before, after=after)
        if shows:
            self._agreed = self.view
        return entry
