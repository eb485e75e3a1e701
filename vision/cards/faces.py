"""Find playing cards that lie face up near the board, and read the corner that points at the cake.

A card is four decorations around the middle that the detector finds. Its edge is not used: on a pile of white cards
there is hardly one. Weak where a finger hides a corner, and where a card shows more than four decorations.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import cv2
import numpy as np

from vision.locating.pose import Pose, Warp
from vision.locating.reference import Reference, transformed
from vision.networks import matcher, network
from vision.networks.detector import Survey
from vision.networks.planes import DETECTOR_RADIUS, READER_PITCH, DetectorPlane, MatcherPlane
from vision.types import Array, Image

_LEAST_MIDDLE, _LEAST_DECORATION = 0.3, 0.2
"""The detector's chances below which nothing is there. Measured."""
_MOST_SKEW = 0.3
"""How far four decorations may be from a rectangle, as a share of its half diagonal. Measured."""
_LEAST_LEAD = np.radians(24)
"""The pointing corner is this much nearer to the cake's direction than the next: within 33° on a square card."""
_UNMOVED, _HARDLY_MOVED = 0.07, 0.14
"""Two looks at one card differ by less than this share of its diagonal; by more if a finger is on it. Measured."""
_SURE = 0.95
_LEAST_MARGIN = 0.09
"""The cosine by which a corner must be nearer to one of the board's drawings than to the others. Paper, icing and
hue shift an embedding by less. Measured."""
_LEAST_RADIUS = 6.5
"""Of a decoration, in pixels of the frame. Below it a butterfly can pass for a heart. Measured."""
_LEARNING = 0.2
_MOST_PIXELS = 1000


@dataclass(frozen=True, eq=False)
class Face:
    """Points are on the canvas, which goes on over the table. The corner that is turned to the cake is first."""

    xy: Array
    frame_xy: Array
    radius: float
    chances: Array
    """(corners, kinds)."""
    embeddings: Array
    pointing: bool
    picture: Image
    """Turned so that the first corner is at the top."""
    legible: bool = True
    """Whether the first corner is large enough, and like its kind on the board itself, not only on earlier cards."""

    @property
    def kind(self) -> int | None:
        return (
            int(self.chances[0].argmax()) if self.pointing and self.legible and self.chances[0].max() > _SURE else None
        )

    @cached_property
    def middle(self) -> list[float]:
        """In the frame, as is the diagonal."""
        return list(self.frame_xy.mean(axis=0).tolist())

    @cached_property
    def diagonal(self) -> float:
        return float(np.linalg.norm(self.frame_xy[0] - self.frame_xy[2]))

    def is_alike(self, other: "Face") -> bool:
        """Whether both show the same kinds in the same order, at any turn."""
        return any((self.chances * np.roll(other.chances, turn, axis=0)).sum(axis=1).min() > 0.1 for turn in range(4))

    def is_same(self, other: "Face") -> bool:
        """Whether this is that card, unmoved. The board may have been nudged or the camera bumped, but not both."""
        now = cv2.getPerspectiveTransform(self.xy.astype(np.float32), self.frame_xy.astype(np.float32))
        # Beside the board a new pose is less exact.
        bumped = np.abs(transformed(other.xy, now) - other.frame_xy).max() > _UNMOVED * self.diagonal
        limit = _UNMOVED if self.chances.max(axis=1).min() > _SURE and not bumped else _HARDLY_MOVED
        for ours, theirs in ((self.xy, other.xy), (self.frame_xy, other.frame_xy)):
            gaps = np.linalg.norm(ours[:, None] - theirs, axis=2)
            unmoved = gaps.min(axis=1).mean() < limit * np.linalg.norm(ours[0] - ours[2])
            differs = (self.chances * other.chances[gaps.argmin(axis=1)]).sum(axis=1) <= 0.02
            # A finger on one corner does not make another card, unless that corner points and is read surely.
            if unmoved and differs.sum() <= 1 and not (differs[0] and self.kind is not None):
                return True
        return False


def _rectangle(xy: Array, middle: Array, radius: float) -> Array | None:
    """Of these decorations, the four that best frame `middle`, in order around it."""
    distance = np.linalg.norm(xy - middle, axis=1)
    near = [i for i in np.argsort(distance)[:8] if 0.8 * radius < distance[i] < 5 * radius]
    best, least = None, _MOST_SKEW
    for four in combinations(near, 4):
        offsets = (xy[list(four)] - xy[list(four)].mean(axis=0)) @ np.array([1, 1j])
        order = np.argsort(np.angle(offsets))
        ring, size = offsets[order], float(np.abs(offsets).mean())
        off_centre = np.linalg.norm(xy[list(four)].mean(axis=0) - middle)
        skew = (abs(ring[0] + ring[2]) + np.ptp(np.abs(ring)) / 2 + off_centre / 2) / size
        if skew < least and np.abs(ring - np.roll(ring, 1)).min() > 0.85 * size:
            best, least = np.array(four)[order], skew
    return best


class FaceFinder:
    def __init__(self, reference: Reference, kinds: list[int | None]) -> None:
        """`kinds` is each space's, or None for a goal."""
        self._reference, self._kinds = reference, np.array([-1 if kind is None else kind for kind in kinds])
        self._cake = (reference.corners_xy.mean(axis=0) + reference.spaces_xy.mean(axis=0)) / 2
        self._learned = np.zeros((4, MatcherPlane.EMBEDDING.stop - MatcherPlane.EMBEDDING.start))

    def learn(self, face: Face) -> None:
        """The cards' paper is not the cake's icing, so corners that the board shows surely are examples too."""
        for own in face.embeddings:
            if (kind := self._on_the_board(own)) is not None:
                self._learned[kind] += _LEARNING * (own - self._learned[kind])

    def _on_the_board(self, own: Array) -> int | None:
        """The kind that a print clearly is by the board alone. Earlier cards would favour the kinds seen so far."""
        fits = self._examples @ own
        return int(fits.argmax()) if np.ptp(np.sort(fits)[-2:]) > _LEAST_MARGIN else None

    @cached_property
    def _examples(self) -> Array:
        """The mean embedding of each kind on the board."""
        reference = self._reference
        xy = transformed(reference.spaces_xy, np.linalg.inv(reference.from_picture))
        embeddings = matcher.describe(reference.picture, xy, reference.radius / reference.scale)[
            :, MatcherPlane.EMBEDDING
        ]
        return matcher.normalised((self._kinds == np.arange(4)[:, None]) @ embeddings)

    def find(self, frame: Image, pose: Pose, low: Array, high: Array, radius: float) -> list[Face]:
        """The cards between the corners `low` and `high` of the canvas whose decorations are about this `radius`."""
        zoom = min(DETECTOR_RADIUS / radius, _MOST_PIXELS / float((high - low).max()))
        to_canvas = np.array([[1 / zoom, 0, low[0]], [0, 1 / zoom, low[1]], [0, 0, 1]])
        size = tuple((-(-(high - low) * zoom // 16) * 16).astype(int).tolist())
        picture = Warp(Pose(pose.homography @ to_canvas, size), frame.shape, rough=min(size) > _MOST_PIXELS / 2)(frame)
        survey = Survey.of(picture, 1)
        middles = network.peaks(survey.planes[DetectorPlane.FACE], least=_LEAST_MIDDLE, apart=3 * DETECTOR_RADIUS)[0]
        found = survey.decorations(_LEAST_DECORATION) if len(middles) else None
        faces = []
        for middle in middles[:8]:
            assert found is not None
            on_track = np.linalg.norm(self._reference.spaces_xy - transformed(middle, to_canvas), axis=1).min()
            four = _rectangle(found.xy, middle, DETECTOR_RADIUS) if on_track > READER_PITCH else None
            if four is not None:
                faces.append(self._read(picture, found.xy[four], float(np.median(found.radius[four])), to_canvas, pose))
        return faces

    def _read(self, picture: Image, xy: Array, radius: float, to_canvas: Array, pose: Pose) -> Face:
        middle = xy.mean(axis=0)
        offsets = (xy - middle) @ np.array([1, 1j])
        misses = np.abs(np.angle(offsets / ((self._cake - transformed(middle, to_canvas)) @ np.array([1, 1j]))))
        first = int(misses.argmin())
        xy = np.roll(xy, -first, axis=0)
        embeddings = matcher.describe(picture, xy, radius, turns=2)[:, MatcherPlane.EMBEDDING]
        side = round(3.2 * (np.abs(offsets).mean() + radius)) * 2
        place = cv2.getRotationMatrix2D(tuple(middle.tolist()), float(np.degrees(np.angle(offsets[first]))) + 90, 2)
        place[:, 2] += side / 2 - middle
        on_canvas = transformed(xy, to_canvas)
        in_frame = transformed(on_canvas, pose.homography)
        chances = matcher.chances(embeddings, matcher.normalised(self._examples + self._learned))
        pixels = radius * np.linalg.norm(in_frame[:2] - in_frame[2:]) / np.linalg.norm(xy[:2] - xy[2:])
        return Face(
            on_canvas,
            in_frame,
            radius * to_canvas[0, 0],
            chances,
            embeddings,
            bool(np.sort(misses)[1] - misses[first] > _LEAST_LEAD),
            cv2.warpAffine(picture, place, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE),
            bool(self._on_the_board(embeddings[0]) == chances[0].argmax() and pixels >= _LEAST_RADIUS),
        )
