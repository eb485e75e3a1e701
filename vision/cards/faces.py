"""Find playing cards that lie face up near the board, and read their corners.

A card is four decorations in a rectangle around a middle, all of which the detector finds. Its edge is not used: on a
pile of white cards there is hardly one. Weak where a card shows more than four decorations.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations

import cv2
import numpy as np

from vision.cards.window import Window
from vision.chances import LIKELY, expit
from vision.locating.pose import Pose
from vision.locating.reference import Reference, transformed
from vision.networks import matcher, network
from vision.networks.detector import DECORATIONS_APART, DetectorOutput
from vision.networks.planes import (
    DETECTOR_RADIUS,
    LARGEST_SIDE,
    READER_PITCH,
    SIDE_MULTIPLE,
    DetectorPlane,
    MatcherPlane,
)
from vision.types import Array, Image

_LEAST_MIDDLE, _LEAST_DECORATION, _LEAST_ON_TOP = 0.2, 0.2, 0.1
"""The least probabilities of a card's middle, of a decoration, and of its being on the top card. Measured."""
_NEAREST, _FURTHEST = 1.0, 6.0
"""A corner lies between these numbers of radii from the card's middle. A card may be twice as long as wide."""
_MOST_CANDIDATES, _MOST_CARDS = 9, 4
"""At most this many decorations are tried around one middle, and this many middles in one search."""
_SKEW = 0.45
"""A card's four decorations usually miss a rectangle around its middle by this many radii. Measured."""
_MOST_MISFIT = 7.0
"""Four decorations are no card if their skew and the detector's doubts add up to this many nats. Measured."""
_UNMOVED = 0.45
"""Two sightings of one card differ by less than this many radii. Measured."""
SAME_CORNERS = 3
"""It is the same card if this many corners show as they did. A finger may be on the fourth."""
_LEAST_MARGIN = 0.09
"""A corner is clear if its cosine to one of the board's drawings leads the others by this margin.

Paper, icing and hue shift an embedding by less. Measured.
"""
_NO_FINGERTIP = 0.25
"""With this margin a corner is surely a drawing. A fingertip's margin stays under 0.16. Measured."""
_UNCLEAR = 0.1
"""A corner that is not clear keeps this much doubt. Two sightings may show one kind from this probability on."""
_LEAST_RADIUS = 4.5
"""A decoration needs a radius of this many frame pixels. Below it a butterfly can pass for a heart. Measured."""
_CLEAR_MISFIT, _CLEAR_KIND = 2.5, 0.95
"""A card is clear if its misfit is below this many nats, and each corner's kind has this probability. Measured."""
_MORE_LIKELY_TO_DIFFER, _MOST_ODDS = 4**4 / 24, 10.0
"""A card with four different kinds multiplies the odds that every card has them by this factor, up to this cap."""
_TURNS = 2
"""The matcher averages over this many rotations of each decoration. Each costs a run of the network."""
PORTRAIT = 2.1
"""A card's picture is this many times as wide as the diagonal between its decorations."""


@dataclass(frozen=True, eq=False)
class Face:
    """A card that lies face up, with its corners in order around it. `xy` is on the canvas, extended over the table."""

    xy: Array
    frame_xy: Array
    radius: float
    kinds: Array
    """The probability of each kind at each corner, as (corners, kinds)."""
    embeddings: Array
    misfit: float
    """How badly the four decorations fit a card, in nats. It is near 0 for a card that lies open."""
    is_clear: bool
    """Whether all four corners are plainly decorations."""
    picture: Image
    may_be_held: bool = False
    """Whether a corner is so unlike the four drawings that it could be a fingertip, if a hand is near."""
    is_too_small: bool = False
    """Whether the camera is too far away to tell its decorations apart."""

    @cached_property
    def middle(self) -> Array:
        return np.asarray(self.xy.mean(axis=0))

    @cached_property
    def diagonal(self) -> float:
        return float(np.linalg.norm(self.xy[:2] - self.xy[2:], axis=1).mean())

    @cached_property
    def sides(self) -> Array:
        """The lengths of the short and the long side, measured between decorations."""
        return np.sort(np.linalg.norm(self.xy - np.roll(self.xy, 1, axis=0), axis=1).reshape(2, 2).mean(axis=0))

    def angles(self, towards: Array) -> Array:
        """Return the degrees by which each corner misses pointing at this place."""
        corners, aim = ((xy - self.middle) @ np.array([1, 1j]) for xy in (self.xy, towards))
        return np.degrees(np.angle(corners / aim))

    def is_same(self, other: "Face") -> bool:
        """Return whether this is the other card, unmoved.

        The board or the camera may have been bumped, but not both.
        """
        for ours, theirs in ((self.xy, other.xy), (self.frame_xy, other.frame_xy)):
            gaps = np.linalg.norm(ours[:, None] - theirs, axis=2) * self.diagonal / np.linalg.norm(ours[0] - ours[2])
            alike = (self.kinds * other.kinds[gaps.argmin(axis=1)]).sum(axis=1) > _UNCLEAR
            if (alike & (gaps.min(axis=1) < _UNMOVED * self.radius)).sum() >= SAME_CORNERS:
                return True
        return False


def _rectangle(xy: Array, doubts: Array, middle: Array) -> tuple[Array, float] | None:
    """Return the four decorations that best frame `middle`, in order around it, and their misfit in nats."""
    offsets = (xy - middle) @ np.array([1, 1j]) / DETECTOR_RADIUS
    near = [i for i in np.argsort(doubts) if _NEAREST < abs(offsets[i]) < _FURTHEST][:_MOST_CANDIDATES]
    if len(near) < 4:
        return None
    fours = np.array(list(combinations(near, 4)))
    centres = offsets[fours].mean(axis=1, keepdims=True)
    fours = np.take_along_axis(fours, np.argsort(np.angle(offsets[fours] - centres)), axis=1)
    corners = offsets[fours] - centres
    # A rectangle's diagonals halve each other and are equally long.
    skew = (
        np.abs(corners[:, 0] + corners[:, 2]) ** 2 + np.ptp(np.abs(corners), axis=1) ** 2 + np.abs(centres[:, 0]) ** 2
    )
    misfits = skew / _SKEW**2 / 2 + doubts[fours].sum(axis=1)
    best = int(misfits.argmin())
    return (fours[best], float(misfits[best])) if misfits[best] < _MOST_MISFIT else None


def _margins(embeddings: Array, examples: Array) -> Array:
    """Return the cosine by which each embedding is nearer to its best example than to the next."""
    return np.ptp(np.sort(embeddings @ examples.T)[:, -2:], axis=1)


class FaceFinder:
    def __init__(self, reference: Reference, kinds: list[int | None]) -> None:
        """`kinds` holds the kind of each space on the board, or None for a goal."""
        self._reference, self._kinds = reference, np.array([-1 if kind is None else kind for kind in kinds])
        self._all_differ = 1.0
        """The odds that every card of this deck shows four different kinds."""

    def learn(self, face: Face) -> None:
        """Update those odds with a card that was drawn."""
        if face.is_clear:
            factor = _MORE_LIKELY_TO_DIFFER if len(set(face.kinds.argmax(axis=1))) == 4 else 0
            self._all_differ = min(self._all_differ * factor, _MOST_ODDS)

    def _with_the_deck(self, kinds: Array) -> Array:
        """Reweigh the corners. Where every card so far has shown all four kinds, three say much about the fourth."""
        orders = np.eye(4)[list(permutations(range(4)))]
        differing = np.tensordot((orders * kinds).sum(axis=2).prod(axis=1), orders, axes=1)
        chances = kinds + self._all_differ * _MORE_LIKELY_TO_DIFFER * differing
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    @cached_property
    def _examples(self) -> Array:
        """The mean embedding of each kind on the board."""
        reference = self._reference
        xy = transformed(reference.spaces_xy, np.linalg.inv(reference.from_picture))
        described = matcher.describe(reference.picture, xy, reference.radius / reference.scale, turns=_TURNS)
        return matcher.normalised((self._kinds == np.arange(4)[:, None]) @ described[:, MatcherPlane.EMBEDDING])

    def find(self, frame: Image, pose: Pose, low: Array, high: Array, radius: float) -> list[Face]:
        """Return the cards between the corners `low` and `high` of the canvas whose decorations are about this
        `radius`.
        """
        zoom = min(DETECTOR_RADIUS / radius, LARGEST_SIDE / float((high - low).max()))
        window = Window.between(low, high, zoom, multiple=2 * SIDE_MULTIPLE)
        # A large window is warped roughly, to save time and memory.
        picture = window.picture(frame, pose, rough=max(window.size) > LARGEST_SIDE / 2)
        output = DetectorOutput.of(picture, 1)
        middles, chances = network.peaks(
            output.planes[DetectorPlane.FACE], least=_LEAST_MIDDLE, apart=DECORATIONS_APART
        )
        if not len(middles):
            return []
        found = output.decorations(_LEAST_DECORATION)
        on_top = expit(found.values[:, DetectorPlane.TOPMOST])
        may_be_on_top = on_top > _LEAST_ON_TOP
        found, doubts = found[may_be_on_top], -np.log(found.chance * on_top)[may_be_on_top]
        fitted = []
        for middle, chance in zip(middles[:_MOST_CARDS], chances, strict=False):
            off_track = (
                np.linalg.norm(self._reference.spaces_xy - window.on_canvas(middle), axis=1).min() > READER_PITCH
            )
            if off_track and (best := _rectangle(found.xy, doubts, middle)):
                fitted.append((best[1] - float(np.log(chance)), best[0].tolist()))
        faces, taken = [], set[int]()
        # Non-maximum suppression: corners of the cards below may frame a middle together with the top card's.
        for misfit, corners in sorted(fitted):
            if taken.isdisjoint(corners):
                four = found[np.array(corners)]
                faces.append(self._read(picture, four.xy, float(np.median(four.radius)), misfit, window, pose))
                taken.update(corners)
        return faces

    def _read(self, picture: Image, xy: Array, radius: float, misfit: float, window: Window, pose: Pose) -> Face:
        embeddings = matcher.describe(picture, xy, radius, turns=_TURNS)[:, MatcherPlane.EMBEDDING]
        kinds, margins = matcher.chances(embeddings, self._examples), _margins(embeddings, self._examples)
        may_be_held = margins.min() < _NO_FINGERTIP
        on_canvas = window.on_canvas(xy)
        in_frame = transformed(on_canvas, pose.homography)
        pixels = radius * np.linalg.norm(in_frame[:2] - in_frame[2:]) / np.linalg.norm(xy[:2] - xy[2:])
        unclear = (margins < _LEAST_MARGIN) | (is_small := bool(pixels < _LEAST_RADIUS))
        kinds[unclear] = (1 - _UNCLEAR) * kinds[unclear] + _UNCLEAR / kinds.shape[1]
        alone, kinds = kinds, self._with_the_deck(kinds)
        if unclear.sum() > 1:
            # Two corners may have been taken for each other, and the deck would not show it.
            kinds[unclear] = alone[unclear]
        is_plain = (kinds.max(axis=1) > _CLEAR_KIND) & (alone[np.arange(4), kinds.argmax(axis=1)] > LIKELY)
        is_clear = misfit < _CLEAR_MISFIT and bool(is_plain.all())
        side = round(PORTRAIT * np.linalg.norm(xy[0] - xy[2]))
        portrait = cv2.getRectSubPix(picture, (side, side), xy.mean(axis=0).tolist())
        size = radius / window.zoom
        return Face(
            on_canvas, in_frame, size, kinds, embeddings, misfit, is_clear, portrait, bool(may_be_held), is_small
        )
