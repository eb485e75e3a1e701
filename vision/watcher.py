"""Follow the card from frame to frame, and read it when it lies still and uncovered."""

from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from vision import align
from vision.locate import Locator, Scene
from vision.planes import READER_PITCH
from vision.pose import Pose, Warp
from vision.reader import Reader
from vision.reading import Look
from vision.reference import Reference
from vision.types import Array, Image

_SHRINK = 4
_READ_AGAIN_AFTER = (0.15, 0.25, 1.0)
"""Seconds between readings of one still scene; the last one repeats."""
_READ_SETTLED_AFTER = 5.0
_HAND = 0.5
"""Cover, in squares one space wide, from which the card counts as covered."""
_PATIENCE = 4.0
"""Seconds after which something small that lies still on the card is read around."""


class Sight(StrEnum):
    LOST = "lost"
    MOVING = "moving"
    COVERED = "covered"
    CLEAR = "clear"


@dataclass(frozen=True)
class Glance:
    """One frame's outcome. `look` is set when the sight is clear, and is the same object while nothing is read anew."""

    sight: Sight
    pose: Pose | None = None
    look: Look | None = None


class Watcher:
    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self._locator, self._reader = Locator(reference), Reader(reference)
        self._card = reference.valid[2::_SHRINK, 2::_SHRINK] > 0
        self._warp: Warp | None = None
        self._frame_shape: tuple[int, ...] = ()
        self._t = self._tracked_at = self._search_at = self._still_since = self._read_at = -np.inf
        self._failed_searches = self._readings = 0
        self._previous: Array | None = None
        self._read_from: Array | None = None
        self._look: Look | None = None

    @property
    def _pose(self) -> Pose | None:
        return self._warp.pose if self._warp else None

    def see(self, frame: Image, t: float, *, settled: bool = False) -> Glance:
        """Take the next frame, at `t` seconds. While the last look has `settled` everything, it is seldom repeated."""
        if frame.shape != self._frame_shape or t < self._t:
            self._frame_shape, self._warp, self._previous = frame.shape, None, None
            self._search_at = self._tracked_at = -np.inf
            self._look = None
        self._t = t
        canvas = self._warp(frame) if self._warp else None
        outline = self._outline(canvas) if canvas is not None else None
        if self._look and not self._differs(outline, self._read_from) and not self._reading_due(t, settled):
            self._previous, self._tracked_at = outline, t
            return self._glance(self._look, t)

        tracked = self._track(frame, canvas) if canvas is not None else None
        if tracked is None:
            moving = self._previous is not None and self._differs(outline, self._previous)
            self._previous, self._look = outline, None
            if self._pose is None or not moving or t - self._tracked_at > 1.5:
                tracked = self._search(frame, t)
            if tracked is None:
                return Glance(Sight.LOST) if t - self._tracked_at > 3 else Glance(Sight.COVERED, self._pose)
            self._previous = None
        self._tracked_at, self._failed_searches, self._search_at = t, 0, t
        outline = outline if tracked is canvas else self._outline(tracked)
        moving, self._previous = self._differs(outline, self._previous), outline
        if moving:
            self._look = None
            return Glance(Sight.MOVING, self._pose)
        if self._look is None or self._differs(outline, self._read_from):
            self._readings, self._still_since = 0, t
        elif not self._reading_due(t, settled):
            return self._glance(self._look, t)
        assert self._pose is not None
        self._look = self._reader.look(frame, self._pose)
        self._read_from, self._read_at, self._readings = outline, t, self._readings + 1
        return self._glance(self._look, t)

    def _reading_due(self, t: float, settled: bool) -> bool:
        if settled and self._readings > 1:
            return t - self._read_at >= _READ_SETTLED_AFTER
        covered = self._look is not None and self._look.cover >= _HAND
        return t - self._read_at >= _READ_AGAIN_AFTER[-1 if covered else min(self._readings, 3) - 1]

    def _glance(self, look: Look, t: float) -> Glance:
        lying_there = t - self._still_since > _PATIENCE and look.covered.mean() < 0.25
        if look.cover >= _HAND and not lying_there:
            return Glance(Sight.COVERED, self._pose)
        return Glance(Sight.CLEAR, self._pose, look)

    def _outline(self, canvas: Image) -> Array:
        """A coarse logarithmic picture, in which noise is gone and a change of exposure is a constant."""
        small = cv2.resize(canvas, self._card.shape[::-1], interpolation=cv2.INTER_AREA)
        return cv2.log(cv2.blur(small.astype(np.float32), (2, 2)) + 25)

    def _differs(self, outline: Array | None, other: Array | None) -> bool:
        if outline is None or other is None:
            return True
        change = outline - other
        exposure = np.median(change[::3, ::3][self._card[::3, ::3]], axis=0)
        same = cv2.inRange(change, exposure - 0.13, exposure + 0.13)
        cells = np.count_nonzero(self._card & (same == 0))
        return bool(cells * _SHRINK**2 > 0.08 * READER_PITCH**2)

    def _track(self, frame: Image, canvas: Image) -> Image | None:
        """Keep the pose on the card; returns the straightened frame, or None if too little of the card shows."""
        assert self._pose is not None
        matches = align.match(self.reference, canvas)
        if matches.share < 0.25:
            return None
        if matches.drift < 0.35:
            return canvas
        pose = align.corrected(self._pose, matches, bend=False)
        if pose and matches.drift > 2.5:
            pose = align.refine(self.reference, frame, pose)
        if pose is None:
            return None
        warp = Warp(pose, frame.shape, rough=True)
        canvas = warp(frame)
        # A slide of exactly one space lines up most of a card's corners; only its kinds give it away.
        if (matches.share < 0.45 or matches.drift > 2.5) and not align.likeness(self.reference, canvas).is_this_card:
            return None
        self._warp = warp
        return canvas

    def _search(self, frame: Image, t: float) -> Image | None:
        if t < self._search_at:
            return None
        self._failed_searches += 1
        self._search_at = t + min(0.3 * self._failed_searches, 1.2)
        pose = self._locator.find(Scene(frame), thorough=self._failed_searches % 4 == 3)
        if pose is None:
            return None
        self._warp = Warp(pose, frame.shape, rough=True)
        return self._warp(frame)
