"""Follow the board from frame to frame, and read it when it lies still and uncovered."""

from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from vision import motion
from vision.frames.images import encode_jpeg
from vision.locating import align
from vision.locating.focus import Focus
from vision.locating.locate import Locator, Scene
from vision.locating.pose import Pose
from vision.locating.reference import Reference
from vision.networks.planes import READER_PITCH
from vision.pieces.reader import Reader
from vision.pieces.reading import Look
from vision.types import Array, Image

SLOW_STEP = 0.4
"""Seconds between frames from which a camera is slow."""
_SHRINK = 4
_SMOOTH = 13
"""Pixels of the outline, about two spaces, over which a change of light is smooth."""
_GLIMPSE = 0.5
"""Change is looked for on a canvas of this size."""
_READ_AGAIN_AFTER = (0.15, 0.25, 1.0)
"""Seconds between readings of one still scene; the last one repeats."""
_READ_SETTLED_AFTER = 8.0
_HAND = 0.5
"""Cover, in squares one space wide, from which the board counts as covered."""
_PATIENCE = 2.0
"""Seconds after which something small that lies still on the board is read around."""
_SEARCH_AFTER, _LOST_AFTER = 1.5, 3.0
"""Seconds for which a hand may hide the board before it is looked for elsewhere, and before it counts as lost."""
_CHANGE, _CHANGED_AREA = 0.12, 0.08
"""A change is this much in the logarithm of the light, over this many squares one space wide. Measured."""
_LEAST_SHARE, _GOOD_SHARE = 0.25, 0.45
"""Of the print's anchors: with fewer found the board is hidden, and with more its pose is trusted."""
_AT_REST, _FAR = 0.35, 2.5
"""Canvas pixels of drift: below the first the pose is kept, above the second it is fitted anew."""


class Visibility(StrEnum):
    LOST = "lost"
    MOVING = "moving"
    COVERED = "covered"
    CLEAR = "clear"


@dataclass(frozen=True, eq=False)
class View:
    """One frame's outcome. `look` is set when the board is clear, and is the same object while nothing is read anew."""

    visibility: Visibility = Visibility.LOST
    scene: Scene | None = None
    pose: Pose | None = None
    look: Look | None = None

    def board(self, reference: Reference, zoom: int = 2) -> Image | None:
        """The board alone, straightened."""
        if self.scene is None or self.pose is None:
            return None
        (left, top), (right, bottom) = ((reference.corners_xy[[0, 2]] + 0.5) * zoom).astype(int)
        return self.pose.straighten(self.scene.frame, zoom)[top:bottom, left:right]

    def jpeg(self, reference: Reference, zoom: int = 2) -> bytes | None:
        board = self.board(reference, zoom)
        return None if board is None else encode_jpeg(board, 78)


class Watcher:
    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self.locator, self.reader = Locator(reference), Reader(reference)
        # A pawn leans out of the play area. What moves further away, such as a hand on the board's edge, is no matter.
        self._watched = cv2.dilate(reference.play_area[2::_SHRINK, 2::_SHRINK], np.ones((3, 3)))
        self._pose: Pose | None = None
        self._focus = Focus()
        self._anchors = (reference.anchors_xy // _SHRINK).astype(int).T[::-1]
        self._frame_shape: tuple[int, ...] = ()
        self._t = self._tracked_at = self._search_at = self._still_since = self._read_at = -np.inf
        self._failed_searches = self._readings = 0
        self._previous: Array | None = None
        self._read_from: Array | None = None
        self._look: Look | None = None
        self._settling: Look | None = None
        """The latest look, if it settled everything."""

    def follow(self, pose: Pose) -> None:
        """From now on, the board that lies here is the one in play."""
        self._pose, self._previous, self._look = pose, None, None

    def see(self, frame: Image, t: float, *, settled: bool = False, inking: bool = True) -> View:
        """Take the next frame, at `t` seconds. While the last look has `settled` everything, it is seldom repeated.

        Unless the players are `inking`, which may leave too little to notice, nor is it after a hand has passed.
        """
        if frame.shape != self._frame_shape or t < self._t:
            self._frame_shape, self._pose, self._previous = frame.shape, None, None
            self._search_at = self._tracked_at = -np.inf
            self._look = None
        step, self._t, scene = t - self._t, t, Scene(frame)
        outline, pose = self._outline(frame), self._pose
        self._settling = self._look if self._look and settled else self._settling
        if not (self._look or inking) and self._settling and self._settling.pose is pose:
            self._look = None if self._differs(outline, self._read_from) else self._settling
            settled = True
        if self._look and not self._differs(outline, self._read_from) and not self._reading_due(t, settled):
            self._previous, self._tracked_at = outline, t
            return self._view(scene, self._look)

        if step < SLOW_STEP and t - self._tracked_at < _SEARCH_AFTER and self._moves_in_part(outline):
            self._previous, self._look = outline, None
            return View(Visibility.MOVING, scene, pose)

        if not (pose and self._track(frame, pose)):
            moving = self._previous is not None and self._differs(outline, self._previous)
            self._previous, self._look = outline, None
            worth_a_search = pose is None or not moving or t - self._tracked_at > _SEARCH_AFTER
            if not (worth_a_search and self._search(scene)):
                lost = t - self._tracked_at > _LOST_AFTER
                return View(Visibility.LOST, scene) if lost else View(Visibility.COVERED, scene, pose)
            self._previous = None
        self._tracked_at, self._failed_searches, self._search_at = t, 0, t
        outline = outline if self._pose is pose else self._outline(frame)
        moving, self._previous = self._differs(outline, self._previous), outline
        # A slow camera may show a still table only once.
        if moving and not SLOW_STEP < step < _LOST_AFTER:
            self._look = None
            return View(Visibility.MOVING, scene, self._pose)
        if self._look is None or self._differs(outline, self._read_from):
            self._readings, self._still_since = 0, t
        elif not self._reading_due(t, settled):
            return self._view(scene, self._look)
        assert self._pose is not None
        if self._focus.hunts(self._pose.warp(frame.shape, rough=True)(frame), t):
            self._look = None
            return View(Visibility.MOVING, scene, self._pose)
        self._look = self.reader.look(frame, self._pose)
        self._read_from, self._read_at, self._readings, self._settling = outline, t, self._readings + 1, None
        return self._view(scene, self._look)

    def _reading_due(self, t: float, settled: bool) -> bool:
        if settled:
            return t - self._read_at >= _READ_SETTLED_AFTER
        covered = self._look is not None and self._look.cover >= _HAND
        return t - self._read_at >= _READ_AGAIN_AFTER[-1 if covered else min(self._readings, 3) - 1]

    def _view(self, scene: Scene, look: Look) -> View:
        lying_there = self._t - self._still_since > _PATIENCE and (look.covered & ~look.outside).mean() < 0.3
        if look.cover >= _HAND and not lying_there:
            return View(Visibility.COVERED, scene, self._pose)
        return View(Visibility.CLEAR, scene, self._pose, look)

    def _outline(self, frame: Image) -> Array | None:
        """A coarse logarithmic picture without noise. Exposure and flicker are smooth, and are taken out."""
        if self._pose is None:
            return None
        glimpse = self._pose.warp(frame.shape, _GLIMPSE, rough=True)(frame)
        small = cv2.resize(glimpse, self._watched.shape[::-1], interpolation=cv2.INTER_AREA)
        return motion.detail(small, _SMOOTH)

    def _differs(self, outline: Array | None, other: Array | None) -> bool:
        if outline is None or other is None:
            return True
        changed = cv2.countNonZero(self._watched & motion.changed(outline, other, _CHANGE))
        return changed * _SHRINK**2 > _CHANGED_AREA * READER_PITCH**2

    def _moves_in_part(self, outline: Array | None) -> bool:
        """Whether a hand moves over a board that lies still, so that there is nothing to track."""
        if outline is None or self._previous is None:
            return False
        change = np.abs(outline - self._previous)[*self._anchors].max(axis=1, initial=0)
        return (change > 2 * _CHANGE).sum() >= 3 and (change < _CHANGE / 4).mean() > 0.3

    def _track(self, frame: Image, old: Pose) -> bool:
        """Keep the pose on the board; False if too little of the board shows."""
        matches = align.match(self.reference, old.warp(frame.shape, rough=True)(frame))
        if matches.share < _LEAST_SHARE:
            return False
        if matches.drift < _AT_REST:
            return True
        pose = align.corrected(old, matches, bend=False)
        if pose and matches.drift > _FAR:
            pose = align.refine(self.reference, frame, pose)
        # A slide of exactly one space lines up most of a board's corners; only its kinds give it away.
        doubtful = matches.share < _GOOD_SHARE or matches.drift > _FAR
        if pose is None or (doubtful and not self.locator.lies_at(frame, pose)):
            return False
        self._pose = pose
        return True

    def _search(self, scene: Scene) -> bool:
        if self._t < self._search_at:
            return False
        self._failed_searches += 1
        self._search_at = self._t + min(0.3 * self._failed_searches, 1.2)
        pose = self.locator.find(scene, thorough=self._failed_searches % 4 == 3)
        self._pose = pose or self._pose
        return pose is not None
