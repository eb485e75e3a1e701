"""Follow the pile of turned cards from frame to frame.

The networks run only where the table has changed and lies still. Stray cards and the card under the top one
are remembered, so that neither is ever news.
"""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from common.names import KIND_NAMES
from vision.cards.faces import Face, FaceFinder
from vision.locating.pose import Pose
from vision.locating.reference import Reference
from vision.types import Array, Image

_CELLS_PER_PITCH = 6
_CHANGE = 0.13
"""The change of a cell's logarithm that is no noise. Measured."""
_SIZES = (1.0, 1.6, 0.62)
"""A card's decorations against the board's: the board may be an enlarged copy, or the cards home-made."""
_BUSY_STEP, _TABLE_STEP, _PATIENCE = 0.3, 0.5, 1.0
"""Seconds: between looks at a pile that is not still, and at the rest of the table; and until a doubt is final."""
_SWEPT = 0.4
"""With more than this share of the pile's place in motion, no card can be read there. Measured."""
_FINDING = 2.0
"""Seconds for which the first card of a pile may have lain there before it is found. Measured."""
_GONE = 1.0
"""Seconds for which the pile's place must lie empty."""
_MOST_STRAYS = 20


@dataclass(frozen=True, eq=False)
class Laid:
    """A card that has come to lie. It has no `kind` if it is `square` or unclear."""

    kind: str | None
    square: bool
    picture: Image
    since: float
    """When the pile was last seen without it."""
    hidden_for: float = 0
    """Seconds before it in which another card could have been laid unnoticed."""
    alike: bool = False
    """It shows what the card before it showed, and may be that card moved."""
    elsewhere: bool = False
    """It lies away from the pile."""


@dataclass(frozen=True)
class Pile:
    laid: Laid | None = None
    """The latest card; the same object until there is another."""
    in_view: bool = False
    """Whether it is known that nothing has been laid since."""
    gone: bool = False
    """No card has been seen there for a while, though the place lies still."""
    bare: bool = False
    """And it looks as it did before the first card."""


def _box(mask: Array, margin: int) -> tuple[slice, slice]:
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.s_[max(0, y - margin) : y + height + margin, max(0, x - margin) : x + width + margin]


class PileWatcher:
    def __init__(self, reference: Reference, kinds: list[int | None]) -> None:
        self._reference, self._finder = reference, FaceFinder(reference, kinds)
        self._strays: deque[Face] = deque(maxlen=_MOST_STRAYS)
        self._first: tuple[Image, Pose] | None = None
        self._recalled: deque[Array] = deque()
        self._top: Face | None = None
        self._under: tuple[Face, Array] | None = None
        """The card before, and how the table looked while it was on top."""
        self._may_have_missed = False
        self._stray: Face | None = None
        self._height = 0
        self._radius: float | None = None
        self._new: tuple[Face, float] | None = None
        """A face that has yet to lie still for a second frame, and since when."""
        self._cell = 8
        self._previous = self._scanned = self._at_top = self._calm = self._bare = np.zeros((0, 0, 3), np.float32)
        self._t = self._top_seen_at = self._pile_scan_at = self._table_scan_at = self._pile_moved_at = -np.inf
        self._table_moved_at = -np.inf
        self._laid: Laid | None = None
        self._top_shows = self._pile_was_still = False

    def _coarse(self, frame: Image) -> Array:
        """Logarithmic cells with the smooth part of the light taken out."""
        size = frame.shape[1] // self._cell, frame.shape[0] // self._cell
        halfway = cv2.resize(frame, (2 * size[0], 2 * size[1]), interpolation=cv2.INTER_LINEAR)
        levels = cv2.log(cv2.resize(halfway, size, interpolation=cv2.INTER_AREA).astype(np.float32) + 25)
        return levels - cv2.blur(levels, (9, 9))

    @staticmethod
    def _changed(now: Array, then: Array) -> Array:
        return cv2.inRange(now - then, (-_CHANGE,) * 3, (_CHANGE,) * 3) == 0

    def _around(self, face: Face, reach: float) -> tuple[slice, slice]:
        x, y, half = (value / self._cell for value in (*face.middle, reach * face.diagonal))
        return np.s_[
            max(0, int(y - half)) : max(0, int(y + half + 1)), max(0, int(x - half)) : max(0, int(x + half + 1))
        ]

    def see(self, frame: Image, pose: Pose, t: float, *, hands_off: bool) -> Pile:
        """Take the next frame. With `hands_off` the board, the rest of the table is looked at too."""
        now = self._coarse(frame)
        if now.shape != self._previous.shape or t < self._t:
            self._begin(frame, pose, t)
            now = self._previous
        moving = self._changed(now, self._previous)
        self._previous, self._t = now, t
        faces = self._scan_pile(frame, pose, moving) + self._scan_table(frame, pose, moving, hands_off)
        for face in faces:
            self._recall(face)
        known = [face for face in (*self._strays, self._top) if face]
        self._consider([face for face in faces if not any(map(face.is_same, known))], bool(faces))
        if self._top is None:
            self._top_seen_at = self._top_seen_at if self._new else t - _FINDING
            return Pile(self._laid, in_view=self._new is None)
        place = self._around(self._top, 0.7)
        in_view = self._top_shows and self._new is None and self._changed(now[place], self._at_top[place]).sum() < 3
        self._top_seen_at = t if in_view else self._top_seen_at
        self._calm = now if in_view and moving.sum() < 3 else self._calm
        gone = not self._top_shows and self._new is None and t - self._pile_moved_at > _GONE
        bare = gone and self._changed(now[place], self._bare[place]).mean() < 0.05
        if bare:
            self._top, self._under, self._height = None, None, 0
        return Pile(self._laid, bool(in_view), gone, bool(bare))

    def _begin(self, frame: Image, pose: Pose, t: float) -> None:
        """Whatever lies there at first is no news."""
        self._cell = max(2, round(pose.pitch / _CELLS_PER_PITCH))
        self._previous = self._coarse(frame)
        self._scanned, self._at_top, self._calm, self._bare = (self._previous.copy() for _ in range(4))
        self._top, self._new, self._height = None, None, 0
        self._pile_scan_at = self._table_scan_at = self._table_moved_at = self._pile_moved_at = self._top_seen_at = t
        self._first, self._recalled = (frame, pose), deque(maxlen=_MOST_STRAYS)

    def _recall(self, face: Face) -> None:
        """Look up what lay around this card at first, once for each place."""
        middle, reach = face.xy.mean(axis=0), math.dist(face.xy[0], face.xy[2])
        if self._first and not any(math.dist(middle, done) < reach for done in self._recalled):
            self._recalled.append(middle)
            self._strays += self._finder.find(*self._first, middle - 2.2 * reach, middle + 2.2 * reach, face.radius)

    def _scan(self, frame: Image, pose: Pose, cells: tuple[slice, slice]) -> list[Face]:
        rows, columns = (np.clip([s.start, s.stop], 0, n) for s, n in zip(cells, self._previous.shape, strict=False))
        corners = np.array([[x, y, 1] for x in columns * self._cell for y in rows * self._cell])
        rays = corners @ np.linalg.inv(pose.homography).T
        middle_depth = (
            np.array([*pose.to_frame(self._reference.spaces_xy[:1])[0], 1]) @ np.linalg.inv(pose.homography)[2]
        )
        # Towards the horizon the table is cut off, a few boards away.
        xy = rays[:, :2] / middle_depth / np.maximum(rays[:, 2:] / middle_depth, 0.05)
        xy = xy.clip(-1.5 * max(pose.size), 2.5 * max(pose.size))
        low, high = xy.min(axis=0), xy.max(axis=0)
        self._scanned[cells] = self._previous[cells]
        faces: list[Face] = []
        for radius in [self._radius] if self._radius else [size * self._reference.radius for size in _SIZES]:
            if not faces and (high - low).min() > 3 * radius:
                faces += self._finder.find(frame, pose, low, high, radius)
        return faces

    def _scan_pile(self, frame: Image, pose: Pose, moving: Array) -> list[Face]:
        subject = self._new[0] if self._new else self._top
        if subject is None:
            return []
        cells, close = self._around(subject, 1.3), self._around(subject, 1.0)
        still = moving[close].sum() < 3
        if not still:
            # A hand that has only just arrived has laid nothing yet.
            self._pile_scan_at = self._t if self._pile_was_still else self._pile_scan_at
            self._pile_moved_at = self._t
        self._pile_was_still = bool(still)
        changed = self._changed(self._previous[close], self._scanned[close]).sum() >= 3
        if self._new and subject.kind is not None and still and not changed:
            return [subject]
        # A pile that is not found is tried again now and then, since the picture may only be out of focus.
        step = _PATIENCE if still and not changed else 0 if still else _BUSY_STEP
        swept = moving[close].mean() > _SWEPT if moving[close].size else False
        if not self._new and (swept or self._t - self._pile_scan_at < step or (self._top_shows and not changed)):
            return []
        self._pile_scan_at, faces = self._t, self._scan(frame, pose, cells)
        ours = [self._top] if self._top else []
        if self._under and self._changed(self._previous[close], self._under[1][close]).sum() < 3:
            ours.append(self._under[0])
        shown = next((face for face in faces if any(map(face.is_same, ours))), None)
        self._top_shows = shown is not None
        if shown:
            self._top, self._at_top = shown if shown.kind is not None else self._top, self._previous
        self._new = self._new if any(self._new and face.is_same(self._new[0]) for face in faces) else None
        return faces

    def _scan_table(self, frame: Image, pose: Pose, moving: Array, hands_off: bool) -> list[Face]:
        """Look at what has changed off the track. An arm reaches to the picture's edge, and can wait."""
        self._table_moved_at = self._t if moving.sum() > 20 else self._table_moved_at
        searching = self._top is None or not self._top_shows
        if self._new or self._t - self._table_scan_at < (_BUSY_STEP if searching else _TABLE_STEP):
            return []
        if not (hands_off or self._top is None):
            return []
        self._table_scan_at = self._t
        changed = self._changed(self._previous, self._scanned).astype(np.uint8)
        track = cv2.convexHull((pose.to_frame(self._reference.spaces_xy) / self._cell).round().astype(np.int32))
        cv2.fillConvexPoly(changed, track, 0)
        cv2.polylines(changed, [track], True, 0, _CELLS_PER_PITCH)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(changed, np.ones((3, 3))))
        calm, faces = self._t - self._table_moved_at > _PATIENCE, []
        for label in range(1, count):
            if stats[label, cv2.CC_STAT_AREA] < 1.5 * _CELLS_PER_PITCH**2:
                continue
            blob = labels == label
            to_the_edge = blob[[0, -1]].any() or blob[:, [0, -1]].any()
            if (calm or not to_the_edge) and (moving & blob).sum() < 0.05 * blob.sum():
                faces += self._scan(frame, pose, _box(blob, _CELLS_PER_PITCH * 3 // 2))
        return faces

    def _consider(self, news: list[Face], scanned: bool) -> None:
        if not news:
            self._new = None if scanned else self._new
            return
        waiting, top = self._new, self._top
        face = next((face for face in news if waiting and face.is_same(waiting[0])), None)
        if face is None or waiting is None:
            self._new = min(news, key=lambda face: _apart(face, top) if top else 0), self._t
            return
        if face.kind is not None and face.kind == waiting[0].kind:
            self._lay(face, KIND_NAMES[face.kind])
        elif self._t - waiting[1] >= (_PATIENCE if face.pointing else _BUSY_STEP):
            self._lay(face, None)
        else:
            self._new = face, waiting[1]

    def _was_only_moved(self, face: Face, top: Face) -> bool:
        """A card under a new one stays where it was. What showed of it beside the new one must look as before."""
        sliver = np.zeros(self._previous.shape[:2], np.uint8)
        for card, grown, value in ((top, 1.6, 1), (face, 2.2, 0)):
            middle = card.frame_xy.mean(axis=0)
            outline = (middle + grown * (card.frame_xy - middle)) / self._cell - 0.5
            cv2.fillConvexPoly(sliver, (16 * outline).round().astype(np.int32), value, shift=4)
        changed = self._changed(self._previous, self._at_top)
        # If the rest of the table has changed too, the focus or the lamp has, and the sliver says nothing.
        return bool(sliver.sum() >= 3 and changed[sliver > 0].mean() > 0.5 and changed.mean() < 0.03)

    def _lay(self, face: Face, kind: str | None) -> None:
        top, self._new = self._top, None
        self._finder.learn(face)
        alike = top is not None and face.is_alike(top)
        apart = top is not None and _apart(face, top) > 2 and self._top_shows
        # One card is no pile yet, and two in another place are a new one.
        elsewhere = apart and self._height > 1 and not (self._stray and _apart(face, self._stray) < 2)
        unread = self._laid is not None and self._laid.kind is None
        if top is None or apart or not alike or (unread and kind) or not self._was_only_moved(face, top):
            since, missed, self._may_have_missed = self._top_seen_at, self._may_have_missed, False
            self._laid = Laid(
                kind,
                not face.pointing,
                face.picture,
                since,
                np.inf if missed else self._t - since,
                alike and not apart,
                elsewhere,
            )
        else:
            self._may_have_missed = True
        if apart and top:
            self._stray = face if elsewhere else None
            self._strays.append(face if elsewhere else top)
        if elsewhere:
            return
        # What lay on this spot at first is covered now.
        self._strays = deque((stray for stray in self._strays if _apart(face, stray) > 1), _MOST_STRAYS)
        self._under = None if apart or top is None else (top, self._calm)
        self._height = 1 if apart else self._height + 1
        self._top, self._at_top, self._top_shows, self._radius = face, self._previous, True, face.radius


def _apart(one: Face, other: Face) -> float:
    """The distance of two cards in the frame, in diagonals between decorations."""
    return math.dist(one.middle, other.middle) / one.diagonal
