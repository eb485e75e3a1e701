"""What has changed on the board since an earlier look. Spaces are indexed from 0."""

import cv2
import numpy as np

from vision.locating import align
from vision.locating.reference import Reference
from vision.networks.planes import READER_PITCH
from vision.pieces.reading import Look
from vision.types import Array

_SAME_LEVELS = 26
"""Grey levels by which two looks at one thing may differ. Measured."""
_INK_LEVELS, _INK_PIXELS = 20, 22
"""A stroke darkens this many pixels by this many levels. Measured."""
_REACH = 13
_DISC = np.hypot(*np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]) <= _REACH


class SpaceChanges:
    def __init__(self, reference: Reference) -> None:
        self._xy = reference.spaces_xy
        self._kept = np.zeros((len(self._xy), 9, 9, 3), np.int16)

    def _patches(self, look: Look) -> Array:
        return align.patches(cv2.blur(look.canvas, (4, 4)), self._xy, 12, 3).astype(np.int16)

    def keep(self, look: Look, which: Array) -> None:
        self._kept[which] = self._patches(look)[which]

    def unchanged(self, look: Look) -> Array:
        change = np.abs(self._patches(look) - self._kept)[:, 1:-1, 1:-1].max(axis=3).reshape(len(self._xy), -1)
        return np.sort(change, axis=1)[:, -3] < _SAME_LEVELS


class TopChanges:
    def __init__(self, reference: Reference) -> None:
        area = cv2.fillPoly(0 * reference.valid, [reference.top_xy.round().astype(np.int32)], 1)
        left, top, width, height = cv2.boundingRect(area)
        self._box = np.s_[top : top + max(height, 1), left : left + max(width, 1)]
        self._area = area[self._box] > 0
        self._kept: Array | None = None

    def _clutter(self, look: Look) -> Array:
        """How far each pixel lies from the colour of the top's icing."""
        top = look.canvas[self._box]
        icing = np.median(top[::3, ::3][self._area[::3, ::3]], axis=0) if self._area[::3, ::3].any() else np.zeros(3)
        away = cv2.absdiff(cv2.blur(top, (3, 3)), np.array([*icing, 0], np.float64))
        return np.maximum.reduce(cv2.split(away)).astype(np.int16)

    def keep(self, look: Look) -> None:
        self._kept = cv2.dilate(self._clutter(look), np.ones((3, 3)))

    def has_grown(self, look: Look) -> bool | None:
        """Whether something new stands there; None if no look was kept."""
        if self._kept is None:
            return None
        grown = (self._clutter(look) - self._kept)[self._area] > 1.5 * _SAME_LEVELS
        return bool(grown.sum() > 0.1 * READER_PITCH**2)


class InkChanges:
    """Ink only darkens, so each space's cleanest view in this game is the best blank there is."""

    def __init__(self, reference: Reference) -> None:
        self._xy = reference.spaces_xy
        self._cleanest = np.zeros((len(self._xy), 2 * _REACH + 1, 2 * _REACH + 1, 3), np.int16)

    def forget(self, index: int) -> None:
        """The next view of this space counts as clean."""
        self._cleanest[index] = 0

    def darkened(self, look: Look) -> Array:
        """The cleanest view is thickened by a pixel, so that a board which has slipped a little shows no false ink."""
        smooth = cv2.blur(look.canvas, (2, 2))
        now = align.patches(smooth, self._xy, _REACH).astype(np.int16)
        loss = (self._cleanest - now)[:, _DISC]
        loss = loss - np.quantile(loss[:, ::5], 0.15, axis=1, keepdims=True).clip(0)
        darkened = (loss.max(axis=2) > _INK_LEVELS).sum(axis=1) >= _INK_PIXELS
        clean = ~darkened & ~look.covered & (look.occluded < 0.5) & (look.pawns.present < 0.5)
        self._cleanest[clean] = align.patches(cv2.erode(smooth, np.ones((3, 3))), self._xy[clean], _REACH)
        return darkened & (look.pawns.present < 0.5)
