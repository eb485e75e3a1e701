"""Follow the pile of turned cards in the table's plane.

The networks run only where the table has changed and lies still. A card that lies otherwise than the one before is
reported with the likelihood that it is that one, moved; whether it is new is for the tracker to say.
"""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from common.names import DECK_SIZE
from vision import motion
from vision.cards import cues, pinch
from vision.cards.faces import SAME_CORNERS, Face, FaceFinder
from vision.cards.fingertip import fingertip
from vision.cards.window import Window
from vision.locating.pose import Pose
from vision.locating.reference import Reference
from vision.networks.planes import READER_PITCH
from vision.observations import CardObservation, PileObservation
from vision.types import Array, Image

_RADIUS = 5.0
"""A decoration has a radius of this many pixels in the windows that are watched."""
_SMOOTH, _CHANGE, _CHANGED_AREA = 15, 0.16, 0.5 * _RADIUS**2
"""Light is smooth over the first number of pixels.

A window has changed if the logarithm of its light differs by the second value, over the third area. Measured.
"""
_SIZES = (1.0, 1.6, 0.62)
"""The sizes at which a card's decorations are looked for, over the board's.

The board may be an enlarged copy, or the cards home-made.
"""
_SPREAD = 5.0
"""The next card lands within this many radii beyond the top card's corners."""
_HAND_BEYOND = 0.9 * _SPREAD
"""A change further than this many radii beyond those corners is a hand, and no card."""
_TABLE_REACH = 12 * READER_PITCH
"""A pile is looked for within this many canvas pixels of the board, which is an arm's reach."""
_SEARCH_STEP, _SURVEY_STEP, _RETRY = 0.25, 1.0, 1.0
"""The seconds between searches: while a card is awaited, around a pile that lies open, and for a hidden pile."""
_PATIENCE = 1.5
"""An unclear card beside a hand is reported after this many seconds, since a finger can pass for a decoration."""
_REFOCUSING = 0.4
"""With no hand near it is reported after this many seconds, since the camera may have focused on the hand."""
_OTHER_SHAPE = 0.8
"""A face is no card of this deck if a side differs from the top card's by this many radii. Measured."""
_GONE = 1.0
"""The pile is gone once its place has lain empty for this many seconds."""
_STILL_POSSIBLE = 0.05
"""A corner that seemed to show may have been the old card's, so the fingertip is on it with this likelihood."""
_FINDING = 2.0
"""A card away from the pile may have lain there for this many seconds before it is found. Measured."""
_BARE_SHARE, _BARE_TINT = 0.04, 0.2
"""The pile's place is bare if less than this share of it has changed since before the first card.

The logarithm of its mean colour must also agree within the second value, since a flat hand has as little detail as a
plain table.
"""
_CARD_AREA, _STILL_SHARE = 12 * _RADIUS**2, 0.05
"""A card changes at least this many pixels of a window. It lies still if less than this share of them moves."""
_BOX_MARGIN = 3
"""A card is looked for within this many radii around a change on the table."""
_CARD_MARGIN = 2.1
"""A card and its shadow reach this many radii beyond the middles of its decorations. Measured."""
_ON_THE_PILE = 0.7 * _CARD_MARGIN
"""The card alone reaches this many radii. Its shadow moves with the hand."""


def _differs(now: Array, then: Array, mask: Image) -> bool:
    return cv2.countNonZero(cv2.bitwise_and(motion.changed(now, then, _CHANGE), mask)) > _CHANGED_AREA


def _has_more_than(face: Face, box: Array) -> bool:
    """Return whether a changed area of this size holds more than the card, such as a hand."""
    return bool(box.max() > face.diagonal + 2 * (_HAND_BEYOND + _BOX_MARGIN) * face.radius)


def _without(face: Face, mask: Image, window: Window) -> Image:
    """Return the mask without the card and its shadow."""
    corners = window.within(face.xy).round().astype(np.int32)
    rest = cv2.fillConvexPoly(mask.copy(), corners, 0)
    return cv2.polylines(rest, [corners], True, 0, round(2 * _CARD_MARGIN * face.radius * window.zoom))


@dataclass
class _Place:
    """The place on the table where the pile lies. The arrays are pictures of it, filtered by `motion.detail`."""

    window: Window
    mask: Image
    open: Array
    """The place when it was last seen uncovered, with the top card or with nothing on it."""
    open_picture: Image
    piled: Array
    """The place when the top card was last seen uncovered."""
    scanned: Array
    previous: Array
    scanned_at: float
    moved_at: float
    has_face: bool = True
    bare: bool = False
    was_bare: bool = False
    """Whether the place was empty when it was last seen uncovered."""
    emptied: bool = False
    """It has lain bare for long enough to count as a shuffle, and no card has lain open there since."""


class _SearchArea:
    """The rest of the table, where a first card may come to lie."""

    def __init__(self, reference: Reference, frame: Image, pose: Pose) -> None:
        self.window = Window.of_table(pose, frame.shape, _RADIUS / reference.radius, _TABLE_REACH)
        self.looked_at = -math.inf
        self.again: list[tuple[Array, Array]] = []
        """A box with an unclear card, to be looked at once more."""
        track = cv2.convexHull(self.window.within(reference.spaces_xy).round().astype(np.int32))
        self._beside = np.full(self.window.size[::-1], 255, np.uint8)
        cv2.fillConvexPoly(self._beside, track, 0)
        cv2.polylines(self._beside, [track], True, 0, round(2 * READER_PITCH * self.window.zoom))
        self._scanned = self._previous = motion.detail(self.window.picture(frame, pose), _SMOOTH)

    def changes(self, picture: Image, known: Image | None) -> list[tuple[Array, Array]]:
        """Return boxes on the canvas around what has changed and lies still, outside the `known` mask.

        Each is given once.
        """
        now, previous = motion.detail(picture, _SMOOTH), self._previous
        self._previous = now
        changed = motion.changed(now, self._scanned, _CHANGE) & self._beside
        changed = changed if known is None else changed & ~known
        if cv2.countNonZero(changed) < _CHANGED_AREA * 4:
            return []
        moving, boxes, margin = motion.changed(now, previous, _CHANGE) > 0, [], round(_BOX_MARGIN * _RADIUS)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(changed, np.ones((7, 7))))
        for label in (label for label in range(1, count) if stats[label, cv2.CC_STAT_AREA] > _CARD_AREA):
            x, y, width, height, area = stats[label].tolist()
            box = np.s_[max(0, y - margin) : y + height + margin, max(0, x - margin) : x + width + margin]
            if (moving[box] & (labels[box] == label)).sum() < _STILL_SHARE * area:
                self._scanned = self._scanned.copy()
                self._scanned[box] = now[box]
                low, high = self.window.on_canvas(np.array([[x, y], [x + width, y + height]]) + [[-margin], [margin]])
                boxes.append((low, high))
        return boxes


class PileWatcher:
    def __init__(self, reference: Reference, finder: FaceFinder) -> None:
        self._reference, self._finder = reference, finder
        self._cake = (reference.corners_xy.mean(axis=0) + reference.spaces_xy.mean(axis=0)) / 2
        self._first: tuple[Image, Pose] | None = None
        self._area: _SearchArea | None = None
        self._place: _Place | None = None
        self._faces: deque[Face] = deque(maxlen=2)
        """The card under the top one, and the top card."""
        self._strays: deque[Face] = deque(maxlen=DECK_SIZE)
        self._doubtful: tuple[Face, float] | None = None
        self._card: CardObservation | None = None
        self._t = self._seen_at = -math.inf

    @property
    def is_too_far(self) -> bool:
        """Whether the latest cards were too small in the picture to be read."""
        return bool(self._faces) and all(face.is_too_small for face in self._faces)

    def see(self, frame: Image, pose: Pose, t: float, *, hands_off: bool) -> PileObservation:
        """Take the next frame. While the board is clear (`hands_off`), the rest of the table is searched too."""
        if self._first is None or self._area is None or frame.shape != self._first[0].shape or t < self._t:
            # Whatever lies there at first is no news.
            self._first, self._area, self._place = (frame, pose), _SearchArea(self._reference, frame, pose), None
            self._seen_at = t
        self._t = t
        if self._place:
            self._watch(self._place, frame, pose)
        if self._place is None or hands_off:
            self._search(self._area, frame, pose)
        place = self._place
        if place is None:
            self._seen_at = t - _FINDING
            return PileObservation(self._card, in_view=hands_off)
        gone = not place.has_face and t - place.moved_at > _GONE
        place.emptied = place.was_bare and (place.emptied or gone)
        return PileObservation(self._card, self._seen_at == t, gone, gone and place.bare)

    def _watch(self, place: _Place, frame: Image, pose: Pose) -> None:
        """Compare the pile's place with earlier frames, and scan it once it has changed and lies still."""
        window, t = place.window, self._t
        window.keep(t, picture := window.picture(frame, pose))
        now, previous = motion.detail(picture, _SMOOTH), place.previous
        place.previous = now
        if not _differs(now, place.open, place.mask):
            self._seen_at, place.has_face, place.bare = t, not place.was_bare, place.was_bare
            return
        if _differs(now, previous, place.mask):
            place.moved_at = t
            return
        waiting = self._doubtful is not None and t - place.scanned_at >= _REFOCUSING
        if _differs(now, place.scanned, place.mask) or waiting or t - place.scanned_at > _RETRY:
            place.scanned, place.scanned_at = now, t
            self._scan(place, picture, frame, pose)

    def _scan(self, place: _Place, picture: Image, frame: Image, pose: Pose) -> None:
        """Decide whether the place shows a new card, an old one, the bare table, or something that hides it."""
        window, now, top = place.window, place.scanned, self._faces[-1]
        place.bare = self._is_bare(place, picture, pose)
        faces = [] if place.bare else self._faces_at(window, frame, pose)
        place.has_face = bool(faces)
        known = [face for face in faces if self._is_known(face, place)]
        hand = _differs(now, place.open, ~window.disc(top.middle, top.diagonal / 2 + _HAND_BEYOND * top.radius))
        others = (face for face in faces if face not in known)
        if news := [face for face in others if (face.is_clear and not hand) or self._is_new(face, place, picture)]:
            if self._is_ripe(face := min(news, key=lambda face: face.misfit), hand=hand):
                self._report(face, window, frame, pose)
            return
        self._doubtful = None
        if known or place.bare:
            place.open, place.open_picture, place.was_bare = now, picture, place.bare
            place.piled = place.piled if place.bare else now
            self._seen_at = self._t

    def _faces_at(self, window: Window, frame: Image, pose: Pose) -> list[Face]:
        low, high = window.on_canvas(np.array([(0, 0), window.size]))
        faces = self._finder.find(frame, pose, low, high, self._faces[-1].radius)
        return [face for face in faces if not any(map(face.is_same, self._strays))]

    def _is_known(self, face: Face, place: _Place) -> bool:
        is_old = face.is_same(self._faces[-1]) or self._is_uncovered(face, place)
        return is_old and not self._is_drawn_again(face, place)

    def _surroundings(self, face: Face, place: _Place) -> float | None:
        """Return how much the old top card's place still looks as it did, wherever this face leaves it open."""
        window, top = place.window, self._faces[-1]
        mask = window.disc(top.middle, top.diagonal / 2 + _ON_THE_PILE * top.radius)
        return cues.surroundings_alike(place.open, place.previous, _without(face, mask, window))

    def _is_uncovered(self, face: Face, place: _Place) -> bool:
        """Return whether this is the card that lay under the top one, which has been taken away."""
        alike = self._surroundings(face, place) if face.is_same(self._faces[0]) else None
        return alike is not None and alike < cues.UNDISTURBED

    def _is_drawn_again(self, face: Face, place: _Place) -> bool:
        """Return whether an old card has been drawn again after a shuffle, and lies just where it lay before.

        In that case the cards that lay under it are gone.

        They are still there if the place only seemed bare, under a hand of the table's colour.
        """
        around = _without(face, place.mask, place.window)
        alike = cues.surroundings_alike(place.piled, place.previous, around) if place.emptied else None
        return alike is not None and alike < cues.UNDISTURBED

    def _is_new(self, face: Face, place: _Place, picture: Image) -> bool:
        """Return whether a face beside a hand is a new card.

        Corners of several old cards may pass for one, but those showed before and give another shape.
        """
        window, top = place.window, self._faces[-1]
        old = pinch.shows(place.open_picture, picture, window.within(face.xy), face.radius * window.zoom)
        misshapen = np.abs(face.sides - top.sides).max() > _OTHER_SHAPE * top.radius and face.misfit > top.misfit
        return old < SAME_CORNERS and not misshapen

    def _before(self, window: Window, pose: Pose) -> list[Image]:
        """Return the window as the first frame showed it: once if the camera has moved since, and once if the board
        has.
        """
        assert self._first
        frame, first_pose = self._first
        unwatched = Window(window.low, window.size, window.zoom)
        return [unwatched.picture(frame, one) for one in ((pose,) if first_pose is pose else (first_pose, pose))]

    def _is_bare(self, place: _Place, picture: Image, pose: Pose) -> bool:
        mask = place.window.disc(self._faces[-1].middle, self._faces[-1].diagonal / 2 + self._faces[-1].radius)
        for before in self._before(place.window, pose):
            share = cv2.mean(motion.changed(place.previous, motion.detail(before, _SMOOTH), _CHANGE), mask)[0] / 255
            then, now = (np.log(np.array(cv2.mean(one, mask)[:3]) + motion.BLACK_LEVEL) for one in (before, picture))
            if share < _BARE_SHARE and np.abs(now - then).max() < _BARE_TINT:
                return True
        return False

    def _search(self, area: _SearchArea, frame: Image, pose: Pose) -> None:
        """Look for a card wherever else the table has changed."""
        place, window = self._place, area.window
        has_a_pile = place is not None and place.has_face and not area.again
        due = self._t - area.looked_at >= (_SURVEY_STEP if has_a_pile else _SEARCH_STEP)
        if due or not place:
            window.keep(self._t, window.picture(frame, pose))
        if not due:
            return
        area.looked_at, top = self._t, self._faces[-1] if self._faces else None
        known = window.disc(top.middle, top.diagonal / 2 + _SPREAD * top.radius) if place and top else None
        boxes, area.again = area.changes(window.frames[-1][1], known) + area.again, []
        for box in boxes:
            if self._finds_a_card(area, box, frame, pose):
                return

    def _finds_a_card(self, area: _SearchArea, box: tuple[Array, Array], frame: Image, pose: Pose) -> bool:
        """Report a new card in this box, and return whether there was one.

        The top card may also have been pushed there.
        """
        (low, high), place, top = box, self._place, self._faces[-1] if self._faces else None
        radii = [top.radius] if top else [size * self._reference.radius for size in _SIZES]
        found = (self._finder.find(frame, pose, low, high, radius) for radius in radii)
        for face in next(filter(None, found), []):
            if top and place and face.is_same(top):
                self._faces[-1] = face
                self._settle(face, frame, pose)
            elif self._lay_there_before(face, area.window, area.window.frames[-1][1], pose):
                continue
            elif not self._is_ripe(face, hand=not face.is_clear or _has_more_than(face, high - low)):
                area.again = [box]
            else:
                self._strays.extend([top] if top and place and place.has_face else [])
                self._seen_at = min(self._seen_at, self._t - _FINDING)
                self._report(face, area.window, frame, pose)
                return True
        return False

    def _lay_there_before(self, face: Face, window: Window, picture: Image, pose: Pose) -> bool:
        xy, radius = window.within(face.xy), face.radius * window.zoom
        at_first = any(
            pinch.shows(before, picture, xy, radius) >= SAME_CORNERS for before in self._before(window, pose)
        )
        return at_first or any(map(face.is_same, (*self._strays, *self._faces)))

    def _is_ripe(self, face: Face, *, hand: bool) -> bool:
        if self._doubtful is None or not face.is_same(self._doubtful[0]):
            self._doubtful = face, self._t
        waited = self._t - self._doubtful[1]
        if hand:
            return (face.is_clear and not face.may_be_held) or waited >= _PATIENCE
        return face.is_clear or waited >= _REFOCUSING

    def _report(self, face: Face, window: Window, frame: Image, pose: Pose) -> None:
        angles, same, place = face.angles(self._cake), 0.0, self._place
        frames = [(t, picture) for t, picture in window.frames if t > self._seen_at]
        before = place.open_picture if place and window is place.window else self._before(window, pose)[0]
        corners = window.within(face.xy), face.radius * window.zoom
        held = pinch.pinch(frames, before, *corners)
        tip = (held + _STILL_POSSIBLE) * fingertip([picture for _, picture in frames], *corners)
        if self._faces and place and not place.was_bare:
            top = self._faces[-1]
            # A pile that was pushed away has left its place empty.
            shift = math.dist(face.middle, top.middle) / top.diagonal if place.has_face else 0
            same = cues.sameness(face.kinds, angles, top.kinds, top.angles(self._cake), shift)
            same *= cues.sameness_by_surroundings(self._surroundings(face, place) if window is place.window else None)
        pointing, times = cues.pointing(angles), (float(self._seen_at), float(self._t))
        self._card = CardObservation(
            face.kinds, held, pointing, float(same), *times, face.picture, face.xy, face.is_clear, tip / tip.mean()
        )
        self._finder.learn(face)
        self._faces.append(face)
        self._settle(face, frame, pose)

    def _settle(self, face: Face, frame: Image, pose: Pose) -> None:
        reach = face.diagonal / 2 + _SPREAD * face.radius
        window = Window.between(face.middle - reach, face.middle + reach, _RADIUS / face.radius)
        now = motion.detail(picture := window.picture(frame, pose), _SMOOTH)
        mask = window.disc(face.middle, face.diagonal / 2 + _SPREAD / 2 * face.radius)
        self._place = _Place(window, mask, now, picture, now, now, now, self._t, self._t)
        self._seen_at, self._doubtful = self._t, None
