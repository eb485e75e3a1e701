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
from vision.pieces.own_blank import OwnBlank
from vision.pieces.reader import Reader
from vision.pieces.reading import RawReading
from vision.types import Array, Image

SLOW_STEP = 0.4
"""A camera is slow if its frames are this many seconds apart."""
_GLIMPSE, _SHRINK = 0.5, 4
"""Change is looked for on a thumbnail: the canvas is warped at this zoom, and averaged to cells this wide."""
_SMOOTH = 13
"""A change of light is smooth over this many pixels of the thumbnail, which is about two spaces."""
_CHANGE, _CHANGED_AREA = 0.12, 0.08
"""The board has changed if the logarithm of its light differs by this much, over this many square spaces. Measured."""
_NO_CHANGE, _LEAST_UNCHANGED = _CHANGE / 4, 0.5
"""The board itself lies still if at least this share of its anchors changes by less than this much."""
_UNDER_A_HAND, _HAND_PAUSES = 0.1, 0.45
"""A hand is over the board if this share of the anchors has changed since it lay open. A move changes fewer.

The board is then read only once it has been still for this many seconds. Measured.
"""
_READ_AGAIN_AFTER = (0.15, 0.25, 1.0)
"""A still scene is read again after these numbers of seconds. The last one repeats."""
_READ_SETTLED_AFTER = 8.0
"""Once nothing is in doubt, it is read again after this many seconds, in case a change was too slight to notice."""
_PATIENCE, _SMALL_THING = 2.0, 0.3
"""After this many seconds the board is read as it is: out of focus, or around a thing that covers this share of it."""
_SEARCH_AFTER, _LOST_AFTER = 1.5, 3.0
"""A hidden board is searched for after the first number of seconds, and counts as lost after the second."""
_SEARCH_PAUSE, _LONGEST_PAUSE = 0.3, 1.2
"""Each failed search adds this many seconds to the pause before the next, up to this limit."""
_THOROUGH_EVERY, _FIRST_THOROUGH = 4, 3
"""A thorough search is slow, so only one search in this many is thorough, beginning with this one."""
_AT_REST, _FAR = 0.35, 2.5
"""The pose is kept below the first drift, in canvas pixels, and is refined from scratch above the second."""


class Visibility(StrEnum):
    LOST = "lost"
    MOVING = "moving"
    COVERED = "covered"
    CLEAR = "clear"


@dataclass(frozen=True, eq=False)
class View:
    """One frame's outcome. `raw` is set when the board is clear, and is the same object while nothing is read anew."""

    visibility: Visibility = Visibility.LOST
    scene: Scene | None = None
    pose: Pose | None = None
    raw: RawReading | None = None
    shows_board: bool = True
    """False if the board was not recognised in this frame. A `pose` is then only where it lay before."""
    is_too_soft: bool = False
    """The picture is so blurred that its print passes for pawns."""

    @property
    def legible(self) -> RawReading | None:
        """The reading, unless it is good only for advice on the view."""
        return None if self.is_too_soft else self.raw

    def board(self, reference: Reference, zoom: int = 2) -> Image | None:
        """Return the board alone, straightened."""
        if self.scene is None or self.pose is None:
            return None
        (left, top), (right, bottom) = ((reference.corners_xy[[0, 2]] + 0.5) * zoom).astype(int)
        return self.pose.straighten(self.scene.frame, zoom)[top:bottom, left:right]

    def jpeg(self, reference: Reference, zoom: int = 2) -> bytes | None:
        board = self.board(reference, zoom)
        return None if board is None else encode_jpeg(board)


class Watcher:
    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self.locator, self.reader = Locator(reference), Reader(reference)
        # A pawn leans out of the play area. What moves further away, such as a hand on the board's edge, is no matter.
        middles, (columns, rows) = slice(_SHRINK // 2, None, _SHRINK), np.array(reference.size) // _SHRINK
        self._watched = cv2.dilate(reference.play_area[middles, middles][:rows, :columns], np.ones((3, 3)))
        self._pose: Pose | None = None
        self._is_found = False
        self._focus = Focus(reference, _PATIENCE)
        self._rough: tuple[Pose, Image] | None = None
        self._anchors = np.minimum(reference.anchors_xy // _SHRINK, (columns - 1, rows - 1)).astype(int).T[::-1]
        self._frame_shape: tuple[int, ...] = ()
        self._t = self._tracked_at = self._search_at = self._still_since = self._read_at = -np.inf
        self._moved_at = -np.inf
        self._failed_searches = self._readings = 0
        self._previous: Array | None = None
        """The thumbnail of the frame before."""
        self._read_from: Array | None = None
        """The thumbnail of the frame that was last read."""
        self._was_open = False
        """Whether nothing covered the board when it was last read."""
        self._raw: RawReading | None = None
        self._settling: RawReading | None = None
        """The latest reading, if it left nothing in doubt."""

    def follow(self, pose: Pose) -> None:
        """Follow the board that lies at this pose from now on."""
        self._pose, self._previous, self._raw = pose, None, None
        self.reader.blank = OwnBlank(self.reference)

    def see(self, frame: Image, t: float, *, settled: bool = False, inking: bool = True) -> View:
        """Take the next frame, at `t` seconds. While the last reading has `settled` everything, it is seldom repeated.

        Unless the players are `inking`, which may leave too little to notice, nor is it after a hand has passed.
        """
        if frame.shape != self._frame_shape or t < self._t:
            self._start_again(frame.shape)
        step, self._t, self._rough = t - self._t, t, None
        scene, thumbnail, pose = Scene(frame), self._thumbnail(frame), self._pose
        settled = self._recall(thumbnail, settled=settled, inking=inking)
        if self._raw and not self._differs(thumbnail, self._read_from) and not self._reading_due(settled):
            self._previous, self._tracked_at = thumbnail, t
            return self._view(scene, self._raw)

        lately_tracked = t - self._tracked_at < _SEARCH_AFTER
        if step < SLOW_STEP and lately_tracked and self._moves_in_part(thumbnail):
            self._previous = thumbnail
            return self._moving(scene)
        if step < SLOW_STEP and self._has_paused(thumbnail):
            self._previous = thumbnail
            return View(Visibility.COVERED, scene, pose, shows_board=self._is_found)

        self._is_found = bool(pose and self._track(frame, pose)) or self._find_again(scene, thumbnail)
        if not self._is_found and t - self._tracked_at > _LOST_AFTER:
            return View(Visibility.LOST, scene, shows_board=False)
        if not self._is_found:
            return View(Visibility.COVERED, scene, pose, shows_board=False)
        self._tracked_at, self._failed_searches, self._search_at = t, 0, t
        if self._pose is not pose:
            thumbnail = self._thumbnail(frame)
        moving, self._previous = self._differs(thumbnail, self._previous), thumbnail
        # A slow camera may show a still table only once.
        is_slow = SLOW_STEP < step < _LOST_AFTER
        if moving and not is_slow:
            return self._moving(scene)
        return self._read(scene, thumbnail, settled)

    def _recall(self, thumbnail: Array | None, *, settled: bool, inking: bool) -> bool:
        """Reuse a reading that settled everything, if a hand has left the board as it was. Return the new `settled`."""
        if self._raw and settled:
            self._settling = self._raw
        if self._raw or inking or self._settling is None or self._settling.pose is not self._pose:
            return settled
        self._raw = None if self._differs(thumbnail, self._read_from) else self._settling
        return True

    def _start_again(self, frame_shape: tuple[int, ...]) -> None:
        """Forget the pose, because the frames now come from another camera or from one that was turned."""
        self._frame_shape, self.reader.blank = frame_shape, OwnBlank(self.reference)
        self._pose = self._previous = self._raw = None
        self._search_at = self._tracked_at = -np.inf

    def _moving(self, scene: Scene) -> View:
        self._raw, self._moved_at = None, self._t
        return View(Visibility.MOVING, scene, self._pose)

    def _find_again(self, scene: Scene, thumbnail: Array | None) -> bool:
        """Search for a board that cannot be tracked, unless a hand that moves has only just hidden it."""
        moving = self._previous is not None and self._differs(thumbnail, self._previous)
        self._previous, self._raw = thumbnail, None
        worth_a_search = self._pose is None or not moving or self._t - self._tracked_at > _SEARCH_AFTER
        if not (worth_a_search and self._search(scene)):
            return False
        self._previous = None
        return True

    def _read(self, scene: Scene, thumbnail: Array | None, settled: bool) -> View:
        """Read a board that lies still at its pose, unless the last reading is recent enough."""
        assert self._pose is not None
        if self._raw is None or self._differs(thumbnail, self._read_from):
            self._readings, self._still_since = 0, self._t
        elif not self._reading_due(settled):
            return self._view(scene, self._raw)
        frame = scene.frame
        if self._focus.hunts(self._roughly(frame, self._pose), self._t):
            return self._moving(scene)
        self._raw, self._settling = self.reader.read(frame, self._pose), None
        self._read_from, self._read_at, self._was_open = thumbnail, self._t, not self._raw.is_covered
        self._readings += 1
        return self._view(scene, self._raw)

    def _reading_due(self, settled: bool) -> bool:
        age = self._t - self._read_at
        if settled:
            return age >= _READ_SETTLED_AFTER
        if self._raw and self._raw.is_covered:
            return age >= _READ_AGAIN_AFTER[-1]
        return age >= _READ_AGAIN_AFTER[min(self._readings, len(_READ_AGAIN_AFTER)) - 1]

    def _view(self, scene: Scene, raw: RawReading) -> View:
        has_lain = self._t - self._still_since > _PATIENCE
        can_read_around = has_lain and (raw.covered & ~raw.outside).mean() < _SMALL_THING
        if raw.is_covered and not can_read_around:
            return View(Visibility.COVERED, scene, self._pose)
        return View(Visibility.CLEAR, scene, self._pose, raw, is_too_soft=self._focus.is_too_soft)

    def _thumbnail(self, frame: Image) -> Array | None:
        """Return a coarse logarithmic picture of the board, without noise, exposure and flicker."""
        if self._pose is None:
            return None
        glimpse = self._pose.warp(frame.shape, _GLIMPSE, rough=True)(frame)
        # OpenCV shrinks by a whole factor fifteen times as fast as by any other. Measured.
        (rows, columns), factor = self._watched.shape, round(_GLIMPSE * _SHRINK)
        small = cv2.resize(glimpse[: factor * rows, : factor * columns], (columns, rows), interpolation=cv2.INTER_AREA)
        return motion.detail(small, _SMOOTH)

    def _differs(self, thumbnail: Array | None, other: Array | None) -> bool:
        if thumbnail is None or other is None:
            return True
        changed = cv2.countNonZero(self._watched & motion.changed(thumbnail, other, _CHANGE))
        return changed * _SHRINK**2 > _CHANGED_AREA * READER_PITCH**2

    def _moves_in_part(self, thumbnail: Array | None) -> bool:
        """Return whether a hand moves over a board that lies still, so that there is nothing to track."""
        if thumbnail is None or self._previous is None:
            return False
        unchanged = (self._at_anchors(thumbnail, self._previous) < _NO_CHANGE).mean()
        return unchanged > _LEAST_UNCHANGED and self._differs(thumbnail, self._previous)

    def _has_paused(self, thumbnail: Array | None) -> bool:
        """Return whether a hand has only just stopped over the board."""
        if thumbnail is None or self._read_from is None or not self._was_open:
            return False
        has_just_stopped = self._t - self._moved_at < _HAND_PAUSES and not self._differs(thumbnail, self._previous)
        return has_just_stopped and (self._at_anchors(thumbnail, self._read_from) > _CHANGE).mean() > _UNDER_A_HAND

    def _at_anchors(self, thumbnail: Array, other: Array) -> Array:
        """Return how much two thumbnails differ at each anchor."""
        return np.asarray(np.abs(thumbnail[*self._anchors] - other[*self._anchors]).max(axis=1, initial=0))

    def _roughly(self, frame: Image, pose: Pose) -> Image:
        """Return a rough canvas of the present frame. Tracking and the check of the focus share it."""
        if self._rough is None or self._rough[0] is not pose:
            self._rough = pose, pose.warp(frame.shape, rough=True)(frame)
        return self._rough[1]

    def _track(self, frame: Image, old: Pose) -> bool:
        """Keep the pose on the board. Return False if too little of the board shows."""
        matches = align.match(self.reference, self._roughly(frame, old))
        if matches.share < align.LEAST_SHARE:
            return False
        if matches.drift < _AT_REST:
            return True
        pose = align.corrected(old, matches, bend=False)
        if pose and matches.drift > _FAR:
            pose = align.refine(self.reference, frame, pose)
        # A slide of exactly one space lines up most of a board's corners; only its kinds give it away.
        doubtful = matches.share < align.SURE_ANCHORS or matches.drift > _FAR
        if pose is None or (doubtful and not self.locator.lies_at(frame, pose)):
            return False
        self._pose = pose
        return True

    def _search(self, scene: Scene) -> bool:
        if self._t < self._search_at:
            return False
        self._failed_searches += 1
        self._search_at = self._t + min(_SEARCH_PAUSE * self._failed_searches, _LONGEST_PAUSE)
        pose = self.locator.find(scene, thorough=self._failed_searches % _THOROUGH_EVERY == _FIRST_THOROUGH)
        self._pose = pose or self._pose
        return pose is not None
